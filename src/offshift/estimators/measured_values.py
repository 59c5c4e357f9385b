"""Value a policy on measured states: by fitted Q, by DICE's ratios, and by both together.

Every row is judged by models that were fitted without its episode's fold. The ratios solve DICE's
balance equations in the Q network's own features, as in minimax weight learning (Uehara et al.,
2020), and the combination is the doubly robust estimator of Kallus and Uehara (2022).
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from offshift.estimators.doubly_robust import doubly_robust
from offshift.estimators.estimate import Range, unseen_steps
from offshift.estimators.importance import RowValues
from offshift.estimators.measured_models import MeasuredModels
from offshift.estimators.valuation import Statistic, Valuation
from offshift.learners.fitted_q import QModel
from offshift.learners.kernels import Singles
from offshift.mdp.model import Floats, Indices

# The ridge on the balance equations is this, over the rows.
RIDGE = 0.3
# Rows times squared features that those equations may cost.
BALANCE_WORK = 5e9
CHUNK = 8192
FEWEST_EFFECTIVE_ROWS = 30
# Negative ratios mean that the equations could only be met by extrapolating.
USUAL_NEGATIVE = 0.15
MOST_UNFAMILIAR = 0.2
# The episodes' own weights are preferred, as they need no model, unless this much less precise.
WIDER = 1.1


class MeasuredValues:
    """One policy, or one for each fold, with its Q models."""

    def __init__(
        self,
        shared: MeasuredModels,
        policies: Sequence[Floats],
        models: Sequence[QModel],
        possible: Range,
    ) -> None:
        self._shared, self._log, self._possible = shared, shared.log, possible
        log, rows = shared.log, shared.log.rows
        self.seen = seen = RowValues(*np.zeros((4, len(rows))))
        # How many of the policy's discounted visits each row's state stands for.
        self.visits = log.mass / log.mass.sum()
        self._leaves, own_q = np.zeros((2, len(rows)))
        self._fold_values = []
        for number, (fold, policy, model) in enumerate(
            zip(log.folds, policies, models, strict=True)
        ):
            basis, held = model.basis(log.inputs), fold.held
            q = model.q(basis).clip(*possible)
            acted = shared.acted(number, policy, slice(None))
            values = np.einsum("pa,pa->p", q, acted)
            here, action = log.here[held], rows.action[held]
            ratios = policy[log.here, rows.action] / shared.propensities
            own, keeps = ratios[held], policy[here, -1]
            ratios += policy[log.here, -1]
            as_logged = np.einsum("pa,pa->p", q[here], shared.chances[number][here])
            seen.ratio[held], seen.value[held] = ratios[held], values[here]
            seen.q[held] = (own * q[here, action] + keeps * as_logged) / np.maximum(
                own + keeps, 1e-300
            )
            seen.ahead[held] = values[log.there[held]] * ~rows.terminated[held]
            own_q[held] = q[here, action]
            missing = 1 - policy[here].sum(axis=1)
            self._leaves[held] = (policy[here, :-1] * shared.absent[held]).sum(axis=1) + missing * (
                missing > 1e-6
            )
            self._fold_values.append(float(self._starts[1] @ values[self._starts[0]]))
            if log.discount.any() or log.start_share is not None:
                self.visits[held] *= self._state_ratios(basis, acted, ratios, here)
        self.weights = self.visits * seen.ratio
        self.errors = seen.errors(rows, log.gamma)
        # Where the policy keeps the behaviour, `errors` also hold the luck of its action.
        self.own_errors = self.errors + seen.q - own_q

    @cached_property
    def fqe(self) -> Valuation:
        """Its own error is known only by how far the correction moves it."""
        both = self.combined
        point = Statistic(self._start.centre, both.point.influence)
        return self._valuation(point, both.allowance + abs(both.value - point.centre))

    @cached_property
    def dice(self) -> Valuation:
        log, both = self._log, self.combined
        ending = self.weights * (1 - log.discount)
        total = max(float(ending.sum()), 1e-3)
        value = float(self.weights @ log.rows.reward) / total
        influence = log.units.total(self.weights * log.rows.reward - value * ending) / total
        # Where the policy leaves the log there is no row to weigh, so fitted Q values that share.
        value = float(np.clip(value, *self._possible))
        value += self.unsupported * (self._start.centre - value)
        return self._valuation(
            Statistic(value, influence), both.allowance + abs(both.value - value)
        )

    @cached_property
    def combined(self) -> Valuation:
        log, corrections = self._log, self.weights * self.errors
        correction = float(corrections.sum())
        share = log.mass / log.mass.sum()
        influence = self._start.influence + log.units.total(corrections - share * correction)
        # What the ratios correct and the folds disagree on shows the size of what is left.
        allowance = max(abs(correction) / 3, float(np.std(self._fold_values, ddof=1)) / 2)
        if not log.discount.any():
            allowance = 0.0 if log.rows.behavior_prob is not None else abs(correction) / 2
        return self._valuation(Statistic(self._start.centre + correction, influence), allowance)

    @cached_property
    def by_episode(self) -> Valuation:
        """Needs whole episodes, but no sufficient state."""
        log = self._log
        found = doubly_robust(log.rows, self.seen, log.gamma, self.combined)
        if log.rows.behavior_prob is None and (self.seen.ratio != 1).any():
            found = replace(
                found, allowance=found.allowance + abs(found.value - self._start.centre) / 2
            )
        return replace(found, doubt=found.doubt or self._leaves_the_data)

    def best(self, whole_episodes: bool) -> Valuation:
        """The doubly robust estimate, with whichever weights serve better."""
        if not whole_episodes or not self._log.discount.any() or self.by_episode.doubt:
            return self.combined
        ours, theirs = (each.margin() for each in (self.combined, self.by_episode))
        return self.by_episode if self.combined.doubt or theirs <= WIDER * ours else self.combined

    @cached_property
    def ratios(self) -> dict[str, Any]:
        """The spread of the rows' weights, scaled to average 1, and their effective number."""
        log = self._log
        scaled = self.weights / log.mass
        scaled = scaled / (np.average(np.abs(scaled), weights=log.mass) or 1)
        copies = 1 if log.rows.count is None else log.rows.count
        squares = float((self.weights**2 / copies).sum())
        return {
            "percentiles": dict(
                zip(
                    ("5", "50", "95", "100"),
                    np.percentile(scaled, [5, 50, 95, 100]).tolist(),
                    strict=True,
                )
            ),
            "effective_rows": float(max(self.weights.sum(), 0) ** 2 / squares) if squares else 0.0,
            "negative": float(-self.visits[self.visits < 0].sum() / np.abs(self.visits).sum()),
        }

    @cached_property
    def unsupported(self) -> float:
        of_actions = float(np.maximum(self.visits, 0) @ self._leaves)
        of_states = (self.ratios["negative"] - USUAL_NEGATIVE) / (0.5 - USUAL_NEGATIVE)
        return min(of_actions + max(of_states, 0.0), 1.0)

    @property
    def _leaves_the_data(self) -> str | None:
        if self.unsupported <= MOST_UNFAMILIAR:
            return None
        return f"{self.unsupported:.0%} of its play lies where the log has little like it"

    @cached_property
    def _start(self) -> Statistic:
        log = self._log
        if log.start_share is not None:
            return Statistic(float(np.mean(self._fold_values)), np.zeros(len(log.units)))
        share = log.mass * (log.rows.step == 0)
        share /= share.sum()
        value = float(share @ self.seen.value)
        return Statistic(value, log.units.total(share * (self.seen.value - value)))

    @cached_property
    def _starts(self) -> tuple[Indices, Floats]:
        """The points where play starts, and their chances."""
        log = self._log
        if log.start_share is not None:
            return log.starts, log.start_share
        first = log.rows.step == 0
        return log.here[first], log.mass[first] / log.mass[first].sum()

    def _state_ratios(
        self, basis: Singles, acted: Floats, ratios: Floats, points: Indices
    ) -> Floats:
        """Weigh states so that, in every feature, what flows in equals what flows out.

        The features are Q's times each action's chance, since V's error lies in their span. The
        equations need no rewards, and take rows from all the folds: from Q's rows alone, the
        errors of the two would go together and bias the correction.
        """
        log, chances = self._log, acted.astype(np.float32)
        size = basis.shape[1] * log.n_actions

        def features(at: Indices) -> Singles:
            return (chances[at, :, None] * basis[at, None]).reshape(len(at), size)

        def chunks(length: int) -> list[slice]:
            return [slice(first, first + CHUNK) for first in range(0, length, CHUNK)]

        rows = log.sample(int(BALANCE_WORK / size**2))
        # Outflow is weighted by the action's ratio too, so that its luck cancels the inflow's.
        flow = (log.mass[rows] / log.mass[rows].sum() * ratios[rows]).astype(np.float32)[:, None]
        onward = log.discount[rows, None].astype(np.float32)
        out, back = np.zeros((2, size, size))
        for part in chunks(len(rows)):
            here = features(log.here[rows[part]])
            weighted = (here * flow[part]).T
            out += weighted @ here
            back += weighted @ (features(log.there[rows[part]]) * onward[part])
        starts, shares = self._starts
        entering = sum(shares[part] @ features(starts[part]) for part in chunks(len(starts)))
        sizes, directions = np.linalg.eigh(out)
        kept = sizes > 1e-6 * sizes[-1]
        whiten = directions[:, kept] / np.sqrt(sizes[kept])
        balance = whiten.T @ (out - back) @ whiten
        system = balance @ balance.T + RIDGE / len(rows) * np.eye(len(balance))
        weights = whiten @ np.linalg.solve(system, balance @ (whiten.T @ entering))
        return np.concatenate([features(points[part]) @ weights for part in chunks(len(points))])

    def _valuation(self, point: Statistic, allowance: float) -> Valuation:
        log, (least, most), off = self._log, self._possible, self.unsupported
        steps = log.rows.reward + log.gamma * self.seen.ahead
        seen = unseen_steps((float(steps.min()), float(steps.max())), log.rows.reward, None)
        if not np.ptp(log.rows.reward) and not log.discount.any():
            seen = self._possible
        point = replace(point, centre=float(np.clip(point.centre, least, most)))
        worst = best = point
        if off:
            at_stake = np.maximum(self.visits, 0) * self._leaves
            assumed = (
                np.average(self.seen.value, weights=at_stake) if at_stake.any() else point.centre
            )
            worst, best = (
                replace(point, centre=point.centre + off * (end - assumed)) for end in (least, most)
            )
        effective, doubt = self.ratios["effective_rows"], self._leaves_the_data
        if not doubt and effective < FEWEST_EFFECTIVE_ROWS:
            doubt = f"its value rests on as few as {effective:.0f} of the log's rows"
        # One more row could be as far off as the worst that was seen, with a typical weight.
        typical = float(np.abs(self.weights).sum()) / max(effective, 1)
        relevant = self.errors[self.seen.ratio > 0]
        unseen = typical * -relevant.min(initial=0), typical * relevant.max(initial=0)
        if not log.discount.any():
            unseen = typical * (point.centre - seen[0]), typical * (seen[1] - point.centre)
        return Valuation(
            log.units,
            point,
            worst,
            best,
            unseen,
            off,
            self._possible,
            seen,
            allowance=allowance,
            doubt=doubt,
        )
