"""scikit-learn's MLP as the paper uses it, and plain loops over a Gymnasium environment."""

import random

import gymnasium
import numpy as np
import task as shared
from sklearn.neural_network import MLPRegressor
from task import lake_value, serve, timed, value_win_rate


def mlp(task):
    states, values = (column.astype(float) for column in task.arrays("uniform").values())
    model = MLPRegressor(hidden_layer_sizes=(200, 120), max_iter=300, random_state=task.seed)
    seconds, _ = timed(lambda: model.fit(states, values))
    return seconds, value_win_rate(model.predict)


def _lake(task):
    """Without its wrappers, which would slow the loop."""
    env = gymnasium.make("FrozenLake-v1").unwrapped
    env.reset(seed=task.seed)
    random.seed(task.seed)
    return env


def logs(task):
    env, target, rows = _lake(task), task.arrays("lake")["target"].tolist(), []

    def play():
        for _ in range(shared.TRAJECTORIES):
            state, _ = env.reset()
            for _ in range(shared.STEPS):
                explore = random.random() < shared.EXPLORATION
                action = random.randrange(4) if explore else target[state]
                reached, reward, terminated, _, _ = env.step(action)
                rows.append((state, action, reward, reached, terminated))
                state = env.reset()[0] if terminated else reached

    return timed(play)[0], np.mean([row[2] for row in rows])


def q_learning(task):
    env, (gamma, steps, episode_steps) = _lake(task), shared.Q_LEARNING.values()

    def run():
        # Lists, which are faster than NumPy for one number at a time.
        q, state, age = [[0.0] * 4 for _ in range(16)], env.reset()[0], 0
        for _ in range(steps):
            row = q[state]
            if random.random() < shared.EPSILON:
                action = random.randrange(4)
            else:
                best = max(row)
                action = random.choice([action for action in range(4) if row[action] == best])
            state, reward, terminated, _, _ = env.step(action)
            ahead = 0 if terminated else gamma * max(q[state])
            row[action] += shared.LEARNING_RATE * (reward + ahead - row[action])
            age += 1
            if terminated or age == episode_steps:
                state, age = env.reset()[0], 0
        return q

    seconds, tables = timed(lambda: [run() for _ in range(shared.RUNS)])
    return seconds, lake_value(task, np.array(tables))


if __name__ == "__main__":
    serve(globals())
