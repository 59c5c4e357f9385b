"""Stable-Baselines3's DQN, on an array environment so that stepping costs it little."""

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3 import DQN
from stable_baselines3.common.vec_env import VecEnv
from task import BOARD, q_win_rate, serve, timed

from offshift.worlds.gridworld import is_live, rewards
from offshift.worlds.gridworld_features import Features


class Boards(VecEnv):
    def __init__(self, count, features, max_moves, rng):
        self.features, self.max_moves, self.rng = features, max_moves, rng
        super().__init__(count, spaces.Box(0, 1, (features.width,)), spaces.Discrete(4))

    def observe(self, states):
        return self.features.observations(states)

    def reset(self):
        self.states = BOARD.random_starts(self.num_envs, self.rng)
        self.moves = np.zeros(self.num_envs, int)
        return self.observe(self.states)

    def step_async(self, actions):
        self.states = BOARD.move(self.states, actions)
        self.moves += 1

    def step_wait(self):
        paid, live = rewards(self.states).astype(np.float32), is_live(self.states)
        over = ~live | (self.moves >= self.max_moves)
        infos, ended = [{}] * self.num_envs, np.flatnonzero(over)
        for board, last in zip(ended.tolist(), self.observe(self.states[ended]), strict=True):
            infos[board] = {"terminal_observation": last, "TimeLimit.truncated": live[board]}
        self.states[ended], self.moves[ended] = BOARD.random_starts(len(ended), self.rng), 0
        return self.observe(self.states), paid, over, infos

    def get_attr(self, *_, **__):
        return [None] * self.num_envs

    close = set_attr = env_method = env_is_wrapped = get_attr


def dqn(task):
    chosen = task.settings("dqn")
    boards, per_step = chosen["boards"], chosen["updates_per_step"]
    first, last = chosen["learning_rate"], chosen["final_learning_rate"]
    env = Boards(boards, Features(BOARD, chosen["features"]), chosen["max_moves"], task.rng)
    model = DQN(
        "MlpPolicy",
        env,
        learning_rate=lambda remaining: last + remaining * (first - last),
        buffer_size=chosen["replay"],
        learning_starts=0,
        batch_size=chosen["batch"],
        gamma=chosen["gamma"],
        train_freq=1,
        gradient_steps=per_step,
        target_update_interval=chosen["target_every"] // per_step * boards,
        exploration_initial_eps=chosen["epsilon"],
        exploration_final_eps=chosen["epsilon"],
        policy_kwargs={"net_arch": chosen["hidden"], "optimizer_kwargs": {"fused": True}},
        seed=task.seed,
        device="cpu",
    )
    seconds, _ = timed(
        lambda: model.learn(chosen["duration"] // per_step * boards, log_interval=None)
    )
    with torch.no_grad():
        return seconds, q_win_rate(lambda s: model.q_net(torch.from_numpy(env.observe(s))).numpy())


if __name__ == "__main__":
    serve(globals())
