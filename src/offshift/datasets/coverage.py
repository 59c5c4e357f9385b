"""How much of its world a dataset shows."""

import numpy as np

from offshift.datasets.dataset import Dataset
from offshift.files import Row
from offshift.worlds.observers import Measured, States, distinct_states
from offshift.worlds.world import Listed, World

# Measurements are counted by the cell of a grid, with this many steps to a standard deviation.
CELLS_PER_DEVIATION = 2


class Coverage:
    """Measures the datasets of one world, against two reference datasets.

    Args:
        world: Where they all come from.
        replay: A teacher's play over its training, which also sets the grid.
        expert: The teacher's own play.
    """

    def __init__(self, world: World, replay: Dataset, expert: Dataset) -> None:
        self._expert, self._cell = expert, None
        if isinstance(world.observer, Measured):
            spread = replay.transitions.state.std(axis=0)
            self._cell = np.where(spread > 0, spread / CELLS_PER_DEVIATION, 1)
        self._replay_pairs = len(distinct_states(self._pairs(replay))[0])
        self._all_pairs = None
        if isinstance(world, Listed):
            self._all_pairs = sum(map(len, world.acting_states())) * world.n_actions

    def __call__(self, data: Dataset) -> Row:
        """`relative_pairs` is Schweighofer et al.'s state–action coverage, SACo."""
        pairs = self._pairs(data)
        _, places = distinct_states(np.concatenate([pairs, self._pairs(self._expert)]))
        own, experts = np.unique(places[: len(pairs)]), places[len(pairs) :]
        return {
            "states": len(distinct_states(pairs[:, :-1])[0]),
            "pairs": len(own),
            "pair_share": len(own) / self._all_pairs if self._all_pairs else None,
            "relative_pairs": len(own) / self._replay_pairs,
            "teacher_pairs_covered": float(np.isin(experts, own).mean()),
        }

    def _pairs(self, data: Dataset) -> States:
        states = data.transitions.state
        cells = states if self._cell is None else np.floor(states / self._cell)
        return np.column_stack([cells, data.actions]).astype(np.int64)
