"""The one network and optimiser behind every neural learner.

The networks are small, so importing PyTorch takes longer than most fits, and its calls longer than
their arithmetic. On a CPU they run on NumPy's matrix products and `kernels.py`, with the backward
pass written out. On a GPU they run on PyTorch, and tests hold the two to each other.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from offshift.errors import InputError
from offshift.learners.kernels import Singles, adamw, add_bias, scatter_rows, sum_rows, undo_bias

# Floats, (rows, sizes[0]), or the int64 positions of the ones in a binary input, (rows, ones).
Inputs = NDArray[Any]
# From a batch's outputs and its other columns to the gradient with respect to those outputs.
Loss = Callable[..., Singles]
BETAS = (0.9, 0.999)
# Hidden layers of this many rows stay in the processor's cache.
_CHUNK_ROWS = 512
# With fewer weights than this, further threads only spin.
_FEW_WEIGHTS = 200_000


class Network:
    """A ReLU perceptron on one flat vector of weights: each layer's matrix, and then its bias."""

    device = "cpu"

    def __init__(self, sizes: Sequence[int], weights: Singles):
        self.sizes = tuple(int(size) for size in sizes)
        self._weights = np.array(weights, np.float32)
        self._layers = split_layers(self._weights, self.sizes)
        self._floors = (0.0,) * (len(sizes) - 2) + (-math.inf,)

    @property
    def weights(self) -> Singles:
        """On a GPU, a copy."""
        return self._weights

    @property
    def layers(self) -> list[tuple[Singles, Singles]]:
        return split_layers(self.weights, self.sizes)

    def copy(self) -> "Network":
        return Network(self.sizes, self.weights)

    def optimizer(self, weight_decay: float = 0, betas: tuple[float, float] = BETAS) -> "Optimizer":
        return Optimizer(self, weight_decay, betas)

    @contextmanager
    def training(self) -> Iterator[None]:
        """Choose the threads. An overflow is left for `check_finite` to report."""
        threads = 1 if self._weights.size < _FEW_WEIGHTS else None
        with _libraries().limit(limits=threads, user_api="blas"), np.errstate(all="ignore"):
            yield

    def check_finite(self) -> None:
        if not np.isfinite(self.weights).all():
            raise InputError("Training diverged. Lower learning_rate.")

    def __call__(self, inputs: Inputs) -> Singles:
        if len(inputs) <= _CHUNK_ROWS:
            return self.activations(inputs)[-1]
        firsts = range(0, len(inputs), _CHUNK_ROWS)
        return np.concatenate([self(inputs[first : first + _CHUNK_ROWS]) for first in firsts])

    def activations(self, inputs: Inputs) -> list[Singles]:
        """The input of each layer, then the outputs."""
        values = [inputs]
        for (weight, bias), floor in zip(self._layers, self._floors, strict=True):
            inputs = inputs.dot(weight) if inputs.dtype.kind == "f" else sum_rows(inputs, weight)
            add_bias(inputs, bias, floor)
            values.append(inputs)
        return values


class Optimizer:
    """Trains a network with AdamW."""

    def __init__(self, network: Network, weight_decay: float, betas: tuple[float, float]):
        self.network, self._settings = network, (*betas, float(weight_decay))
        self._gradient = np.zeros_like(network.weights)
        self._moments = np.zeros((2, len(self._gradient)), np.float32)
        gradients = split_layers(self._gradient, network.sizes)
        layers = zip(network._layers, gradients, network._floors, strict=True)
        self._backwards = [(weight.T, *slopes, floor) for (weight, _), slopes, floor in layers][
            ::-1
        ]
        self._steps = 0
        self._activations: list[Inputs] = []

    def descend(self, loss: Loss, batch: Sequence[Any], learning_rate: float) -> Singles:
        """One update on a batch's inputs and other columns. Returns the loss's gradient."""
        gradient = loss(self.forward(batch[0]), *batch[1:])
        self.step(gradient, learning_rate)
        return gradient

    def forward(self, inputs: Inputs) -> Singles:
        self._activations = self.network.activations(inputs)
        return self._activations[-1]

    def step(self, gradient: Singles, learning_rate: float) -> None:
        """Descend a loss, given its gradient with respect to the last `forward`'s outputs."""
        values = self._activations
        for transposed, weight_gradient, bias_gradient, floor in self._backwards:
            undo_bias(gradient, values.pop(), bias_gradient, floor)
            if values[-1].dtype.kind == "f":
                values[-1].T.dot(gradient, out=weight_gradient)
            else:
                scatter_rows(values[-1], gradient, weight_gradient)
            if len(values) > 1:
                gradient = gradient.dot(transposed)
        self._steps += 1
        state = self.network.weights, self._gradient, self._moments, self._steps
        adamw(*state, learning_rate, *self._settings)


def network_on(device: str, sizes: Sequence[int], weights: Singles) -> Network:
    if device == "cpu":
        return Network(sizes, weights)
    from offshift.learners.torch_network import TorchNetwork

    return TorchNetwork(sizes, weights, device)


def random_network(
    sizes: Sequence[int],
    rng: np.random.Generator,
    device: str = "cpu",
    active_inputs: int | None = None,
) -> Network:
    """Start as `torch.nn.Linear` does, but count only `active_inputs`, if so few are not 0."""
    fan_ins = (active_inputs or sizes[0], *sizes[1:-1])
    parts = [
        rng.uniform(-1, 1, (n + 1) * m) / math.sqrt(fan_in)
        for (n, m), fan_in in zip(pairwise(sizes), fan_ins, strict=True)
    ]
    return network_on(device, sizes, np.concatenate(parts, dtype=np.float32))


def split_layers(flat: Any, sizes: Sequence[int]) -> list[tuple[Any, Any]]:
    """Each layer's weight and bias, as views of a flat array or tensor."""
    edges = np.cumsum([0, *((n + 1) * m for n, m in pairwise(sizes))]).tolist()
    if edges[-1] != len(flat):
        raise ValueError("the network's weights do not fit its layers")
    spans = zip(pairwise(edges), sizes[1:], strict=True)
    layers = [flat[first:last].reshape(-1, width) for (first, last), width in spans]
    return [(layer[:-1], layer[-1]) for layer in layers]


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()
