"""Linear and polynomial regression on cell numbers, in blocks."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LinearRegression
from sklearn.preprocessing import PolynomialFeatures

from offshift.studies.gridworld.value_models import Examples, Predictor
from offshift.worlds.gridworld import PIECES, Board, States

_CHUNK_ROWS = 4096


def fit_polynomial(board: Board, blocks: Iterable[Examples], degree: int) -> Predictor:
    """Least squares on all rows, in memory that depends on the degree alone.

    Cells are scaled to [-1, 1]. That leaves the fit as it is, and keeps high degrees well
    conditioned.
    """
    expansion = PolynomialFeatures(degree, order="F").fit(np.zeros((1, len(PIECES))))

    def terms(states: States) -> Iterator[tuple[slice, NDArray[np.float64]]]:
        for first in range(0, len(states), _CHUNK_ROWS):
            rows = slice(first, first + _CHUNK_ROWS)
            yield rows, expansion.transform(states[rows] * (2 / (board.cells - 1)) - 1)

    width = expansion.n_output_features_
    gram, moments = np.zeros((width, width)), np.zeros(width)
    for states, values in blocks:
        for rows, design in terms(states):
            gram += design.T @ design
            moments += values[rows] @ design
    # A square root of the Gram matrix is a small problem with the same solution.
    variances, axes = np.linalg.eigh(gram)
    determined = variances > variances[-1] * np.finfo(float).eps * len(PIECES)
    scales, axes = np.sqrt(variances[determined]), axes[:, determined].T
    regression = LinearRegression(fit_intercept=False, tol=0)
    weights = regression.fit(scales[:, None] * axes, axes @ moments / scales).coef_
    return lambda states: np.concatenate([design @ weights for _, design in terms(states)])
