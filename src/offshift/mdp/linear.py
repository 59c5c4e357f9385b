"""Solve the sparse linear systems of Markov chains in memory that follows their size."""

from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, SuperLU, gmres, spilu, splu

from offshift.errors import InputError
from offshift.mdp.model import Floats

# Exact factors of a well-connected chain fill in to nodes x nodes, so only small ones get them.
LARGEST_FACTORED = 1000
TOLERANCE = 1e-11
ROUNDING = 1e-14
KRYLOV_VECTORS = 30
PLAIN_CYCLES = 10
PRECONDITIONED_CYCLES = 100


class FixedPoint:
    """Solves `x = b + M x`, and the same with M transposed, for a substochastic M.

    GMRES needs few iterations where a chain mixes fast, and an incomplete LU stays accurate
    where it mixes slowly (corridors, grids), so large systems try the first and then add
    the second.
    """

    def __init__(self, moves: sparse.csr_array, block: int | None = None) -> None:
        """Keep M, a square matrix. If it is block-diagonal, `block` is the size of a block."""
        self._factored = (block or moves.shape[0]) <= LARGEST_FACTORED
        self._system = sparse.eye_array(moves.shape[0], format="csr") - moves
        self._mixes_slowly = False

    @cached_property
    def _factors(self) -> SuperLU:
        # The transpose of a CSR matrix is the CSC matrix that SuperLU wants, with no copy.
        if self._factored:
            return splu(self._system.T)
        return spilu(self._system.T, drop_tol=1e-6, fill_factor=15, diag_pivot_thresh=0)

    def solve(self, b: Floats, *, transposed: bool = False) -> Floats:
        """Return x, in the shape of the vector b."""
        if not b.any():
            return np.zeros_like(b)

        def apply_factors(vector: Floats) -> Floats:
            return np.asarray(self._factors.solve(vector, trans="N" if transposed else "T"))

        if self._factored:
            return apply_factors(b)
        system = self._system.T if transposed else self._system
        x = np.zeros_like(b)
        if not self._mixes_slowly:
            x, solved = _iterate(system, b, x, None, PLAIN_CYCLES)
            if solved:
                return x
            self._mixes_slowly = True
        preconditioner = LinearOperator(system.shape, apply_factors, dtype=np.float64)
        x, solved = _iterate(system, b, x, preconditioner, PRECONDITIONED_CYCLES)
        if not solved:
            raise InputError("The values did not converge: play lasts too long. Lower gamma.")
        return x


def _iterate(
    system: sparse.sparray, b: Floats, x: Floats, preconditioner: LinearOperator | None, cycles: int
) -> tuple[Floats, bool]:
    for _ in range(cycles):
        x, _ = gmres(
            system, b, x, rtol=TOLERANCE, restart=KRYLOV_VECTORS, maxiter=1, M=preconditioner
        )
        # With a long horizon x dwarfs b, and rounding in x bounds the residual from below.
        allowed = TOLERANCE * np.linalg.norm(b) + ROUNDING * np.linalg.norm(x)
        if np.linalg.norm(b - system @ x) <= allowed:
            return x, True
    return x, False
