"""The Gridworld's datasets: a state on each row, with Q-values or with regression targets.

A dataset with an `episode` column is a log, in the order of play. Any other is stored in
blocks of whole layouts, so that each block can be processed alone.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from offshift.files import Arrays
from offshift.parquet import join_blocks, take
from offshift.worlds.gridworld import ACTIONS, PIECES, Board, States, is_possible, rewards

Q_COLUMNS = tuple(f"q_{action}" for action in ACTIONS)
TARGETS = ("q_current", "bellman")
LOG_BLOCK_ROWS = 1 << 18

QFunction = Callable[[States], NDArray[np.floating]]


def state_columns(states: States) -> Arrays:
    cells = {piece: states[:, index].astype(np.uint8) for index, piece in enumerate(PIECES)}
    return {**cells, "reward": rewards(states)}


def q_rows(states: States, q: NDArray[np.floating]) -> Arrays:
    return state_columns(states) | dict(zip(Q_COLUMNS, q.T.astype(np.float32), strict=True))


def states_of(rows: Arrays) -> States:
    return np.array([rows[piece] for piece in PIECES]).T


def q_of(rows: Arrays) -> NDArray[np.float32]:
    """(actions, rows)."""
    return np.array([rows[column] for column in Q_COLUMNS])


def collect_uniform(
    board: Board, q_function: QFunction, rows: int | None, rng: np.random.Generator
) -> Iterator[Arrays]:
    """Every possible state with its Q-values, or a random `rows` of them."""
    chosen = np.sort(rng.choice(board.rows, min(rows, board.rows), replace=False)) if rows else None
    passed = 0
    for _, states in board.blocks():
        kept = np.flatnonzero(is_possible(states))
        first, passed = passed, passed + len(kept)
        if chosen is not None:
            kept = kept[chosen[slice(*chosen.searchsorted([first, passed]))] - first]
        if len(kept):
            states = states[kept]
            yield q_rows(states, q_function(states))


def log_blocks(log: Arrays) -> Iterator[Arrays]:
    for first in range(0, len(log["episode"]), LOG_BLOCK_ROWS):
        yield take(log, slice(first, first + LOG_BLOCK_ROWS))


def split_by_layout(board: Board, rows: Arrays) -> Iterator[Arrays]:
    """Blocks of whole layouts, each with its rows in their first order."""
    block = board.encode(states_of(rows)) // board.block_length
    order = block.argsort(kind="stable")
    for part in np.split(order, np.flatnonzero(np.diff(block[order])) + 1):
        yield take(rows, part)


def whole_log(blocks: Iterable[Arrays]) -> tuple[Arrays | None, Iterator[Arrays]]:
    """A stored dataset in one piece if it is a log. Otherwise None, and its blocks."""
    blocks = iter(blocks)
    first = next(blocks)
    blocks = chain([first], blocks)
    return (join_blocks(blocks) if "episode" in first else None), blocks


def layout_blocks(board: Board, blocks: Iterable[Arrays]) -> Iterator[Arrays]:
    """Any stored dataset, in blocks of whole layouts."""
    log, blocks = whole_log(blocks)
    return blocks if log is None else split_by_layout(board, log)
