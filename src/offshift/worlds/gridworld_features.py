"""What a model sees of a Gridworld state."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from offshift.errors import InputError
from offshift.files import Arrays
from offshift.worlds.gridworld import PIECES, PLAYER, Board, Codes, States
from offshift.worlds.observers import Binary, Observations, as_observations

KINDS = ("offsets", "planes", "cells")


class Features:
    """The Gridworld's `Observer`, in one of three encodings.

    - `cells`: the four cell numbers, as floats.
    - `planes`: a one-hot board for each piece.
    - `offsets`: the player's cell and each other piece's offset from the player, all one-hot.

    One-hot encodings come as the positions of their four ones among `width` inputs. States may
    be given as codes or as cells.
    """

    def __init__(self, board: Board, kind: str):
        self.board, self.kind, self.n_states = board, kind, board.codes
        player, cell = np.indices((board.cells, board.cells))
        span = 2 * board.size - 1
        rows, columns = np.subtract(np.divmod(cell, board.size), np.divmod(player, board.size))
        offset = (rows + board.size - 1) * span + columns + board.size - 1
        parts = [cell, *[offset if kind == "offsets" else cell] * (len(PIECES) - 1)]
        edges = np.cumsum([0, *(part.max() + 1 for part in parts)])
        self.width = len(PIECES) if kind == "cells" else int(edges[-1])
        # Indexed by piece, the player's cell and the piece's cell.
        self._positions = (np.array(parts) + edges[:-1, None, None]).ravel()
        self._pieces = np.arange(len(PIECES)) * board.cells**2

    def inputs(self, states: States) -> NDArray[Any]:
        cells = self.board.decode(states) if states.ndim == 1 else states
        if self.kind == "cells":
            return np.ascontiguousarray(cells, np.float32)
        player = cells[:, PLAYER, None].astype(np.intp)
        return np.take(self._positions, player * self.board.cells + cells + self._pieces)

    def observations(self, states: States) -> Observations:
        inputs = self.inputs(states)
        return inputs if self.kind == "cells" else self._binary.observations(inputs)

    def states(self, observations: ArrayLike) -> Codes:
        """The codes of observations in any of the encodings, which differ in width."""
        width = np.shape(observations)[-1]
        if width == len(PIECES):
            cells = as_observations(observations, width).astype(np.intp)
            if ((cells < 0) | (cells >= self.board.cells)).any():
                raise InputError(f"A cell is a number from 0 to {self.board.cells - 1}.")
            return self.board.encode(cells)
        kind = "planes" if width == len(PIECES) * self.board.cells else "offsets"
        shown = self if kind == self.kind else Features(self.board, kind)
        ones = shown._binary.states(observations)
        table = shown._positions.reshape(len(PIECES), self.board.cells, -1)
        matches = table[:, ones[:, PLAYER] % self.board.cells] == ones.T[..., None]
        return self.board.encode(matches.argmax(axis=2).T)

    def to_arrays(self) -> Arrays:
        return {"size": np.array(self.board.size), "features": np.array(self.kind)}

    @property
    def _binary(self) -> Binary:
        return Binary(self.width, len(PIECES))
