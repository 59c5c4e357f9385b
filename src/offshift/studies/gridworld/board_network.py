"""A network over Gridworld states, with its features."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from offshift.files import Arrays
from offshift.learners.network import Network
from offshift.settings.networks import Training
from offshift.studies.gridworld.features import Features
from offshift.worlds.gridworld import Board, States


@dataclass(frozen=True)
class BoardNetwork:
    features: Features
    network: Network

    @classmethod
    def random(
        cls, board: Board, settings: Training, outputs: int, rng: np.random.Generator
    ) -> "BoardNetwork":
        features = Features(board, settings.features)
        sizes = (features.width, *settings.hidden, outputs)
        return cls(features, Network.random(sizes, rng, settings.device))

    @classmethod
    def from_arrays(cls, arrays: Arrays, device: str = "cpu") -> "BoardNetwork":
        features = Features(Board(int(arrays["size"])), str(arrays["features"]))
        return cls(features, Network(arrays["layers"].tolist(), arrays["weights"], device))

    def to_arrays(self) -> Arrays:
        return {
            "size": np.array(self.features.board.size),
            "features": np.array(self.features.kind),
            "layers": np.array(self.network.sizes),
            "weights": self.network.weights.cpu().numpy(),
        }

    def tensor(self, array: NDArray[Any]) -> torch.Tensor:
        return torch.from_numpy(array).to(self.network.weights.device)

    def inputs(self, states: States) -> torch.Tensor:
        return self.tensor(self.features(states))

    def __call__(self, states: States) -> NDArray[np.float32]:
        """The outputs, (states, outputs)."""
        return self.network(self.inputs(states)).cpu().numpy()
