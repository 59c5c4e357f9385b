"""What a model sees of a Gridworld state."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from offshift.worlds.gridworld import PIECES, PLAYER, Board, States


class Features:
    """One of three encodings.

    - `cells`: the four cell numbers, as floats.
    - `planes`: a one-hot board for each piece.
    - `offsets`: the player's cell and each other piece's offset from the player, all one-hot.

    One-hot encodings come as the positions of their four ones among `width` inputs.
    """

    def __init__(self, board: Board, kind: str):
        self.board, self.kind = board, kind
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

    def __call__(self, states: States) -> NDArray[Any]:
        if self.kind == "cells":
            return np.ascontiguousarray(states, np.float32)
        player = states[:, PLAYER, None].astype(np.intp)
        return np.take(self._positions, player * self.board.cells + states + self._pieces)

    def dense(self, states: States) -> NDArray[np.float64]:
        """The encoding in full, (states, width)."""
        if self.kind == "cells":
            return states.astype(np.float64)
        inputs = np.zeros((len(states), self.width))
        np.put_along_axis(inputs, self(states), 1, axis=1)
        return inputs
