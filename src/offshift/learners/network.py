"""The one network and optimiser behind every neural learner.

The networks are small, so autograd's bookkeeping would cost more than their arithmetic, and
`torch.optim` adds a second of imports to each job. The backward pass and Adam are therefore
written out, on one flat vector of weights. Tests hold both to PyTorch's own.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from offshift.errors import InputError

Layers = list[tuple[Tensor, Tensor]]
# From a batch's outputs and its other columns to the gradient with respect to those outputs.
Loss = Callable[..., Tensor]
# With more ones than this to a row, one dense product is faster than a pass for each.
_FEW_ONES = 4
# Hidden layers of this many rows stay in the processor's cache.
_CHUNK_ROWS = 1024
# What autograd itself calls: one pass, where masking takes two.
_relu_backward = torch.ops.aten.threshold_backward.default


@contextmanager
def training() -> Iterator[None]:
    """Skip autograd's records, and the slow denormal numbers that idle weights' moments reach."""
    torch.set_flush_denormal(True)
    try:
        with torch.inference_mode():
            yield
    finally:
        torch.set_flush_denormal(False)


def require_device(device: str) -> None:
    kind, _, number = device.partition(":")
    if kind != "cpu" and int(number or 0) >= getattr(torch, kind).device_count():
        raise InputError(f"device: {device} was asked for, but PyTorch finds no GPU of that name")


class Network:
    """A ReLU perceptron.

    Inputs are either floats, (rows, sizes[0]), or the int64 positions of the ones in a sparse
    binary input, (rows, ones).
    """

    def __init__(self, sizes: Sequence[int], weights: NDArray[np.float32], device: str = "cpu"):
        require_device(device)
        self.sizes = tuple(int(size) for size in sizes)
        self.weights = torch.tensor(weights, device=device)
        self.layers = _split(self.weights, self.sizes)

    @classmethod
    def random(
        cls,
        sizes: Sequence[int],
        rng: np.random.Generator,
        device: str = "cpu",
        active_inputs: int | None = None,
    ) -> "Network":
        """Start as `torch.nn.Linear` does, but count only `active_inputs`, if so few are not 0."""
        fan_ins = (active_inputs or sizes[0], *sizes[1:-1])
        parts = [
            rng.uniform(-1, 1, (n + 1) * m) / math.sqrt(fan_in)
            for (n, m), fan_in in zip(pairwise(sizes), fan_ins, strict=True)
        ]
        return cls(sizes, np.concatenate(parts, dtype=np.float32), device)

    def copy(self) -> "Network":
        return Network(self.sizes, self.weights.cpu().numpy(), str(self.weights.device))

    def tensor(self, array: NDArray[Any]) -> Tensor:
        return torch.from_numpy(array).to(self.weights.device)

    def check_finite(self) -> None:
        if not self.weights.isfinite().all():
            raise InputError("Training diverged. Lower learning_rate.")

    def __call__(self, inputs: Tensor) -> Tensor:
        if len(inputs) <= _CHUNK_ROWS:
            return self.activations(inputs)[-1]
        return torch.cat([self(part) for part in torch.split(inputs, _CHUNK_ROWS)])

    def activations(self, inputs: Tensor) -> list[Tensor]:
        """The input of each layer, then the outputs."""
        values = [inputs]
        for weight, bias in self.layers:
            below = values[-1].relu_() if len(values) > 1 else inputs
            if below.is_floating_point():
                values.append(torch.addmm(bias, below, weight))
            else:
                values.append(functional.embedding_bag(below, weight, mode="sum").add_(bias))
        return values


class Optimizer:
    """Trains a network with AdamW (Loshchilov and Hutter, 2019)."""

    def __init__(
        self, network: Network, betas: tuple[float, float] = (0.9, 0.999), weight_decay: float = 0
    ):
        self.network = network
        self.gradient = torch.zeros_like(network.weights)
        self._layer_gradients = _split(self.gradient, network.sizes)
        self._mean = torch.zeros_like(network.weights)
        self._square = torch.zeros_like(network.weights)
        self._betas, self._weight_decay = betas, weight_decay
        self._steps = 0
        self._activations: list[Tensor] = []

    def descend(self, loss: Loss, batch: Sequence[Tensor], learning_rate: float) -> Tensor:
        """One update on a batch's inputs and other columns. Returns the loss's gradient."""
        gradient = loss(self.forward(batch[0]), *batch[1:])
        self.step(gradient, learning_rate)
        return gradient

    def forward(self, inputs: Tensor) -> Tensor:
        *self._activations, outputs = self.network.activations(inputs)
        return outputs

    def step(self, output_gradient: Tensor, learning_rate: float) -> None:
        """Descend a loss, given its gradient with respect to the last `forward`'s outputs."""
        self._backward(output_gradient)
        if self._weight_decay:
            self.network.weights.mul_(1 - learning_rate * self._weight_decay)
        self._steps += 1
        first, second = self._betas
        self._mean.lerp_(self.gradient, 1 - first)
        self._square.mul_(second).addcmul_(self.gradient, self.gradient, value=1 - second)
        correction = math.sqrt(1 - second**self._steps)
        self.network.weights.addcdiv_(
            self._mean,
            self._square.sqrt().add_(1e-8 * correction),
            value=-learning_rate * correction / (1 - first**self._steps),
        )

    def _backward(self, gradient: Tensor) -> None:
        for depth in reversed(range(len(self._activations))):
            below = self._activations[depth]
            weight_gradient, bias_gradient = self._layer_gradients[depth]
            torch.sum(gradient, 0, out=bias_gradient)
            if below.is_floating_point():
                torch.mm(below.T, gradient, out=weight_gradient)
            elif below.shape[1] > _FEW_ONES:
                dense = gradient.new_zeros(len(below), len(weight_gradient)).scatter_(1, below, 1)
                torch.mm(dense.T, gradient, out=weight_gradient)
            else:
                weight_gradient.zero_()
                for ones in below.unbind(1):
                    weight_gradient.index_add_(0, ones, gradient)
            if depth:
                gradient = _relu_backward(gradient @ self.network.layers[depth][0].T, below, 0)


def _split(flat: Tensor, sizes: Sequence[int]) -> Layers:
    """Each layer's weight and bias, as views of a flat vector."""
    shapes = list(pairwise(sizes))
    parts = flat.split([(n + 1) * m for n, m in shapes])  # type: ignore[no-untyped-call]
    return [(part[:-m].view(n, m), part[-m:]) for part, (n, m) in zip(parts, shapes, strict=True)]
