"""DICE in closed form.

For tables, the saddle point of every DICE Lagrangian (Yang et al., 2020) has
ζ = d^π / d^D with d^π the occupancy in the empirical model. The estimate is therefore the
exact solver applied to that model, and equals FQE and the model-based estimate.
"""

from functools import cached_property

import numpy as np

from offshift.datasets.empirical import EmpiricalModel
from offshift.errors import InputError
from offshift.estimators.estimate import (
    Estimate,
    Range,
    checked_estimate,
    margin,
    moments,
    return_limits,
    reward_limits,
)
from offshift.mdp.chain import NEVER_ENDS, PolicyChain, endless_states, reachable_states
from offshift.mdp.model import Floats

# Solver error, not a path out of the data.
NEGLIGIBLE = 1e-13


class Dice:
    """One policy evaluated in one empirical model; each part is solved when first asked for.

    Where the policy takes an action that the log never shows, it is taken to earn what the
    logged behaviour earns from that state, and 0 in a state with no rows. Probability missing
    from a row of the policy counts as such an action.

    Attributes:
        supported: The policy's probabilities for logged pairs, and 0 for the others.
        leaves: The rest of each state's probability, (states,).
    """

    def __init__(self, model: EmpiricalModel, policy: Floats, gamma: float) -> None:
        """Split the policy, (states, actions), into the part that the log supports and the rest."""
        self.model = model
        self.policy = policy
        self.gamma = gamma
        self.supported = np.where(model.counts > 0, policy, 0.0)
        if gamma == 1:
            self.supported = _without_loops(model, self.supported)
        leaves = 1 - self.supported.sum(axis=1)
        self.leaves = np.where(leaves > NEGLIGIBLE, leaves, 0.0)
        self._chain = PolicyChain(model.mdp, self.supported, gamma)

    @cached_property
    def visits(self) -> Floats:
        """Discounted visits to each node until play leaves the data, (states + 1,)."""
        return self._chain.visits()

    @cached_property
    def unsupported(self) -> float:
        """Discounted probability of reaching a pair that the log never shows."""
        share = float(self.visits[:-1] @ self.leaves)
        return min(share, 1.0) if share > NEGLIGIBLE else 0.0

    @property
    def fallback(self) -> Floats:
        """What leaving the data is taken to earn from each state, (states,)."""
        return self.model.behavior_values(self.gamma)

    @cached_property
    def values(self) -> Floats:
        """The policy's value at each node, (states + 1,)."""
        return self._supported_values + self._chain.accumulate(self.leaves * self.fallback)

    @property
    def value(self) -> float:
        """The policy's value from the start, with no interval."""
        return float(self.model.mdp.start @ self._reached_values[:-1])

    @cached_property
    def q_table(self) -> Floats:
        """Q^π for every action, backed up through the log, (states, actions)."""
        backed_up = self.model.mdp.backup(self.values, self.gamma)
        return np.where(self.model.counts > 0, backed_up, self.fallback[:, None])

    @cached_property
    def zeta(self) -> Floats:
        """The correction ratio d^π / d^D, (states, actions); 0 for pairs that were never logged."""
        return np.asarray((1 - self.gamma) * self.model.counts.sum() * self.row_weights)

    @cached_property
    def row_weights(self) -> Floats:
        """The weight of one logged row of each pair in the estimate, (states, actions)."""
        occupancy = self.visits[:-1, None] * self.supported
        return np.asarray(occupancy / np.maximum(self.model.counts, 1))

    def estimate(
        self, *, reward_range: Range | None = None, return_range: Range | None = None
    ) -> Estimate:
        """The value with its 95% interval.

        Args:
            reward_range: Limits of one reward. By default, the rewards seen and 0.
            return_range: Limits of the return from any step on, if more is known than
                the reward range implies.
        """
        mdp = self.model.mdp
        rewards = reward_limits(mdp, reward_range)
        possible = return_range or return_limits(mdp, self.gamma, rewards)
        steps = worst_step, best_step = self.step_limits(rewards)
        interval = (
            self._bound(-1, possible[0], worst_step),
            self._bound(+1, possible[1], best_step),
        )
        return checked_estimate(self.value, interval, self.unsupported, possible, steps)

    def step_limits(self, rewards: Range) -> Range:
        """Limits of reward plus value ahead, for a step that the log has not shown.

        It may be as bad or as good as any step that was shown, and more so by as much as a
        declared reward range exceeds the rewards seen.
        """
        mdp = self.model.mdp
        steps = mdp.reward + self.gamma * self._reached_values[mdp.successor]
        lowest, highest = reward_limits(mdp)
        return (
            min(float(steps.min()), lowest) + min(rewards[0] - lowest, 0.0),
            max(float(steps.max()), highest) + max(rewards[1] - highest, 0.0),
        )

    def _bound(self, side: int, off_data: float, extreme_step: float) -> float:
        """One end of the interval, if leaving the data earns `off_data`."""
        mdp, n_starts = self.model.mdp, self.model.n_starts
        values = self._reached_values
        q = mdp.backup(values, self.gamma)
        largest_influence = float(np.max(self.row_weights * side * (extreme_step - q)))
        if self.unsupported:
            if np.isinf(off_data):
                return off_data
            values = self._supported_values + off_data * self._leaving_chance
            q = mdp.backup(values, self.gamma)
        centre = float(mdp.start @ values[:-1])

        errors = mdp.reward + self.gamma * values[mdp.successor] - q.ravel()[mdp.pair]
        variance, third = moments(
            errors * self.row_weights.ravel()[mdp.pair],
            mdp.probability * self.model.counts.ravel()[mdp.pair],
        )
        if n_starts is not None:
            # Every restart draws from the start distribution again.
            draws = 1 + self.visits[-1] * mdp.restarts
            of_starts = moments(draws * (values[:-1] - centre) / n_starts, mdp.start * n_starts)
            variance, third = variance + of_starts[0], third + of_starts[1]
        return centre + side * margin(variance, side * third, largest_influence)

    @property
    def _reached_values(self) -> Floats:
        """Equal to `values` wherever play goes, and two solves cheaper if it stays in the data."""
        return self.values if self.unsupported else self._supported_values

    @cached_property
    def _supported_values(self) -> Floats:
        return self._chain.values()

    @cached_property
    def _leaving_chance(self) -> Floats:
        return self._chain.accumulate(self.leaves)


def _without_loops(model: EmpiricalModel, policy: Floats) -> Floats:
    """Count as unsupported the unpaid loops out of which the log has not yet shown a way."""
    mdp = model.mdp
    if not mdp.terminated.any():
        raise InputError(NEVER_ENDS.format(reason="no episode in the log terminates"))
    endless = endless_states(mdp, policy)
    if not endless.any():
        return policy
    paid = (policy * mdp.expect(np.abs(mdp.reward))).any(axis=1)
    if (endless & paid & reachable_states(mdp, policy)).any():
        raise InputError(NEVER_ENDS.format(reason="the log shows the policy going on for ever"))
    return np.where(endless[:, None], 0.0, policy)
