"""From Q rows to the regression targets `q_current` and `bellman`. Undefined targets are NaN."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from offshift.files import Arrays
from offshift.parquet import take
from offshift.settings.recipes import Recipe
from offshift.studies.gridworld.q_rows import layout_blocks, q_of, state_columns, states_of
from offshift.worlds.gridworld import GOAL_REWARD, Board, Codes, States, is_live, rewards

Values = NDArray[np.floating[Any]]


def preprocess(
    board: Board, blocks: Iterable[Arrays], recipe: Recipe, *, gamma: float, from_play: bool
) -> Iterator[Arrays]:
    """Apply a recipe block by block. Rows that are already preprocessed pass unchanged.

    `from_play` marks ε-greedy data, for which the paper has another Bellman target.
    """
    for rows in layout_blocks(board, blocks):
        yield rows if "q_current" in rows else _targets(board, rows, recipe, gamma, from_play)


def best_neighbour_bellman(board: Board, states: States, q_current: Values, gamma: float) -> Values:
    """The paper's target for uniform data, on consecutive codes of whole layouts.

    It backs up from the neighbour with the highest `q_current`, even out of the pit.
    """
    shifts, own = board.shifts(states), np.arange(len(states))
    values = np.where(shifts == 0, -np.inf, np.nan_to_num(q_current, nan=-np.inf)[own + shifts])
    best = own + shifts[values.argmax(axis=0), own]
    paid = rewards(states)
    target = _capped(paid[best] + gamma * values.max(axis=0))
    return np.where(paid == GOAL_REWARD, GOAL_REWARD, np.where(np.isinf(target), np.nan, target))


def _targets(board: Board, rows: Arrays, recipe: Recipe, gamma: float, from_play: bool) -> Arrays:
    codes = board.encode(states_of(rows))
    # Work on all the codes of the block's layouts, where a move is a shift of position.
    first = codes.min() // board.cells * board.cells
    grid = board.decode(np.arange(first, (codes.max() // board.cells + 1) * board.cells))
    if recipe.visits == "last_greedy":
        kept = _last_greedy_visits(codes, rows)
        rows, codes = take(rows, kept), codes[kept]
    at, states, q = codes - first, states_of(rows), q_of(rows)
    shifts, paid, live = board.shifts(states), rewards(grid), is_live(grid)

    if recipe.q_current == "mean":
        moves = (shifts != 0) & live[at]
        q_current = _mean_at((at + shifts)[moves], q[moves], len(grid))
    else:
        moves = shifts.T != 0
        q_current = _last_at((at + shifts).T[moves], q.T[moves], len(grid))

    if recipe.bellman == "paper" and not from_play:
        bellman = best_neighbour_bellman(board, grid, q_current, gamma)
    else:
        paid_at = (
            at + shifts[q.argmax(axis=0), np.arange(len(at))] if recipe.bellman == "paper" else at
        )
        by_row = _capped(paid[paid_at] + gamma * q.max(axis=0))
        bellman = np.where(live, _mean_at(at, by_row, len(grid)), paid)

    logged, reached = np.bincount(at, minlength=len(grid)) > 0, ~np.isnan(q_current)
    keep = {
        "reached": reached | logged,
        "logged_and_ends": reached & (logged | ~live),
        "logged": reached & logged,
    }[recipe.rows]
    targets = {"q_current": q_current.astype(np.float32), "bellman": bellman.astype(np.float32)}
    return take(state_columns(grid) | targets, keep)


def _last_greedy_visits(codes: Codes, rows: Arrays) -> Codes:
    last = _last_positions(codes)
    return last[~rows["explored"][last]] if "explored" in rows else last


def _last_positions(keys: Codes) -> Codes:
    return np.sort(len(keys) - 1 - np.unique(keys[::-1], return_index=True)[1])


def _last_at(places: Codes, values: Values, length: int) -> Values:
    table, last = np.full(length, np.nan), _last_positions(places)
    table[places[last]] = values[last]
    return table


def _mean_at(places: Codes, values: Values, length: int) -> Values:
    with np.errstate(invalid="ignore"):
        return np.bincount(places, values, length) / np.bincount(places, minlength=length)


def _capped(values: Values) -> Values:
    return np.minimum(values, GOAL_REWARD)
