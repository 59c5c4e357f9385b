"""The same network on PyTorch, for GPUs. Batches and outputs stay NumPy's, so losses are shared."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from offshift.errors import InputError
from offshift.learners.kernels import Singles
from offshift.learners.network import BETAS, Inputs, Network, Optimizer, split_layers


def require_device(device: str) -> None:
    kind, _, number = device.partition(":")
    if kind != "cpu" and int(number or 0) >= getattr(torch, kind).device_count():
        raise InputError(f"device: {device} was asked for, but PyTorch finds no GPU of that name")


class TorchNetwork(Network):
    def __init__(self, sizes: Sequence[int], weights: Singles, device: str):
        require_device(device)
        super().__init__(sizes, weights)
        self.device = device
        self.parameter = torch.tensor(weights, device=device, requires_grad=True)

    @property
    def weights(self) -> Singles:
        return self.parameter.numpy(force=True)

    def copy(self) -> Network:
        return TorchNetwork(self.sizes, self.weights, self.device)

    def optimizer(self, weight_decay: float = 0, betas: tuple[float, float] = BETAS) -> Optimizer:
        return _TorchOptimizer(self, weight_decay, betas)

    @torch.no_grad()
    def activations(self, inputs: Inputs) -> list[Singles]:
        """Only the outputs leave the device."""
        return [self.outputs(inputs).numpy(force=True)]

    def outputs(self, inputs: Inputs) -> Tensor:
        values = torch.tensor(inputs, device=self.device)
        for depth, (weight, bias) in enumerate(split_layers(self.parameter, self.sizes)):
            if values.is_floating_point():
                values = torch.addmm(bias, values.relu() if depth else values, weight)
            else:
                values = functional.embedding_bag(values, weight, mode="sum") + bias
        return values


class _TorchOptimizer(Optimizer):
    network: TorchNetwork

    def __init__(self, network: TorchNetwork, weight_decay: float, betas: tuple[float, float]):
        self.network = network
        self._adamw = torch.optim.AdamW([network.parameter], betas=betas, weight_decay=weight_decay)

    def forward(self, inputs: Inputs) -> Singles:
        self._outputs = self.network.outputs(inputs)
        return self._outputs.numpy(force=True)

    def step(self, gradient: Singles, learning_rate: float) -> None:
        self._adamw.zero_grad()
        self._outputs.backward(self._outputs.new_tensor(gradient))  # type: ignore[no-untyped-call]
        self._adamw.param_groups[0]["lr"] = learning_rate
        self._adamw.step()
