"""A network over a world's states, and the greedy policy that it gives."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from offshift.files import Arrays
from offshift.learners.kernels import Singles
from offshift.learners.losses import highest, widened
from offshift.learners.network import Inputs, Network, network_on, random_network
from offshift.mdp.model import Flags, Floats, Indices
from offshift.mdp.policies import deterministic_policy
from offshift.settings.networks import Training
from offshift.worlds.observers import Binary, Numbered, Observer, States, observer_from
from offshift.worlds.policy import Policy


@dataclass(eq=False, repr=False)
class NetworkPolicy(Policy):
    """Takes the action with the highest score. Ties go to the first.

    Attributes:
        network: Its first `n_actions` outputs are the scores: Q times `reward_scale`, or a cloned
            behaviour's logits.
        reward_scale: What rewards were multiplied by in training.
        gap_widening: As in `widened`, which the scores were trained with.
        threshold: If given, the next `n_actions` outputs are logits, and an action is allowed
            only if they make it at least this share as likely as the likeliest.
    """

    observer: Observer
    n_actions: int
    network: Network
    reward_scale: float = 1.0
    gap_widening: float = 0.0
    threshold: float | None = None

    @classmethod
    def untrained(
        cls,
        observer: Observer,
        n_actions: int,
        settings: Training,
        rng: np.random.Generator,
        extra_outputs: int = 0,
    ) -> "NetworkPolicy":
        sizes: Sequence[int] = (observer.width, *settings.hidden, n_actions + extra_outputs)
        inner = observer.inner if isinstance(observer, Numbered) else observer
        active = inner.ones if isinstance(inner, Binary) else None
        return cls(observer, n_actions, random_network(sizes, rng, settings.device, active))

    @classmethod
    def from_arrays(cls, arrays: Arrays, device: str = "cpu") -> "NetworkPolicy":
        network = network_on(device, arrays["layers"].tolist(), arrays["weights"])
        extras = {name: float(arrays[name]) for name in _EXTRAS if name in arrays}
        n_actions = int(arrays.get("n_actions", network.sizes[-1]))
        return cls(observer_from(arrays), n_actions, network, **extras)

    def to_arrays(self) -> Arrays:
        own = {name: getattr(self, name) for name in ("n_actions", *_EXTRAS)}
        own |= {"layers": self.network.sizes, "weights": self.network.weights}
        present = {name: np.array(value) for name, value in own.items() if value is not None}
        return self.observer.to_arrays() | present

    def q_network(self) -> "NetworkPolicy":
        """A copy with the scores as its only outputs, from which DQN can go on."""
        *below, (weight, bias) = self.network.layers
        layers = [*below, (weight[:, : self.n_actions], bias[: self.n_actions])]
        weights = np.concatenate([part.ravel() for layer in layers for part in layer])
        sizes = (*self.network.sizes[:-1], self.n_actions)
        network = network_on(self.network.device, sizes, weights)
        return replace(self, network=network, threshold=None)

    def inputs(self, states: States) -> Inputs:
        return self.observer.inputs(states)

    def q_values(self, states: States) -> Singles:
        """In the unit of the world's rewards, (states, actions)."""
        outputs = self.network(self.inputs(states))
        scores = outputs[:, : self.n_actions]
        if self.gap_widening:
            scores = scores + self.gap_widening * (self.best_score(outputs) - scores)
        return scores / np.float32(self.reward_scale)

    def best_score(self, outputs: Singles) -> Singles:
        return highest(self.allowed_scores(outputs))

    def widen(self, targets: Singles, outputs: Singles) -> Singles:
        scores = outputs[:, : self.n_actions]
        return widened(targets, scores, self.best_score(outputs), self.gap_widening)

    def allowed_scores(self, outputs: Singles) -> Singles:
        if outputs.shape[1] == self.n_actions:
            return outputs
        scores, logits = outputs[:, : self.n_actions], outputs[:, self.n_actions :]
        if not self.threshold:
            return scores
        logits = logits[:, : self.n_actions]
        unlikely = logits < highest(logits) + math.log(self.threshold)
        return np.where(unlikely, -math.inf, scores)

    def at(self, states: States) -> Floats:
        scores = self.allowed_scores(self.network(self.inputs(states)))
        return deterministic_policy(scores.argmax(axis=1), self.n_actions)

    def best_legal(self, states: States, legal: Flags) -> Indices:
        """The action in each state, if it may take only the `legal` ones, (states, actions)."""
        scores = np.nan_to_num(self.allowed_scores(self.network(self.inputs(states))))
        return np.asarray(np.where(legal, scores, -np.inf).argmax(axis=1))

    def __call__(self, observations: ArrayLike) -> Floats:
        if isinstance(self.observer, Numbered):
            # Unlike a table, it can act on an observation that no listed state shows.
            return replace(self, observer=self.observer.inner)(observations)
        return super().__call__(observations)


_EXTRAS = ("reward_scale", "gap_widening", "threshold")


def reward_scale(rewards: NDArray[np.floating], largest: float = 1) -> float:
    """The factor that gives the largest reward this size, so that no setting depends on a unit."""
    return largest / (float(np.abs(rewards).max()) or 1)
