"""scikit-learn's MLP, and plain loops over a Gymnasium environment."""

import random

import gymnasium
import numpy as np
import task as shared
from sklearn.neural_network import MLPRegressor
from task import BOARD, lake_value, serve, timed, value_win_rate

from offshift.worlds.gridworld_features import Features


def mlp(task):
    """Our features, layers, batch and updates. It has no schedule, so the rate falls by epochs."""
    chosen, (states, values) = task.settings("mlp"), task.arrays("uniform").values()
    observe = Features(BOARD, chosen["features"]).observations
    epochs = round(chosen["updates"] * chosen["batch"] / len(values))
    layers = {"hidden_layer_sizes": chosen["hidden"], "batch_size": chosen["batch"], "alpha": 0}
    model, inputs = (
        MLPRegressor(**layers, random_state=np.random.RandomState(task.seed)),
        observe(states),
    )
    rates = np.linspace(chosen["learning_rate"], chosen["final_learning_rate"], epochs)
    model.set_params(learning_rate_init=rates[0])

    def fit():
        for rate in rates[1:].tolist():
            model.partial_fit(inputs, values)
            model._optimizer.learning_rate_init = rate
        model.partial_fit(inputs, values)

    return timed(fit)[0], value_win_rate(lambda states: model.predict(observe(states)))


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
