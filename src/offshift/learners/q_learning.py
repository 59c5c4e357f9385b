"""Tabular Q-learning (Watkins and Dayan, 1992), with many runs advancing together."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass
from math import exp
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from offshift.mdp.exact import policy_values
from offshift.mdp.model import Flags, Floats, Indices, TabularMDP
from offshift.mdp.sampling import Simulator
from offshift.progress import with_progress
from offshift.settings.warm_start import QLearning

# Random numbers are drawn for this many steps at once.
DRAWN_STEPS = 50
# The Q values of the runs that advance together: under 1 GB, with the copies that scoring makes.
BLOCK_ENTRIES = 20_000_000


@dataclass(frozen=True)
class Curves:
    """How each run went.

    Attributes:
        value: Exact value of the greedy policy, before learning and at each checkpoint,
            (groups, runs, checkpoints + 1).
        reward: Average reward per step up to each checkpoint, (groups, runs, checkpoints).
    """

    value: Floats
    reward: Floats


def q_learning(
    mdp: TabularMDP,
    tables: Sequence[Floats],
    learning_rates: Floats,
    epsilons: Floats,
    settings: QLearning,
    rng: np.random.Generator,
    runs: int | None = None,
) -> Curves:
    """Learn online, ε-greedily, from each starting table.

    Run i of every group draws the same random numbers. Groups are thus compared on equal luck,
    and a group's result does not depend on which others run beside it, or on the blocks.

    Args:
        mdp: An episodic model in which every pair has an outcome.
        tables: Each group's starting Q tables, (tables, states, actions).
        learning_rates: One for each group.
        epsilons: One for each group. With `epsilon_decay`, the floor that ε falls to from 1.
        settings: What the groups share.
        rng: Source of all chance.
        runs: Of each group, spread evenly over its tables. By default, one for each.
    """
    runs = runs or len(tables[0])
    agents, per_block = len(tables) * runs, max(BLOCK_ENTRIES // tables[0][0].size, 1)
    blocks = []
    for block in np.array_split(np.arange(agents), -(-agents // per_block)):
        group, run = np.divmod(block, runs)
        starts = [tables[g][r * len(tables[g]) // runs] for g, r in zip(group, run, strict=True)]
        rates = learning_rates[group], epsilons[group]
        luck = _Luck(deepcopy(rng), runs, run)
        blocks.append(_curves(mdp, _Agents(mdp, starts, *rates, settings, luck), settings))
    joined = (np.concatenate(parts) for parts in zip(*blocks, strict=True))
    return Curves(*(curve.reshape(len(tables), runs, -1) for curve in joined))


def _curves(mdp: TabularMDP, agents: "_Agents", settings: QLearning) -> tuple[Floats, Floats]:
    greedy = agents.greedy_actions()
    values, rewards = [_greedy_values(mdp, greedy, settings.gamma)], []
    for _ in with_progress(range(settings.checkpoints), "Q-learning"):
        agents.advance(settings.steps // settings.checkpoints)
        previous, greedy = greedy, agents.greedy_actions()
        changed = (greedy != previous).any(axis=(1, 2))
        values.append(values[-1].copy())
        if changed.any():
            values[-1][changed] = _greedy_values(mdp, greedy[changed], settings.gamma)
        rewards.append(agents.earned / agents.steps)
    return np.stack(values, -1), np.stack(rewards, -1)


def regret(value: Floats, optimum: float) -> Floats:
    """The mean gap, over a run, between the optimal value and the greedy policy's."""
    gap = np.maximum(optimum - value, 0)
    return np.asarray(np.trapezoid(gap, axis=-1) / (value.shape[-1] - 1))


def _greedy_values(mdp: TabularMDP, greedy: Flags, gamma: float) -> Floats:
    return policy_values(mdp, greedy / greedy.sum(axis=-1, keepdims=True), gamma)


