"""Closed-form DICE on a user's log, with steps, weights and the variance counted by episode."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from offshift.datasets.step_chain import StepChain, reachable
from offshift.datasets.step_model import StepModel, next_layers, ratio
from offshift.datasets.units import Units
from offshift.errors import InputError
from offshift.estimators.dice import NEGLIGIBLE
from offshift.estimators.estimate import Range, logged_return_limits, unseen_steps
from offshift.estimators.importance import RowValues
from offshift.estimators.valuation import Statistic, Valuation
from offshift.mdp.model import Flags, Floats, Indices, Numbers

_NEVER_ENDS = (
    "gamma = 1 needs episodes that end, but {reason}, so the return is an endless sum. "
    "Say how they end with --ends, --episode-length or --terminal-states, or use a gamma below 1."
)


@dataclass(frozen=True)
class Setting:
    """What all the policies valued on one log share.

    Attributes:
        declared_start: The start distribution, if it does not come from the log.
        rewards: Limits of one reward, if declared.
        returns: Limits of the return from any step on, if declared.
        deterministic: A pair that has been seen has no other outcome.
    """

    model: StepModel
    units: Units
    declared_start: Floats | None
    rewards: Range | None
    returns: Range | None = None
    deterministic: bool = False

    @cached_property
    def first_rows(self) -> tuple[Indices, Floats]:
        """The rows that start an episode, and each one's share of the starts."""
        rows = self.model.outcomes.rows
        first = np.flatnonzero(rows.step == 0)
        weight = rows.mass[first]
        return first, weight / weight.sum()

    @cached_property
    def start(self) -> Floats:
        if self.declared_start is not None:
            return self.declared_start
        first, share = self.first_rows
        state = self.model.outcomes.rows.state[first]
        return np.bincount(state, share, self.model.shape[0]).astype(np.float64)

    @cached_property
    def behavior(self) -> "StepDice":
        keep = np.zeros((1, *self.model.shape))
        keep[:, :, -1] = 1
        return StepDice(self, keep, is_behavior=True)

    @cached_property
    def reward_extremes(self) -> tuple[Floats, Floats]:
        """The lowest and the highest reward behind each entry."""
        outcomes = self.model.outcomes
        lowest, highest = np.full(outcomes.size, np.inf), np.full(outcomes.size, -np.inf)
        np.minimum.at(lowest, outcomes.of_row, outcomes.rows.reward)
        np.maximum.at(highest, outcomes.of_row, outcomes.rows.reward)
        return lowest[outcomes.outcome], highest[outcomes.outcome]

    def reached(self, policy: Floats) -> Flags:
        """Mark the layers and states to which a policy can get within the data."""
        layers = self.model.layers(len(policy))
        taken = with_layers(policy, layers) * self.model.spread("supported", layers)
        return reachable(self.model, taken, self.start > 0)

    def return_limits(self, layers: int) -> Floats:
        """The worst and the best return from each layer on, (2, layers)."""
        if self.returns:
            return np.repeat(np.array(self.returns)[:, None], layers, axis=1)
        outcomes, gamma = self.model.outcomes, self.model.gamma
        return logged_return_limits(
            outcomes.rows, gamma, self.rewards, outcomes.phases.horizon, layers
        )


