"""Action values in a counted log, with the standard errors that say which differences are real."""

from functools import cached_property

import numpy as np
from scipy import sparse

from offshift.datasets.empirical import EmpiricalModel
from offshift.mdp.chain import PolicyChain
from offshift.mdp.model import Floats

# A pair's variance is pulled toward its state's, and that toward the log's, by this many rows.
PRIOR_ROWS = 5
ERROR_DRAWS = 12
# Random draws need not be solved to the last digit.
DRAW_TOLERANCE = 1e-3
# Stands in for gamma = 1, under which a part of a log may hold loops with no way out.
ALMOST_ONE = 0.9999


class LoggedPairs:
    """The state–action pairs that a log shows. Arrays here have one entry for each."""

    def __init__(self, model: EmpiricalModel) -> None:
        mdp = model.mdp
        self.model = model
        self.state, self.action = np.nonzero(model.counts)
        self.rows = model.counts[self.state, self.action]
        self.state_rows = model.counts.sum(axis=1)
        self.behavior = self.rows / self.state_rows[self.state]
        self.outcomes = np.flatnonzero(np.diff(mdp.pair, prepend=-1, append=-1))
        self.moves = sparse.csr_array(
            (mdp.probability, mdp.successor, self.outcomes),
            shape=(len(self.rows), mdp.n_states + 1),
        )

    def expect(self, per_outcome: Floats) -> Floats:
        return np.add.reduceat(self.model.mdp.probability * per_outcome, self.outcomes[:-1])

    def state_sums(self, per_pair: Floats) -> Floats:
        return np.bincount(self.state, per_pair, len(self.state_rows)).astype(np.float64)

    def over_behavior(self, per_pair: Floats) -> Floats:
        """Subtract the average over the logged actions of each pair's state."""
        return per_pair - self.state_sums(self.behavior * per_pair)[self.state]


class ActionValues:
    """Q of one policy at the logged pairs.

    A state with no rows is given the log's average value and a wide error. Giving it 0 would
    make the unknown attractive wherever rewards are negative.
    """

    def __init__(self, pairs: LoggedPairs, policy: Floats, gamma: float) -> None:
        mdp = pairs.model.mdp
        self._pairs = pairs
        self._gamma = ALMOST_ONE if gamma == 1 else gamma
        self._taken = policy[pairs.state, pairs.action]
        self._unknown = pairs.state_rows == 0
        self._chain = PolicyChain(mdp, policy, self._gamma)
        known, reaches_unknown = self._chain.values(), self._chain.accumulate(1.0 * self._unknown)
        share = pairs.state_rows / pairs.state_rows.sum()
        average = share @ known[:-1] / (1 - share @ reaches_unknown[:-1])
        self.values = known + average * reaches_unknown
        targets = mdp.reward + self._gamma * self.values[mdp.successor]
        self.q = pairs.expect(targets)
        errors = targets - np.repeat(self.q, np.diff(pairs.outcomes))
        self._squares = pairs.rows * pairs.expect(errors**2)

    @cached_property
    def spread(self) -> float:
        """Standard deviation of a row's worth over the whole log."""
        rows = self._pairs.rows
        between = rows @ (self.q - np.average(self.q, weights=rows)) ** 2
        return float(np.sqrt((self._squares.sum() + between) / rows.sum()))

    @cached_property
    def variance(self) -> Floats:
        """Sampling variance of each Q, were the next states' values known.

        A few rows that happen to agree must not pass for certainty, so each pair borrows
        from its state. The state's figure includes the differences between its actions.
        """
        pairs = self._pairs
        overall = self._squares.sum() + PRIOR_ROWS * self.spread**2
        overall /= (pairs.rows - 1).sum() + PRIOR_ROWS
        in_state = pairs.state_sums(self._squares + pairs.rows * pairs.over_behavior(self.q) ** 2)
        in_state = (in_state + PRIOR_ROWS * overall) / (pairs.state_rows - 1 + PRIOR_ROWS)
        of_row = (self._squares + PRIOR_ROWS * in_state[pairs.state]) / (
            pairs.rows - 1 + PRIOR_ROWS
        )
        return np.asarray(of_row / pairs.rows)

    def advantage_error(self, rng: np.random.Generator) -> Floats:
        """Standard error of each Q less the behaviour's average Q in the same state.

        Errors in the next states' values are drawn and carried back through the chain, since
        they cancel where two actions lead to the same places, and add up where they do not.
        """
        pairs = self._pairs
        of_average = pairs.state_sums(pairs.behavior**2 * self.variance)[pairs.state]
        variance = (1 - 2 * pairs.behavior) * self.variance + of_average
        per_visit = np.sqrt(pairs.state_sums(self._taken**2 * self.variance))
        per_visit[self._unknown] = self.spread
        for _ in range(ERROR_DRAWS):
            errors = per_visit * rng.choice([-1, 1], len(per_visit))
            ahead = self._chain.accumulate(errors, tolerance=DRAW_TOLERANCE)
            variance += pairs.over_behavior(self._gamma * (pairs.moves @ ahead)) ** 2 / ERROR_DRAWS
        return np.asarray(np.sqrt(np.maximum(variance, 0)))
