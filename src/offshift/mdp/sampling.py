"""Draw starts, actions and outcomes for many games at once."""

import numpy as np

from offshift.mdp.model import Floats, Indices, TabularMDP

# Few distributions can afford fine slots, which make walks rarer still.
SPARE_SLOTS = 2**15


class CategoricalSampler:
    """Many discrete distributions, sampled in constant time by a guide table (Chen and Asau).

    Each distribution's unit interval is cut into equal slots that point at the first entry they
    overlap, so a draw is a look-up and, rarely, a short walk forward.
    """

    def __init__(self, distribution: Indices, probability: Floats) -> None:
        """Take each entry's distribution, in ascending order from 0, and its probability."""
        entries = np.bincount(distribution)
        last = np.cumsum(entries) - 1
        running = np.cumsum(probability)
        before = np.append(0.0, running[last[:-1]])
        # Dividing by the total makes each distribution's last edge exactly 1.
        self._edge = (running - before[distribution]) / (running[last] - before)[distribution]
        self._slots = max(2 * len(distribution), SPARE_SLOTS) // len(entries)
        passed_from_slot = np.ceil(self._edge * self._slots).astype(np.intp)
        self._guide = np.searchsorted(
            distribution * self._slots + passed_from_slot,
            np.arange(len(entries) * self._slots),
            side="right",
        )

    def draw(self, distribution: Indices, uniform: Floats) -> Indices:
        """Return one entry of each named distribution, given as many numbers in [0, 1)."""
        entry = self._guide.take(
            distribution * self._slots + (uniform * self._slots).astype(np.intp)
        )
        behind = (self._edge.take(entry) <= uniform).nonzero()[0]
        while behind.size:
            entry[behind] += 1
            behind = behind[self._edge.take(entry[behind]) <= uniform[behind]]
        return entry


class Simulator:
    """Plays a model in which every pair has an outcome."""

    def __init__(self, mdp: TabularMDP) -> None:
        """Prepare the tables that draws look up."""
        self.mdp = mdp
        self._outcomes = CategoricalSampler(mdp.pair, mdp.probability)
        self._start_edges = np.cumsum(mdp.start)
        self._start_edges /= self._start_edges[-1]

    def starts(self, uniform: Floats) -> Indices:
        """Turn numbers in [0, 1) into start states."""
        return self._start_edges.searchsorted(uniform, side="right")

    def outcomes(self, pair: Indices, uniform: Floats) -> Indices:
        """Turn numbers in [0, 1) into an outcome of each pair, as places in the model's arrays."""
        return self._outcomes.draw(pair, uniform)
