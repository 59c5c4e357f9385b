"""The rules of Tokayev and Park's Gridworld, on arrays of boards.

A state is the cells of (player, wall, goal, pit), numbered row by row. Its code reads them as
digits, the player last, so that sorting by code gives the paper's row order and the states of
one layout lie together. A table over states is an array indexed by code.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

PIECES = ("player", "wall", "goal", "pit")
PLAYER, WALL, GOAL, PIT = range(4)
ACTIONS = ("up", "down", "left", "right")
# The change of (row, column) that each action asks for.
STEPS = ((-1, 0), (1, 0), (0, -1), (0, 1))
GOAL_REWARD, PIT_REWARD, MOVE_REWARD = 10, -10, -1
MIN_SIZE, MAX_SIZE = 3, 10
# Enough to amortise NumPy's calls, and few enough to stay in the processor's cache.
BLOCK_CODES = 1 << 16

# (..., 4) cells.
States = NDArray[np.integer[Any]]
Codes = NDArray[np.intp]


def rewards(states: States) -> NDArray[np.int8]:
    """The reward for entering each state."""
    paid = np.full(states.shape[:-1], MOVE_REWARD, np.int8)
    paid[states[..., PLAYER] == states[..., GOAL]] = GOAL_REWARD
    paid[states[..., PLAYER] == states[..., PIT]] = PIT_REWARD
    return paid


def is_live(states: States) -> NDArray[np.bool_]:
    """Whether the game goes on."""
    player = states[..., PLAYER]
    live: NDArray[np.bool_] = (player != states[..., GOAL]) & (player != states[..., PIT])
    return live


def is_possible(states: States) -> NDArray[np.bool_]:
    """Only the player may share a cell, and not with the wall."""
    player, wall, goal, pit = np.moveaxis(states, -1, 0)
    possible: NDArray[np.bool_] = (player != wall) & (wall != goal) & (wall != pit) & (goal != pit)
    return possible


class Board:
    def __init__(self, size: int):
        self.size = size
        self.cells = size * size
        self.codes = self.cells**4
        self.rows = self.cells * (self.cells - 1) ** 2 * (self.cells - 2)
        self.starts = self.rows // (self.cells - 1) * (self.cells - 3)

    @cached_property
    def neighbours(self) -> Codes:
        """The cell that each action aims at, (cells, actions). The edge keeps the player in."""
        row, column = np.divmod(np.arange(self.cells)[:, None], self.size)
        down, right = np.array(STEPS).T
        last = self.size - 1
        aimed: Codes = (row + down).clip(0, last) * self.size + (column + right).clip(0, last)
        return aimed

    def destinations(self, states: States, actions: NDArray[np.integer[Any]]) -> Codes:
        """The player's cell after each move."""
        player = states[..., PLAYER]
        aimed = self.neighbours[player, actions]
        return np.where(aimed == states[..., WALL], player, aimed)

    def move(self, states: States, actions: NDArray[np.integer[Any]]) -> States:
        moved = states.copy()
        moved[..., PLAYER] = self.destinations(states, actions)
        return moved

    def shifts(self, states: States) -> Codes:
        """What each action adds to a state's code, (actions, states). 0 where it is blocked."""
        reached = self.destinations(states, np.arange(len(ACTIONS))[:, None])
        return np.subtract(reached, states[:, PLAYER], order="C")

    def random_starts(self, count: int, rng: np.random.Generator) -> States:
        return rng.random((count, self.cells)).argsort(axis=1)[:, : len(PIECES)]

    def encode(self, states: States) -> Codes:
        player, wall, goal, pit = (states[..., piece] for piece in range(len(PIECES)))
        layout = (pit.astype(np.intp) * self.cells + wall) * self.cells + goal
        return np.asarray(layout * self.cells + player, np.intp)

    def decode(self, codes: NDArray[np.integer[Any]]) -> States:
        states = np.empty((len(PIECES), len(codes)), np.uint8)
        rest = codes.astype(np.uint32)
        for piece in (PLAYER, GOAL, WALL, PIT):
            higher = rest // self.cells
            states[piece] = rest - higher * self.cells
            rest = higher
        return states.T

    @property
    def block_length(self) -> int:
        return BLOCK_CODES // self.cells * self.cells

    def blocks(self) -> Iterator[tuple[slice, States]]:
        """Every code and its state, possible or not, in blocks of whole layouts.

        No move changes the layout, so each block is a closed game.
        """
        for first in range(0, self.codes, self.block_length):
            span = slice(first, min(first + self.block_length, self.codes))
            yield span, self.decode(np.arange(span.start, span.stop))
