"""What every value model shares: its rows, its policy and its regression error."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from offshift.errors import InputError
from offshift.files import Arrays, Row
from offshift.parquet import read_blocks, read_sample
from offshift.studies.gridworld.q_rows import TARGETS, states_of
from offshift.worlds.gridworld import PIECES, Board, States, is_possible
from offshift.worlds.gridworld_exact import Scores, neighbour_policy

# How many rows are kept for the plot of predicted against actual values.
PLOTTED_ROWS = 500

Predictor = Callable[[States], NDArray[np.floating]]
Examples = tuple[States, NDArray[np.float32]]


class Target:
    """The rows of a preprocessed file on which one target is defined."""

    def __init__(self, path: str | Path, name: str):
        self.path, self.name = path, name
        if not any(len(values) for _, values in self.blocks()):
            raise InputError(f"{path}: no row defines {name}. The dataset is too small.")

    def blocks(self) -> Iterator[Examples]:
        return map(self._defined, read_blocks(self.path, [*PIECES, self.name]))

    def sample(self, max_rows: int, rng: np.random.Generator) -> Examples:
        return self._defined(read_sample(self.path, [*PIECES, self.name], max_rows, rng))

    def _defined(self, rows: Arrays) -> Examples:
        defined = ~np.isnan(rows[self.name])
        return states_of(rows)[defined], rows[self.name][defined]


def fit_targets(
    board: Board, path: str | Path, fit: Callable[[Target], Predictor], rng: np.random.Generator
) -> tuple[Arrays, list[Row]]:
    """Fit one model to each target. Return the policies by target, and the errors."""
    policies, errors = {}, []
    for name in TARGETS:
        target = Target(path, name)
        values = value_table(board, fit(target))
        policies[name] = neighbour_policy(board, values)
        states, actual = target.sample(PLOTTED_ROWS, rng)
        sample = {"actual": actual, "predicted": values[board.encode(states)]}
        errors.append({"policy": name, **_errors(board, target, values), "sample": sample})
    return policies, errors


def value_table(board: Board, predict: Predictor) -> Scores:
    values = np.zeros(board.codes, np.float32)
    for span, states in board.blocks():
        possible = is_possible(states)
        values[span][possible] = predict(states[possible])
    if not np.isfinite(values).all():
        raise InputError(
            "The fitted model predicts values that are not finite. Check its settings."
        )
    return values


def _errors(board: Board, target: Target, values: Scores) -> Row:
    """On the rows that were fitted, as in the paper: there is no held-out set.

    A fit has failed if predicting the mean would have done better.
    """
    sums = np.zeros(4)
    for states, block in target.blocks():
        actual = block.astype(np.float64)
        residuals = values[board.encode(states)] - actual
        sums += np.array([len(actual), actual.sum(), actual @ actual, residuals @ residuals])
    rows, total, squares, error = sums
    spread = squares - total**2 / rows
    r2 = 1 - error / spread if spread > 0 else None
    failed = r2 is not None and bool(r2 < 0)
    return {"rows": int(rows), "rmse": np.sqrt(error / rows), "r2": r2, "failed": failed}
