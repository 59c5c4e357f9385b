"""The loops of a network's update that are not matrix products, compiled by Numba.

Each does in one pass what would take an array library several calls, and on small networks the
calls cost more than the arithmetic. They are compiled once, and kept beside Python's bytecode.
"""

import math
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba import types
from numpy.typing import NDArray

Singles = NDArray[np.float32]
_Function = TypeVar("_Function", bound=Callable[..., Any])

# A loop is vectorised only along arrays that are known to be contiguous.
VECTOR, MATRIX = types.float32[::1], types.float32[:, ::1]
ONES = types.Array(types.int64, 2, "C", readonly=True)
ANY_MATRIX = types.Array(types.float32, 2, "A", readonly=True)
NUMBER = types.float32
_ZERO = np.float32(0)
# An idle weight's moments decay to denormal numbers, which some processors are slow on.
_TINY = np.float32(1e-30)


def kernel(*arguments: Any) -> Callable[[_Function], _Function]:
    """Compile a function for these types. NaN and infinity keep their meaning."""
    options: Any = {"cache": True, "error_model": "numpy", "fastmath": {"contract", "nsz"}}
    return cast(Callable[[_Function], _Function], numba.njit([arguments], **options))


@kernel(ONES, MATRIX)
def sum_rows(ones: NDArray[np.int64], weight: Singles) -> Singles:
    """A binary input, given by the positions of its ones, times a matrix."""
    products = np.zeros((len(ones), weight.shape[1]), np.float32)
    for row in range(len(ones)):
        for one in ones[row]:
            if not 0 <= one < len(weight):
                raise IndexError("a network was given an input that it does not have")
            for unit in range(weight.shape[1]):
                products[row, unit] += weight[one, unit]
    return products


@kernel(ONES, MATRIX, MATRIX)
def scatter_rows(ones: NDArray[np.int64], gradient: Singles, weight_gradient: Singles) -> None:
    """The gradient of `sum_rows`, for inputs that it has accepted."""
    weight_gradient[:] = 0
    for row in range(len(ones)):
        for one in ones[row]:
            for unit in range(gradient.shape[1]):
                weight_gradient[one, unit] += gradient[row, unit]


@kernel(MATRIX, VECTOR, NUMBER)
def add_bias(products: Singles, bias: Singles, floor: float) -> None:
    """A floor of 0 makes it a ReLU."""
    for row in range(len(products)):
        for unit in range(len(bias)):
            total = products[row, unit] + bias[unit]
            products[row, unit] = floor if total < floor else total


@kernel(MATRIX, MATRIX, VECTOR, NUMBER)
def undo_bias(gradient: Singles, outputs: Singles, bias_gradient: Singles, floor: float) -> None:
    """Stop the gradient where a layer's outputs lie on the floor, and sum the rest for its bias."""
    bias_gradient[:] = 0
    for row in range(len(gradient)):
        for unit in range(len(bias_gradient)):
            # A choice would be compiled to a masked store, which is several times slower.
            passed = gradient[row, unit] * np.float32(outputs[row, unit] > floor)
            gradient[row, unit] = passed
            bias_gradient[unit] += passed


@kernel(VECTOR, VECTOR, MATRIX, types.int64, *[types.float64] * 4)
def adamw(
    weights: Singles,
    gradient: Singles,
    moments: Singles,
    steps: int,
    learning_rate: float,
    first: float,
    second: float,
    weight_decay: float,
) -> None:
    """One step of AdamW (Loshchilov and Hutter, 2019), whose betas are `first` and `second`."""
    single, correction = np.float32, math.sqrt(1 - second**steps)
    rate = single(learning_rate * correction / (1 - first**steps))
    kept, epsilon = single(1 - learning_rate * weight_decay), single(1e-8 * correction)
    of_mean, of_square = single(1 - first), single(1 - second)
    means, squares = moments[0], moments[1]
    for place in range(len(weights)):
        slope = gradient[place]
        mean = means[place] + of_mean * (slope - means[place])
        square = squares[place] + of_square * (slope * slope - squares[place])
        means[place] = _ZERO if abs(mean) < _TINY else mean
        squares[place] = _ZERO if square < _TINY else square
        weights[place] = kept * weights[place] - rate * mean / (np.sqrt(square) + epsilon)