class StepDice:
    """One policy in one model. Arrays are (layers, states) or (layers, states, actions).

    As in `Dice`, an action that the log never shows is taken to earn what the behaviour earns
    from that state, and 0 in a state with no rows. So is probability that a row lacks.
    """

    def __init__(self, setting: Setting, policy: Floats, *, is_behavior: bool = False) -> None:
        """The policy's last layer holds for all later steps."""
        self.setting, self.model = setting, setting.model
        self._is_behavior = is_behavior
        self.layers = self.model.layers(len(policy))
        self.policy = with_layers(policy, self.layers)
        self.supported = self.model.spread("supported", self.layers)
        self.taken = self.policy * self.supported
        self._reward = self.model.spread("reward", self.layers)
        self._chain = StepChain(self.model, self.taken)
        self.visits = self._chain.visits(setting.start)
        if self.model.gamma == 1:
            self._leave_loops()
        leaves = 1 - np.einsum("lsa->ls", self.taken)
        self._leaves = np.where(leaves > NEGLIGIBLE, leaves, 0.0)
        share = float((self.visits * self._leaves).sum())
        self.unsupported = min(share, 1.0) if share > NEGLIGIBLE else 0.0

    @cached_property
    def values(self) -> Floats:
        return self._values_if_leaving_earns(self._fallback)

    @cached_property
    def q(self) -> Floats:
        backed_up = self._reward + self.model.ahead(self.values)
        return np.where(self.supported, backed_up, self._fallback[:, :, None])

    @cached_property
    def point(self) -> Statistic:
        return self._statistic(self.values)

    def valuation(self) -> Valuation:
        limits = self.setting.return_limits(self.layers)
        worst = best = self.point
        unknown = None
        if self.unsupported:
            worst, best = (self._bound(off_data) for off_data in limits)
            if np.isfinite(limits).all():
                kept = self.visits * self.policy[:, :, -1] * ~self.supported[:, :, -1]
                unknown = (limits[1] - limits[0]) @ kept
        return Valuation(
            units=self.setting.units,
            point=self.point,
            worst=worst,
            best=best,
            unseen=self._unseen(),
            unsupported=self.unsupported,
            possible=(float(limits[0, 0]), float(limits[1, 0])),
            seen=self.step_limits,
            unknown=unknown,
        )

    def row_values(self, propensities: Floats) -> RowValues:
        """The policy and its values at each row. Keeping the behaviour needs no propensity."""
        rows, n_actions = self.model.outcomes.rows, self.model.shape[1]
        state, ahead = rows.state.astype(np.intp), rows.next_state
        if self.layers > 1:
            state += np.minimum(rows.step, self.layers - 1) * np.intp(self.model.shape[0])
            ahead = ahead + np.minimum(rows.step + 1, self.layers - 1) * np.intp(
                self.model.shape[0]
            )
        pair = state * n_actions + rows.action
        weight, q = self.policy.take(pair) / propensities, self.q.take(pair)
        if self.policy[:, :, -1].any():
            keeps = self.policy[:, :, -1].take(state)
            q = ratio(weight * q + keeps * self.q[:, :, -1].take(state), weight + keeps)
            weight += keeps
        return RowValues(
            weight, self.values.take(state), q, self.values.take(ahead) * ~rows.terminated
        )

    @cached_property
    def step_limits(self) -> Range:
        """Limits of reward plus value ahead, for a step that the log has not shown."""
        outcomes, (least, most) = self.model.outcomes, self.setting.reward_extremes
        ahead = self.model.gamma * next_layers(self.values)
        lowest = float((least + np.append(ahead.min(axis=0), 0)[outcomes.successor]).min())
        highest = float((most + np.append(ahead.max(axis=0), 0)[outcomes.successor]).max())
        return unseen_steps((lowest, highest), outcomes.rows.reward, self.setting.rewards)

    @cached_property
    def _fallback(self) -> Floats:
        if self._is_behavior:
            return np.zeros(self.visits.shape)
        return with_layers(self.setting.behavior.values, self.layers)

    def _values_if_leaving_earns(self, off_data: Floats) -> Floats:
        paid = np.einsum("lsa,lsa->ls", self.taken, self._reward)
        return self._chain.accumulate(paid + self._leaves * off_data)

    def _bound(self, off_data: Floats) -> Statistic:
        if not np.isfinite(off_data).all():
            return Statistic(float(off_data[0]), self.point.influence)
        return self._statistic(self._values_if_leaving_earns(off_data[:, None]))

    def _leave_loops(self) -> None:
        """Count as unsupported the unpaid loops out of which the log has not shown a way."""
        outcomes, endless = self.model.outcomes, self._chain.endless
        if not outcomes.rows.terminated.any() and not outcomes.phases.horizon:
            raise InputError(_NEVER_ENDS.format(reason="no episode in the log terminates"))
        if endless.any():
            paid = (self.taken[-1] * self._reward[-1]).any(axis=1)
            if (paid & endless & self.setting.reached(self.taken)[-1]).any():
                reason = "the log shows the policy going on for ever"
                raise InputError(_NEVER_ENDS.format(reason=reason))
            self.taken[-1, endless] = 0

    @cached_property
    def _flows(self) -> Floats:
        return np.reshape(self.visits[:, :, None] * self.taken, (self.layers, -1))

    @cached_property
    def _reward_flow(self) -> Floats:
        """The discounted visits that rest on each cell of rewards."""
        cells = self.model.outcomes.reward
        flow = np.zeros(cells.size)
        for stage, at in self.model.stages(self.layers):
            flow[cells.at(stage.first)] += self._flows[at].sum(axis=0)
        return flow

    def _unseen(self) -> Range:
        """The most that one more row of a cell could move the value down, and up."""
        model, cells = self.model, self.model.outcomes.reward
        worst, best = self._layer_limits()
        moved = np.zeros((2, cells.size))
        for stage, at in model.stages(self.layers):
            flows, q = self._flows[at], self.q[at].reshape(at.stop - at.start, -1)
            if self.setting.deterministic:
                flows = flows * np.tile(
                    np.arange(model.shape[1]) == model.shape[1] - 1, model.shape[0]
                )
            gaps = q - worst[at, None], best[at, None] - q
            moved[:, cells.at(stage.first)] += [np.einsum("lp,lp->p", flows, gap) for gap in gaps]
        down, up = ratio(moved, model.effective_rows).max(axis=1, initial=0)
        return float(down), float(up)

    def _layer_limits(self) -> Floats:
        """`step_limits` for each layer, (2, layers). What lies ahead shrinks as steps run out."""
        limits = np.repeat(np.array(self.step_limits)[:, None], self.layers, axis=1)
        outcomes = self.model.outcomes
        if not outcomes.phases.horizon:
            return limits
        values = np.ma.masked_array(self.values, ~self.supported.any(axis=2))
        ahead = np.array([values.min(axis=1).filled(0), values.max(axis=1).filled(0)])
        ahead = (
            self.model.gamma
            * np.c_[ahead[:, 1:], ahead[:, -1] * (self.layers < outcomes.phases.horizon)]
        )
        if (outcomes.may_go_on & ~outcomes.goes_on).any():
            ahead = np.array([np.minimum(ahead[0], 0), np.maximum(ahead[1], 0)])
        rewards = self.setting.rewards or (outcomes.rows.reward.min(), outcomes.rows.reward.max())
        return np.asarray((ahead + np.array(rewards)[:, None]).clip(*limits))

    def _statistic(self, values: Floats) -> Statistic:
        """The value from the start, with each unit's influence through the three means it is in."""
        setting, model, outcomes = self.setting, self.model, self.model.outcomes
        cell = outcomes.reward.of_entry
        slope = ratio(self._reward_flow, model.reward_weight)[cell]
        offset = -slope * (model.centred_reward + outcomes.centre)[cell]
        ending_flow, following = np.zeros(outcomes.ending.size), next_layers(values)
        for stage, at in model.stages(self.layers):
            if stage.first + 1 == outcomes.phases.horizon:
                continue
            entries, flows = stage.moves.entries, model.gamma * self._flows[at]
            pair, successor = outcomes.pair[entries], outcomes.successor[entries]
            at_stake, moved = np.zeros(flows.shape[1]), np.zeros(len(entries))
            for flow, ahead in zip(flows, following[at], strict=True):
                at_stake += flow * (stage.moves.chance @ ahead)
                moved += flow[pair] * ahead[successor]
            ending_flow += np.bincount(outcomes.ending.at(stage.first), at_stake, len(ending_flow))
            per_weight = ratio(stage.goes_on, model.move_weight[outcomes.move.at(stage.first)])
            offset[entries] += (moved - at_stake[pair]) * per_weight[pair]
        ending = outcomes.ending.of_entry
        surprise = outcomes.may_go_on * (outcomes.goes_on - model.goes_on[ending])
        offset += ratio(ending_flow, model.ending_weight)[ending] * surprise
        # A row is closer to a mean that holds it than a new row would be.
        leverage = (1 + 1 / np.maximum(model.effective_rows - 1, 1))[cell]
        per_row = outcomes.per_row(slope * leverage, offset * leverage)
        centre = float(setting.start @ values[0])
        if setting.declared_start is None:
            first, share = setting.first_rows
            per_row[first] += share * (values[0, outcomes.rows.state[first]] - centre)
        return Statistic(centre, setting.units.total(per_row))


def with_layers(array: Numbers, layers: int) -> Numbers:
    """Cut the layers short, or repeat the last."""
    return array if len(array) == layers else array[np.minimum(np.arange(layers), len(array) - 1)]
