"""Count a log into a model whose rewards, endings and moves may each depend on the step.

The model has one action more than the log, the last: *keep the behaviour*. Its outcomes are all
the rows of a state, so a policy can leave some states as they are, whatever really chose there.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from math import ceil, log

import numpy as np
from scipy import sparse

from offshift.datasets.phases import Cuts, Phases, phase_of
from offshift.datasets.transitions import Transitions
from offshift.errors import InputError
from offshift.mdp.model import Flags, Floats, Indices, Numbers

MAX_CELLS = 100_000_000
# Steps that are discounted below this are not told apart.
NEGLIGIBLE_DISCOUNT = 1e-7


class Outcomes:
    """A log's rows, merged where they share pair, phase and next state.

    Each merged outcome makes two entries: one under its action, and one under keeping.

    Attributes:
        of_row: Each row's outcome.
        outcome: Each entry's outcome. Entries are in the order of their pairs.
    """

    def __init__(
        self, rows: Transitions, shape: tuple[int, int], phases: Phases, balance: Numbers | None
    ) -> None:
        """`balance`, (2, rows), undoes unequal propensities: for acting, and for keeping."""
        self.rows, self.phases, self.balance = rows, phases, balance
        n_states, n_actions = shape
        self.shape = n_states, n_actions + 1
        firsts = np.array([0, *phases.cuts])
        key = rows.state.astype(np.intp) * self.shape[1] + rows.action
        key = key * len(firsts) + (phase_of(phases.cuts, rows.step) if phases.cuts else 0)
        key = key * (n_states + 1) + np.where(rows.terminated, n_states, rows.next_state)
        keys, of_row = np.unique(key, return_inverse=True)
        self.of_row, self.size = of_row.astype(np.int32), len(keys)
        keys, successor = np.divmod(keys, n_states + 1)
        pair, phase = np.divmod(keys, len(firsts))
        pair = np.append(pair, pair - pair % self.shape[1] + n_actions)
        order = np.argsort(pair, kind="stable")
        self.pair, self.keeps = pair[order], order >= self.size
        self.outcome = (order % self.size).astype(np.int32)
        self.successor = successor.astype(np.int32)[self.outcome]
        self.goes_on = self.successor < n_states
        step = firsts.astype(np.int32)[phase][self.outcome]
        # The horizon ends these rows, so they say nothing of other endings.
        self.may_go_on = step != (phases.horizon or 0) - 1
        self.reward = Grouping(self, step, phases.reward)
        self.ending = Grouping(self, step, phases.ending, by_clock=phases.ends_by_clock)
        self.move = Grouping(self, step, phases.move)
        self.centre = float(rows.reward.mean())

    @cached_property
    def row_weights(self) -> Numbers | None:
        rows = self.rows
        return None if rows.count is None and rows.weight is None else rows.mass

    @cached_property
    def totals(self) -> Floats:
        return self.sums(slice(None), None)

    def sums(self, part: Indices | slice, share: Floats | None) -> Floats:
        """Sum 1, w, w², w·r and w·r² over a share of some rows, (5, entries); r is centred."""
        rows, outcome = self.rows, self.of_row[part].astype(np.intp)
        count = share if rows.count is None else rows.count[part] * (1 if share is None else share)
        reward = rows.reward[part] - self.centre
        number = np.bincount(outcome, count, self.size).astype(np.float64)

        def under(weight: Numbers | None) -> Numbers:
            if weight is None:
                mass = 1.0 if count is None else count
                weights: list[Numbers] = [number, number]
            else:
                mass = weight if count is None else weight * count
                weights = [np.bincount(outcome, w, self.size) for w in (mass, mass * weight)]
            paid = [np.bincount(outcome, mass * r, self.size) for r in (reward, reward**2)]
            return np.array([number, *weights, *paid]).take(self.outcome, axis=1)

        weight = None if rows.weight is None else rows.weight[part]
        if self.balance is None:
            return under(weight)
        acting, keeping = self.balance[:, part] * (1 if weight is None else weight)
        return np.where(self.keeps, under(keeping), under(acting))

    def per_row(self, slope: Floats, offset: Floats) -> Floats:
        """Give each row its weight times `slope · reward + offset`, summed over its two entries."""

        def of(entries: Flags | slice) -> Floats:
            outcome = self.outcome[entries]
            slopes, offsets = (np.bincount(outcome, x[entries], self.size) for x in (slope, offset))
            return np.asarray(slopes[self.of_row] * self.rows.reward + offsets[self.of_row])

        if self.balance is None:
            total = of(slice(None))
        else:
            total = self.balance[0] * of(~self.keeps) + self.balance[1] * of(self.keeps)
        return total if self.row_weights is None else total * self.row_weights


class Grouping:
    """Which entries are averaged together. Each such group is a cell."""

    def __init__(
        self, outcomes: Outcomes, step: Numbers, cuts: Cuts, *, by_clock: bool = False
    ) -> None:
        n_states, n_actions = outcomes.shape
        # What keeping earns also changes wherever the behaviour does.
        self._cuts = cuts, tuple(sorted({*cuts, *outcomes.phases.action}))
        self._keeps = np.tile(np.arange(n_actions) == n_actions - 1, n_states)
        self._place = self._keeps.astype(np.intp) if by_clock else np.arange(n_states * n_actions)
        self._width = int(self._place.max()) + 1
        self.size = self._width * (len(self._cuts[1]) + 1)
        if self.size > MAX_CELLS:
            raise _too_large(len(self._cuts[1]) + 1, outcomes.shape)
        self.of_entry = self._place[outcomes.pair] if by_clock else outcomes.pair
        if self._cuts[1]:
            acting, keeping = (phase_of(own, step) for own in self._cuts)
            self.of_entry = self.of_entry + self._width * np.where(outcomes.keeps, keeping, acting)

    def phases(self, step: int) -> tuple[int, int]:
        acting, keeping = (sum(cut <= step for cut in own) for own in self._cuts)
        return acting, keeping

    def at(self, step: int) -> Numbers:
        """Each pair's cell at a step."""
        acting, keeping = self.phases(step)
        return np.asarray(self._place + self._width * np.where(self._keeps, keeping, acting))

    def total(self, per_entry: Floats) -> Floats:
        return np.bincount(self.of_entry, per_entry, self.size).astype(np.float64, copy=False)


