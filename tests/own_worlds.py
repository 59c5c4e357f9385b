"""Environments as a user might write them. Their ids start with `own_worlds:`."""

import random

import gymnasium
import numpy as np
from gymnasium import spaces
from minigrid.envs import EmptyEnv


class Corridor(gymnasium.Env):
    """Action 6 moves right and 5 left. Each step costs 1, until cell 3 is reached."""

    observation_space = spaces.Box(0, 3, (1,))
    action_space = spaces.Discrete(2, start=5)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.cell = 0
        return np.float32([0]), {}

    def step(self, action):
        self.cell = max(self.cell + (1 if action == 6 else -1), 0)
        return np.float32([self.cell]), -1.0, self.cell == 3, False, {}


class Room(EmptyEnv):
    """An empty MiniGrid room with one twist."""

    def __init__(self, twist, **arguments):
        super().__init__(size=5, **arguments)
        self.twist = twist

    def reset(self, *, seed=None, options=None):
        self.turns = 0
        shown = super().reset(seed=seed)
        self.prize = int(self.np_random.integers(1, 3)) if self.twist == "hidden prize" else 1
        return shown

    def step(self, action):
        if self.twist == "rare slip" and self.np_random.random() < 1e-9:
            action = self.actions.left
        if self.twist == "global slip" and random.random() < 1e-9:
            action = self.actions.left
        if self.twist == "late wind" and self.step_count > 90:
            action = self.actions.left
        if self.twist == "counts turns":
            self.turns += action == self.actions.left
        if self.twist == "global memory":
            STEPS.append(action)
        shown, reward, terminated, truncated, info = super().step(action)
        bonus = self.turns > 50 or (self.twist == "global memory" and len(STEPS) % 1000 == 0)
        return shown, reward * self.prize + bonus, terminated, truncated, info


STEPS = []
gymnasium.register("Corridor-v0", Corridor, max_episode_steps=10)
gymnasium.register("Room-v0", Room)