class _Luck(NamedTuple):
    """Numbers are drawn for all `runs`, and each agent takes those of its `run`."""

    rng: np.random.Generator
    runs: int
    run: Indices


class _Agents:
    """Q is stored as (actions, agents × states): NumPy reduces fastest over the first axis."""

    def __init__(
        self,
        mdp: TabularMDP,
        tables: Sequence[Floats],
        learning_rate: Floats,
        epsilon: Floats,
        settings: QLearning,
        luck: _Luck,
    ) -> None:
        self._mdp, self._settings, self._luck = mdp, settings, luck
        self._simulator = Simulator(mdp)
        self._q = np.array(np.concatenate(tables).T, dtype=np.float64, order="C")
        self._learning_rate, self._floor = learning_rate, epsilon
        self._epsilon = np.ones_like(epsilon) if settings.epsilon_decay else epsilon
        self._state = self._simulator.starts(luck.rng.random(luck.runs))[luck.run]
        self._deadline = np.full(len(epsilon), settings.episode_steps)
        self._action_bits = mdp.n_actions.bit_length()
        self.earned = np.zeros(len(epsilon))
        self.steps = 0

    def greedy_actions(self) -> Flags:
        """The actions among which each agent would choose, (agents, states, actions)."""
        best = self._q == self._q.max(axis=0)
        if self._settings.ties == "first":
            best &= best.cumsum(axis=0) == 1
        return np.asarray(best.T.reshape(-1, *self._mdp.shape))

    def advance(self, steps: int) -> None:
        mdp, settings, q, state = self._mdp, self._settings, self._q, self._state
        flat, onward = q.ravel(), settings.gamma * ~mdp.terminated
        own_rows = np.arange(len(state)) * mdp.n_states
        action_mask = (1 << self._action_bits) - 1
        for for_exploring, for_outcome, random_action, new_start, priority in self._chance(steps):
            self.steps += 1
            row = own_rows + state
            here = q.take(row, axis=1)
            greedy = ((here == here.max(axis=0)) * priority).max(axis=0) & action_mask
            action = np.where(for_exploring < self._epsilon, random_action, greedy)
            outcome = self._simulator.outcomes(state * mdp.n_actions + action, for_outcome)
            reward, state = mdp.reward.take(outcome), mdp.next_state.take(outcome)

            # An episode that runs out of time still bootstraps: only a real ending does not.
            target = reward + onward.take(outcome) * q.take(own_rows + state, axis=1).max(axis=0)
            entry = action * q.shape[1] + row
            old = flat.take(entry)
            flat[entry] = old + self._learning_rate * (target - old)
            self.earned += reward

            over = (mdp.terminated.take(outcome) | (self._deadline == self.steps)).nonzero()[0]
            state[over] = new_start[over]
            self._deadline[over] = self.steps + settings.episode_steps
            if settings.epsilon_decay:
                floor = self._floor[over]
                self._epsilon[over] = floor + (1 - floor) * exp(
                    -settings.epsilon_decay * self.steps
                )
        self._state = state

    def _chance(self, steps: int) -> Iterator[tuple[NDArray[Any], ...]]:
        """Each step's random numbers, for every agent.

        An action's priority settles ties, and carries the action's number in its lowest bits.
        """
        (rng, runs, run), n_actions = self._luck, self._mdp.n_actions
        actions = np.arange(n_actions, dtype=np.int32)[:, None]
        for done in range(0, steps, DRAWN_STEPS):
            shape = min(DRAWN_STEPS, steps - done), runs
            rank = rng.integers(
                1, 2 ** (31 - self._action_bits), (shape[0], n_actions, runs), np.int32
            )
            if self._settings.ties == "first":
                rank[:] = n_actions - actions
            draws = (
                rng.random(shape),
                rng.random(shape),
                rng.integers(n_actions, size=shape),
                self._simulator.starts(rng.random(shape)),
                rank << self._action_bits | actions,
            )
            yield from zip(*(draw.take(run, axis=-1) for draw in draws), strict=True)
