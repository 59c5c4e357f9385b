"""Linear and polynomial regression on cell numbers, in blocks."""

from collections.abc import Iterable, Iterator
from itertools import combinations_with_replacement

import numpy as np
from numpy.typing import NDArray

from offshift.studies.gridworld.value_models import Examples, Predictor
from offshift.worlds.gridworld import PIECES, Board, States

_CHUNK_ROWS = 4096


def fit_polynomial(board: Board, blocks: Iterable[Examples], degree: int) -> Predictor:
    """Least squares on all rows, in memory that depends on the degree alone.

    Cells are scaled to [-1, 1]. That leaves the fit as it is, and keeps high degrees well
    conditioned. Importing scikit-learn for this would take longer than the fit.
    """
    pieces = range(len(PIECES))
    # Each term is a product of pieces' cells, and so an earlier term times one more.
    terms = [term for n in range(degree + 1) for term in combinations_with_replacement(pieces, n)]
    places = {term: place for place, term in enumerate(terms)}

    def designs(states: States) -> Iterator[tuple[slice, NDArray[np.float64]]]:
        for first in range(0, len(states), _CHUNK_ROWS):
            rows = slice(first, first + _CHUNK_ROWS)
            cells = np.ascontiguousarray(states[rows].T) * (2 / (board.cells - 1)) - 1
            design = np.ones((len(terms), cells.shape[1]))
            for place, term in enumerate(terms[1:], 1):
                np.multiply(design[places[term[:-1]]], cells[term[-1]], out=design[place])
            yield rows, design

    gram, moments = np.zeros((len(terms), len(terms))), np.zeros(len(terms))
    for states, values in blocks:
        for rows, design in designs(states):
            gram += design @ design.T
            moments += design @ values[rows]
    weights = np.linalg.pinv(gram, np.finfo(float).eps * len(PIECES), hermitian=True) @ moments
    return lambda states: np.concatenate([weights @ design for _, design in designs(states)])
