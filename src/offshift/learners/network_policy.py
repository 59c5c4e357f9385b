"""A network over a world's states, and the greedy policy that it gives."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray

from offshift.files import Arrays
from offshift.learners.network import Network, training
from offshift.mdp.model import Floats
from offshift.mdp.policies import deterministic_policy
from offshift.settings.networks import Training
from offshift.worlds.observers import Numbered, Observer, States, observer_from
from offshift.worlds.policy import Policy

# Rewards are scaled so that the largest has this size. No setting then depends on their unit.
LARGEST_REWARD = 10


@dataclass(eq=False, repr=False)
class NetworkPolicy(Policy):
    """Takes the action with the highest score. Ties go to the first.

    Attributes:
        network: Its first `n_actions` outputs are the scores: Q times `reward_scale`, or a cloned
            behaviour's logits.
        reward_scale: What rewards were multiplied by in training.
        threshold: If given, the next `n_actions` outputs are logits, and an action is allowed
            only if they make it at least this share as likely as the likeliest.
    """

    observer: Observer
    n_actions: int
    network: Network
    reward_scale: float = 1.0
    threshold: float | None = None

    @classmethod
    @training()
    def untrained(
        cls,
        observer: Observer,
        n_actions: int,
        settings: Training,
        rng: np.random.Generator,
        extra_outputs: int = 0,
    ) -> "NetworkPolicy":
        sizes: Sequence[int] = (observer.width, *settings.hidden, n_actions + extra_outputs)
        return cls(observer, n_actions, Network.random(sizes, rng, settings.device))

    @classmethod
    @training()
    def from_arrays(cls, arrays: Arrays, device: str = "cpu") -> "NetworkPolicy":
        network = Network(arrays["layers"].tolist(), arrays["weights"], device)
        extras = {name: float(arrays[name]) for name in _EXTRAS if name in arrays}
        n_actions = int(arrays.get("n_actions", network.sizes[-1]))
        return cls(observer_from(arrays), n_actions, network, **extras)

    def to_arrays(self) -> Arrays:
        own = {name: getattr(self, name) for name in ("n_actions", *_EXTRAS)}
        own |= {"layers": self.network.sizes, "weights": self.network.weights.cpu().numpy()}
        present = {name: np.array(value) for name, value in own.items() if value is not None}
        return self.observer.to_arrays() | present

    @training()
    def snapshot(self) -> "NetworkPolicy":
        """A copy that further training leaves as it is."""
        return replace(self, network=self.network.copy())

    def inputs(self, states: States) -> torch.Tensor:
        return self.network.tensor(self.observer.inputs(states))

    def q_values(self, states: States) -> NDArray[np.float32]:
        """In the unit of the world's rewards, (states, actions)."""
        scores = self.network(self.inputs(states))[:, : self.n_actions].cpu().numpy()
        return np.asarray(scores / np.float32(self.reward_scale))

    def allowed_scores(self, outputs: torch.Tensor) -> torch.Tensor:
        scores, logits = outputs[:, : self.n_actions], outputs[:, self.n_actions :]
        if not self.threshold:
            return scores
        logits = logits[:, : self.n_actions]
        unlikely = logits < logits.amax(1, keepdim=True) + math.log(self.threshold)
        return scores.masked_fill(unlikely, -math.inf)

    def at(self, states: States) -> Floats:
        scores = self.allowed_scores(self.network(self.inputs(states))).cpu().numpy()
        return deterministic_policy(scores.argmax(axis=1), self.n_actions)

    def __call__(self, observations: ArrayLike) -> Floats:
        if isinstance(self.observer, Numbered):
            # Unlike a table, it can act on an observation that no listed state shows.
            return replace(self, observer=self.observer.inner)(observations)
        return super().__call__(observations)


_EXTRAS = ("reward_scale", "threshold")


def reward_scale(rewards: NDArray[np.floating]) -> float:
    return LARGEST_REWARD / (float(np.abs(rewards).max()) or 1)
