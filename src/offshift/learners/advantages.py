"""Action values in a counted log, with the standard errors that say which differences are real."""

from functools import cached_property

import numpy as np
from scipy import sparse

from offshift.datasets.step_chain import StepChain
from offshift.datasets.step_model import StepModel, next_layers, ratio
from offshift.mdp.model import Floats

# A pair's variance is pulled toward its state's, and that toward the log's, by this many rows.
PRIOR_ROWS = 5
# Outcomes times steps that the errors further on may cost, and the bounds on those steps.
CARRY_WORK, FEWEST_SWEEPS, MOST_SWEEPS = 3e6, 3, 30


class Evidence:
    """What a model knows of each pair, whatever the policy. Arrays are (layers, states, actions).

    Attributes:
        share: The part of its state's rows that each of the log's actions has; 0 for keeping.
        unknown_value: The log's average value at each layer. Giving 0 to a state with no rows
            would make the unknown attractive wherever rewards are negative.
    """

    def __init__(self, model: StepModel) -> None:
        self.model, layers, outcomes = model, model.layers(), model.outcomes
        self.supported = model.spread("supported", layers) > 0
        self.reward = model.spread("reward", layers)
        _, weight, _, paid, paid_square = model.sums
        variance = ratio(outcomes.reward.total(paid_square), model.reward_weight)
        variance = np.maximum(variance - model.centred_reward**2, 0)
        excess = ratio(paid, weight) - model.centred_reward[outcomes.reward.of_entry]
        rows = outcomes.reward.total(model.sums[0])
        self.rows, self.reward_variance, self.share = np.zeros((3, *self.reward.shape))
        self.paid_moves = []
        averages = np.zeros((layers, 2))
        for stage, at in model.stages(layers):
            cell, moves = outcomes.reward.at(stage.first), stage.moves.chance
            self.rows[at] = (model.effective_rows[cell] * stage.supported).reshape(model.shape)
            self.reward_variance[at] = variance[cell].reshape(model.shape)
            logged = (rows[cell] * stage.supported).reshape(model.shape)
            logged[:, -1] = 0
            self.share[at] = ratio(logged, logged.sum(axis=1, keepdims=True))
            parts = moves.data * excess[stage.moves.entries], moves.indices, moves.indptr
            self.paid_moves.append(sparse.csr_array(parts, shape=moves.shape))
            averages[at] = ratio(
                np.array([stage.reward, stage.goes_on]) @ logged.ravel(), logged.sum()
            )
        self.unknown_value = np.zeros(layers)
        ahead = averages[-1, 0] / (1 - model.gamma * averages[-1, 1])
        for step in reversed(range(layers)):
            self.unknown_value[step] = ahead = averages[step] @ [1, model.gamma * ahead]


class ActionValues:
    """Q of one policy. Arrays are (layers, states, actions), and keeping is the last action."""

    def __init__(self, evidence: Evidence, policy: Floats, luck: Floats | float = 0.0) -> None:
        """`luck`, (layers, states), is the part of the logged gain not to be counted on."""
        self._evidence = evidence
        self._taken = policy * evidence.supported
        self._unknown = 1 - self._taken.sum(axis=2)
        self._chain = StepChain(evidence.model, self._taken)
        paid = np.einsum("lsa,lsa->ls", self._taken, evidence.reward) - luck
        paid += self._unknown * evidence.unknown_value[:, None]
        self.values = self._chain.accumulate(paid, tolerance=1e-10)
        self._ahead = evidence.model.ahead(self.values)
        self.q = evidence.reward + self._ahead

    @cached_property
    def _row_variance(self) -> Floats:
        evidence, model = self._evidence, self._evidence.model
        variance = evidence.reward_variance - self._ahead**2
        variance += model.gamma * model.ahead(self.values**2)
        following = next_layers(self.values)
        for (stage, at), moves in zip(
            model.stages(len(variance)), evidence.paid_moves, strict=True
        ):
            together = (moves @ following[at].T).T * (2 * model.gamma * stage.goes_on)
            variance[at] += together.reshape(-1, *model.shape)
        return np.asarray(np.maximum(variance, 0))

    @cached_property
    def spread(self) -> Floats:
        """Standard deviation of a row's worth over the whole log, (layers, 1)."""
        rows, q = self._evidence.rows[:, :, -1], self.q[:, :, -1]
        share = ratio(rows, rows.sum(axis=1, keepdims=True))
        between = (q - (share * q).sum(axis=1, keepdims=True)) ** 2
        variance = (share * (self._row_variance[:, :, -1] + between)).sum(axis=1, keepdims=True)
        return np.asarray(np.sqrt(variance))

    @cached_property
    def state_variance(self) -> Floats:
        """Variance of a row's worth in each state, differences between its actions included."""
        rows, variance = self._evidence.rows, self._row_variance
        freedom = np.maximum(rows - 1, 0)
        overall = (rows * variance)[:, :, :-1].sum(axis=(1, 2))[
            :, None
        ] + PRIOR_ROWS * self.spread**2
        overall /= freedom[:, :, :-1].sum(axis=(1, 2))[:, None] + PRIOR_ROWS
        squares = rows[:, :, -1] * variance[:, :, -1] + PRIOR_ROWS * overall
        return np.asarray(squares / (freedom[:, :, -1] + PRIOR_ROWS))

    @cached_property
    def variance(self) -> Floats:
        """Sampling variance of each Q, were the next states' values known.

        A few rows that happen to agree must not pass for certainty, so each pair borrows
        from its state.
        """
        rows = np.maximum(self._evidence.rows, 1)
        squares = rows * self._row_variance + PRIOR_ROWS * self.state_variance[:, :, None]
        return np.asarray(squares / (rows - 1 + PRIOR_ROWS) / rows)

    def variance_ahead(self, signs: Floats) -> Floats:
        """What errors in the next states' values add to the variance of each Q less keeping's.

        Errors are drawn, with the given `signs`, (states, draws), and carried back through the
        chain. They cancel where two actions lead to the same places, and add up where they do not.
        """
        model = self._evidence.model
        error = np.einsum("lsa,lsa->ls", self._taken**2, self.variance)
        error = np.sqrt(error + (self._unknown * self.spread) ** 2)
        sweeps = int(np.clip(CARRY_WORK / model.outcomes.size, FEWEST_SWEEPS, MOST_SWEEPS))
        carried = self._chain.carry(error[:, :, None] * signs, sweeps)
        variance = np.zeros(self.q.shape)
        for stage, at in model.stages(len(carried)):
            discount = (model.gamma * stage.goes_on).reshape(model.shape)
            for step in range(at.start, at.stop):
                ahead = stage.moves.chance @ carried[min(step + 1, len(carried) - 1)]
                ahead = ahead.reshape(*model.shape, -1) * discount[:, :, None]
                ahead = ahead - ahead[:, -1:]
                variance[step] = np.einsum("sad,sad->sa", ahead, ahead)
        return np.asarray(variance / signs.shape[1])
