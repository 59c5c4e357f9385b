"""What policies see of a MiniGrid task.

A state is first written as symbols: one for the mission, the agent's pose, what it carries, and
each cell. An observation is binary, with a place for each (column, symbol) in a vocabulary.
"""

import zlib
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.wrappers import TransformObservation

from offshift.mdp.model import Indices

# Mission, pose and load come before the cells.
POSE, LOAD = 1, 2
SYMBOL_BITS = 32
# Every column has this symbol, which stands for any that the vocabulary lacks.
OTHER = (1 << SYMBOL_BITS) - 1
EMPTY = 1
_DOOR = 4
_RESETS = 300


def symbol(thing: Any) -> int:
    """MiniGrid's type, colour and state, and above them those of a box's content."""
    if thing is None:
        return EMPTY
    kind, colour, state = thing.encode()
    content = 0 if thing.contains is None else symbol(thing.contains) % 4096
    return int(kind | colour << 5 | state << 9 | content << 12)


def mission_symbol(task: Any) -> int:
    return zlib.crc32(str(task.mission).encode()) >> 1


def pose(task: Any) -> int:
    return int((task.agent_pos[1] * task.width + task.agent_pos[0]) * 4 + task.agent_dir)


def full_symbols(task: Any) -> list[int]:
    return [mission_symbol(task), pose(task), *map(symbol, (task.carrying, *task.grid.grid))]


def view_symbols(task: Any, shown: dict[str, Any]) -> list[int]:
    """MiniGrid's own observation: the mission, the direction and the cells in view."""
    cells = shown["image"].reshape(-1, 3) @ np.array([1, 1 << 5, 1 << 9])
    return [mission_symbol(task), int(shown["direction"]), EMPTY, *cells.tolist()]


def listed_vocabulary(rows: Indices) -> Indices:
    """The symbols of the columns that ever change."""
    changing = np.flatnonzero((rows != rows[0]).any(axis=0) | (np.arange(rows.shape[1]) == POSE))
    return np.union1d(_keys(changing, rows[:, changing]), _keys(changing, OTHER))


def sampled_vocabulary(env: gymnasium.Env[Any, Any], *, view: bool) -> Indices:
    """Let any cell hold whatever some resets show anywhere, with doors in any state."""
    task: Any = env.unwrapped
    seen = set()
    for seed in range(_RESETS):
        shown = env.reset(seed=seed)[0]
        row = full_symbols(task)
        seen |= {(0, row[0]), *((LOAD, cell) for cell in row[LOAD:])}
    things = {value for column, value in seen if column == LOAD} | {EMPTY}
    things |= {thing >> 12 for thing in things}
    things |= {t & ~(7 << 9) | state << 9 for t in things if t & 31 == _DOOR for state in range(3)}
    if view:
        things, row = {thing % 4096 for thing in things}, view_symbols(task, shown)
    parts = (
        np.array([value for column, value in seen if column == 0]),
        _keys(np.array(POSE), np.arange(4 if view else 4 * task.width * task.height)),
        _keys(np.arange(LOAD, len(row))[:, None], np.array(sorted(things))).ravel(),
        _keys(np.arange(len(row)), OTHER),
    )
    return np.unique(np.concatenate(parts))


class Positions:
    """Finds the positions of the ones for rows of symbols."""

    def __init__(self, vocabulary: Indices) -> None:
        self._vocabulary = vocabulary
        self._others = np.flatnonzero(vocabulary & OTHER == OTHER)
        self._columns = vocabulary[self._others] >> SYMBOL_BITS
        self.ones = len(self._others)

    def __call__(self, rows: Indices) -> Any:
        keys = _keys(self._columns, rows[..., self._columns])
        places = self._vocabulary.searchsorted(keys)
        return np.where(self._vocabulary[places] == keys, places, self._others).astype(np.int32)


def showing_symbols(
    env: gymnasium.Env[Any, Any], vocabulary: Indices, *, view: bool
) -> gymnasium.Env[Any, Any]:
    task, positions = env.unwrapped, Positions(vocabulary)

    def observe(shown: Any) -> Any:
        return positions(np.array(view_symbols(task, shown) if view else full_symbols(task)))

    space = spaces.Box(0, len(vocabulary), (positions.ones,), np.int32)
    return TransformObservation(env, observe, space)


def _keys(columns: Indices, symbols: Any) -> Indices:
    return np.asarray(columns << SYMBOL_BITS | symbols)