@dataclass(frozen=True)
class Moves:
    """Where each pair leads if play goes on, and the entries behind it."""

    chance: sparse.csr_array
    entries: Indices


@dataclass(frozen=True)
class Stage:
    """The model over a run of steps that are alike. Arrays have one entry for each pair.

    Attributes:
        first: The first of the steps.
        reward: Mean reward.
        goes_on: The chance that play goes on.
        supported: The log shows all that is needed.
    """

    first: int
    reward: Floats
    goes_on: Floats
    moves: Moves
    supported: Flags


class StepModel:
    """The maximum-likelihood model. Its last layer of steps goes on for ever."""

    def __init__(self, outcomes: Outcomes, gamma: float, sums: Numbers | None = None) -> None:
        """Count all the rows, or those behind `sums`."""
        self.outcomes, self.gamma, self.shape = outcomes, gamma, outcomes.shape
        self.sums = outcomes.totals if sums is None else sums
        _, weight, square, paid, _ = self.sums
        self.reward_weight = outcomes.reward.total(weight)
        self.ending_weight = outcomes.ending.total(weight * outcomes.may_go_on)
        self.move_weight = outcomes.move.total(weight * outcomes.goes_on)
        self.effective_rows = ratio(self.reward_weight**2, outcomes.reward.total(square))
        self.centred_reward = ratio(outcomes.reward.total(paid), self.reward_weight)
        self.goes_on = ratio(outcomes.ending.total(weight * outcomes.goes_on), self.ending_weight)
        self._moves: dict[tuple[int, int], Moves] = {}
        self._stages = [self._stage(first) for first in (0, *outcomes.phases.cuts)]

    def layers(self, of_policy: int = 1) -> int:
        """How many steps have to be told apart, under a policy that tells some apart itself."""
        layers = max(self._stages[-1].first + 1, of_policy)
        if self.gamma < 1:
            layers = min(layers, ceil(log(NEGLIGIBLE_DISCOUNT) / log(self.gamma or 1e-9)))
        layers = min(layers, self.outcomes.phases.horizon or layers)
        if layers * self.shape[0] * self.shape[1] > MAX_CELLS:
            raise _too_large(layers, self.shape)
        return layers

    def stages(self, layers: int) -> list[tuple[Stage, slice]]:
        """Each stage with its layers."""
        stages = [stage for stage in self._stages if stage.first < layers]
        ends = pairwise([*(stage.first for stage in stages), layers])
        return [(stage, slice(*end)) for stage, end in zip(stages, ends, strict=True)]

    def spread(self, name: str, layers: int) -> Numbers:
        """One of the stages' arrays at every layer, (layers, states, actions)."""
        parts = [(getattr(stage, name), at.stop - at.start) for stage, at in self.stages(layers)]
        stacked = np.repeat([part for part, _ in parts], [n for _, n in parts], axis=0)
        return stacked.reshape(layers, *self.shape)

    def ahead(self, values: Floats) -> Floats:
        """Discounted expectation of the next step's values, (layers, states), for each pair."""
        following = next_layers(values)
        result = np.empty((len(values), self.shape[0] * self.shape[1]))
        for stage, at in self.stages(len(values)):
            result[at] = (stage.moves.chance @ following[at].T).T * (self.gamma * stage.goes_on)
        return result.reshape(-1, *self.shape)

    def _stage(self, step: int) -> Stage:
        outcomes = self.outcomes
        of_reward, of_ending = outcomes.reward.at(step), outcomes.ending.at(step)
        supported = self.reward_weight[of_reward] > 0
        goes_on = np.zeros(len(supported))
        if step + 1 != outcomes.phases.horizon:
            goes_on = self.goes_on[of_ending]
            supported &= self.ending_weight[of_ending] > 0
            supported &= (goes_on == 0) | (self.move_weight[outcomes.move.at(step)] > 0)
        reward = (self.centred_reward[of_reward] + outcomes.centre) * supported
        # Centring must not turn a reward of nothing into rounding.
        reward[np.abs(reward) < 1e-12 * abs(outcomes.centre)] = 0
        return Stage(step, reward, goes_on * supported, self._moves_at(step), supported)

    def _moves_at(self, step: int) -> Moves:
        outcomes, weight = self.outcomes, self.sums[1]
        key = outcomes.move.phases(step)
        if key not in self._moves:
            cell, of_pair = outcomes.move.of_entry, outcomes.move.at(step)
            entries = np.flatnonzero(
                outcomes.goes_on & (weight > 0) & (cell == of_pair[outcomes.pair])
            )
            starts = np.append(0, np.bincount(outcomes.pair[entries], None, len(of_pair)).cumsum())
            chance = weight[entries] / self.move_weight[cell[entries]]
            parts = chance, outcomes.successor[entries], starts.astype(np.int32)
            shape = len(of_pair), self.shape[0]
            self._moves[key] = Moves(sparse.csr_array(parts, shape=shape), entries)
        return self._moves[key]


def next_layers(values: Floats) -> Floats:
    return np.concatenate([values[1:], values[-1:]])


def ratio(top: Numbers, bottom: Numbers) -> Numbers:
    """Divide, giving 0 where there is nothing to divide by."""
    return np.asarray(top / np.where(bottom > 0, bottom, np.inf))


def _too_large(steps: int, shape: tuple[int, int]) -> InputError:
    return InputError(
        f"The log depends on the step, and {steps:,} steps of {shape[0]:,} states and "
        f"{shape[1] - 1:,} actions are over the limit of {MAX_CELLS:,} in all. Merge similar "
        "states, or describe them with --features."
    )
