"""Solve the sparse linear systems of Markov chains in memory that follows their size."""

from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, SuperLU, bicgstab, gmres, spilu, splu

from offshift.errors import InputError
from offshift.mdp.model import Floats

# Exact factors of a well-connected chain fill in to nodes x nodes, so only small ones get them.
LARGEST_FACTORED = 1000
TOLERANCE = 1e-11
ROUNDING = 1e-14

# Each method with its options, its number of rounds, and whether it has a preconditioner.
# BiCGSTAB has the cheapest steps, but can break down on a sparse b, which GMRES never does and
# spreads out. Corridors and long horizons need an incomplete LU, which is cheap for just those.
_METHODS = (
    (bicgstab, {"maxiter": 150}, 2, False),
    (gmres, {"restart": 30, "maxiter": 1}, 6, False),
    (bicgstab, {"maxiter": 500}, 2, False),
    (gmres, {"restart": 30, "maxiter": 1}, 100, True),
)


class FixedPoint:
    """Solves `x = b + M x`, and the same with M transposed, for a substochastic M."""

    def __init__(self, moves: sparse.csr_array, block: int | None = None) -> None:
        """Keep M, a square matrix. If it is block-diagonal, `block` is the size of a block."""
        self._factored = (block or moves.shape[0]) <= LARGEST_FACTORED
        self._system = sparse.eye_array(moves.shape[0], format="csr") - moves
        self._needs_factors = False

    @cached_property
    def _factors(self) -> SuperLU:
        # The transpose of a CSR matrix is the CSC matrix that SuperLU wants, with no copy.
        if self._factored:
            return splu(self._system.T)
        # The diagonal dominates, so it is a safe pivot, and a symmetric ordering fills least.
        return spilu(
            self._system.T,
            drop_tol=1e-4,
            fill_factor=15,
            permc_spec="MMD_AT_PLUS_A",
            diag_pivot_thresh=0,
            options={"SymmetricMode": True},
        )

    def solve(self, b: Floats, *, transposed: bool = False, tolerance: float = TOLERANCE) -> Floats:
        """Return the vector x, leaving at most a share `tolerance` of b unexplained."""
        if not b.any():
            return np.zeros_like(b)

        def apply_factors(vector: Floats) -> Floats:
            return np.asarray(self._factors.solve(vector, trans="N" if transposed else "T"))

        if self._factored:
            return apply_factors(b)
        system = self._system.T if transposed else self._system
        preconditioner = LinearOperator(system.shape, apply_factors, dtype=np.float64)
        # SciPy's tests for a breakdown are absolute, so they need b to be of unit size.
        size = np.linalg.norm(b)
        b, x, residual = b / size, np.zeros_like(b), 1.0
        for method, options, rounds, preconditioned in _METHODS:
            if self._needs_factors and not preconditioned:
                continue
            self._needs_factors = preconditioned
            helper = preconditioner if preconditioned else None
            for _ in range(rounds):
                with np.errstate(all="ignore"):
                    tried, _ = method(system, b, x, rtol=tolerance, M=helper, **options)
                    left = float(np.linalg.norm(b - system @ tried))
                if not (left < residual or (preconditioned and np.isfinite(left))):
                    break
                x, residual = tried, left
                # With a long horizon x dwarfs b, and its rounding bounds the residual from below.
                if residual <= tolerance + ROUNDING * np.linalg.norm(x):
                    return np.asarray(size * x)
        raise InputError("The values did not converge: play lasts too long. Lower gamma.")
