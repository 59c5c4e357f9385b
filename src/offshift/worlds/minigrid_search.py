"""List a MiniGrid task by searching it, and test the model against real play."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium.wrappers import OrderEnforcing, PassiveEnvChecker, TimeLimit
from scipy.special import chdtrc

from offshift.mdp.exact import optimal_policy
from offshift.mdp.model import Floats, TabularMDP
from offshift.worlds.minigrid_snapshots import Clock, Layout, NotListable, luck
from offshift.worlds.minigrid_symbols import (
    Positions,
    full_symbols,
    listed_vocabulary,
    view_symbols,
)
from offshift.worlds.observers import Binary, Numbered
from offshift.worlds.real_envs import Env, make_real
from offshift.worlds.table_world import TableWorld
from offshift.worlds.world import Source

MOST_STARTS, MOST_STATES = 1000, 50_000
# Resets are counted until there are this many, and this many for each start.
RESETS, RESETS_PER_START = 5000, 30
TEST_STEPS = 4000
# MiniGrid's reward is 1 - LATENESS * steps / max_steps.
LATENESS = 0.9

Symbols = tuple[int, ...]
# The reward at time 0, whether it falls with time, and the next state, or None at an ending.
Move = tuple[float, bool, Symbols | None]


def list_minigrid(source: Source, gamma: float, max_steps: int) -> TableWorld:
    """The task as a table that pays 1 for success, or `NotListable` with the reason."""
    env: Any = make_real(source)
    task = env.unwrapped
    while env is not task:
        if type(env) not in (OrderEnforcing, PassiveEnvChecker, TimeLimit):
            raise NotListable(f"the wrapper {type(env).__name__} may change its rules")
        env = env.env
    search = _Search(task, view=source.observation == "view")
    counts = search.run()
    numbers = {state: number for number, state in enumerate(search.moves)}
    moves = [move for state_moves in search.moves.values() for move in state_moves]
    start = np.zeros(len(numbers))
    start[[numbers[state] for state in counts]] = _start_weights(np.array(list(counts.values())))
    n_actions = int(task.action_space.n)
    pair = np.arange(len(moves))
    following = np.array([-1 if state is None else numbers[state] for *_, state in moves])
    mdp = TabularMDP(
        n_actions=n_actions,
        start=start,
        pair=pair,
        probability=np.ones(len(moves)),
        reward=np.array([move[0] for move in moves]),
        next_state=np.where(following < 0, pair // n_actions, following),
        terminated=following < 0,
    )
    late_cost = mdp.reward * [move[1] for move in moves] * LATENESS / task.max_steps
    rows = np.array([search.shown[state] for state in numbers])
    vocabulary = listed_vocabulary(rows)
    positions = Positions(vocabulary)
    observer = Numbered(positions(rows), Binary(len(vocabulary), positions.ones))
    world = TableWorld(source, gamma, max_steps, mdp, observer, late_cost, vocabulary)
    _test_against_play(world, make_real(source, max_steps, vocabulary), numbers)
    return world


class _Search:
    """Tries every action in every state that a start leads to.

    Starts that differ in what the grid does not show are searched apart, and must agree
    wherever they meet.
    """

    def __init__(self, task: Any, *, view: bool) -> None:
        self._task, self._view = task, view
        # Drawing the agent's view is most of a step's work.
        self._draw_view, task.gen_obs = task.gen_obs, dict
        self.moves: dict[Symbols, list[Move]] = {}
        self.shown: dict[Symbols, Symbols] = {}
        self._visited: dict[Hashable, set[Hashable]] = {}
        self._expanded = 0

    def run(self) -> Counter[Symbols]:
        """Return how often each start was met. They are counted first, to refuse a large task."""
        counts = Counter[Symbols]()
        seeds: dict[Hashable, int] = {}
        seed = 0
        while seed < max(RESETS, RESETS_PER_START * len(counts)):
            self._task.reset(seed=seed)
            state, layout = tuple(full_symbols(self._task)), Layout(self._task)
            counts[state] += 1
            seeds.setdefault((state, layout.hidden, layout.unseen()), seed)
            if len(seeds) > MOST_STARTS:
                raise NotListable(f"it has more than {MOST_STARTS:,} starts")
            seed += 1
        for seed in seeds.values():
            self._task.reset(seed=seed)
            self._explore(Layout(self._task))
        return counts

    def _explore(self, layout: Layout) -> None:
        task, before = self._task, luck(self._task)
        visited = self._visited.setdefault(layout.hidden, set())
        pending = []

        def note() -> Symbols:
            state = tuple(full_symbols(task))
            if (key := (state, layout.unseen())) not in visited:
                visited.add(key)
                pending.append((state, layout.save()))
                shown = tuple(view_symbols(task, self._draw_view())) if self._view else state
                self.shown[state] = shown
            return state

        note()
        while pending:
            state, snapshot = pending.pop()
            moves: list[Move] = []
            for action in range(task.action_space.n):
                layout.restore(snapshot)
                task.step_count = clock = Clock(task.max_steps)
                _, reward, terminated, truncated, _ = task.step(action)
                if truncated:
                    raise NotListable("it cuts episodes off by a rule of its own")
                if not terminated:
                    layout.check_nothing_hidden_changed()
                moves.append((float(reward), clock.was_read, None if terminated else note()))
            if self.moves.setdefault(state, moves) != moves:
                raise NotListable("its rules depend on something that the grid does not show")
            self._expanded += 1
            if self._expanded > MOST_STATES:
                raise NotListable(f"it has more than {MOST_STATES:,} states")
            if (self._expanded % 100 == 1 or not pending) and luck(task) != before:
                raise NotListable("it moves at random")


def _start_weights(counts: Any) -> Floats:
    """Equal weights, unless a chi-squared test at the 0.1% level finds the counts unequal."""
    surplus = ((counts - counts.mean()) ** 2).sum() / counts.mean()
    equal = len(counts) == 1 or chdtrc(len(counts) - 1, surplus) > 1e-3
    return np.full(len(counts), 1 / len(counts)) if equal else np.asarray(counts / counts.sum())


def _test_against_play(world: TableWorld, env: Env, numbers: dict[Symbols, int]) -> None:
    """Play new episodes, from optimal to random, and expect every step to be the model's."""
    mdp, rng = world.mdp, np.random.default_rng(0)
    assert world.late_cost is not None
    best = optimal_policy(replace(mdp, reward=np.abs(mdp.reward)), 0.9).argmax(axis=1)
    played = 0
    while played < TEST_STEPS:
        env.reset(seed=int(rng.integers(2**31, 2**32)))
        state = numbers.get(tuple(full_symbols(env.unwrapped)))
        if state is None or not mdp.start[state]:
            raise NotListable("it has starts too rare to list")
        epsilon = rng.choice([0, 0.5, 1], p=[0.6, 0.3, 0.1])
        for step in range(1, world.max_steps + 1):
            action = rng.integers(mdp.n_actions) if rng.random() < epsilon else best[state]
            shown, reward, terminated, truncated, _ = env.step(action)
            pair = state * mdp.n_actions + action
            state = mdp.next_state[pair]
            agrees = (
                abs(mdp.reward[pair] - world.late_cost[pair] * step - float(reward)) < 1e-9
                and terminated == mdp.terminated[pair]
                and (terminated or truncated == (step == world.max_steps))
                and (terminated or numbers.get(tuple(full_symbols(env.unwrapped))) == state)
                and (terminated or np.array_equal(shown, world.observer.rows[state]))
            )
            if not agrees:
                raise NotListable("real play departs from the model that a search found")
            if terminated:
                break
        played += step
