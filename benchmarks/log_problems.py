"""Made-up problems whose true values are known, most of which break an assumption of a plain model.

A situation may hold more than the log's state shows, and anything may depend on the step.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import ndtr

Array = np.ndarray
# Values are summed over this many steps, after which next to nothing is left.
LONG = 250


@dataclass(frozen=True)
class Problem:
    """Arrays are (situations, actions) unless said otherwise, and may be functions of the step."""

    moves: Array | Callable[[int], Array]  # (situations, actions, situations)
    reward: Array | Callable[[int], Array]
    ending: float | Array | Callable[[int], float | Array]
    start: Array
    behavior: Array
    target: Array  # (states, actions)
    gamma: float
    episodes: int
    shown: Array | None = None  # Each situation's state, if not itself.
    noise: float | None = 1.0  # None makes rewards 0 or 1.
    steps: int = LONG

    def at(self, name: str, step: int) -> Array:
        part = getattr(self, name)
        part = part(step) if callable(part) else part
        return np.broadcast_to(part, self.behavior.shape) if name != "moves" else part

    @property
    def state(self) -> Array:
        return np.arange(len(self.start)) if self.shown is None else self.shown

    def log(self, rng: np.random.Generator) -> pd.DataFrame:
        episode = np.arange(self.episodes)
        here, parts = _draw(np.tile(self.start, (self.episodes, 1)), rng), []
        for step in range(self.steps):
            action = _draw(self.behavior[here], rng)
            mean = self.at("reward", step)[here, action]
            luck = rng.normal(size=len(here)) if self.noise else rng.random(len(here))
            there = _draw(self.at("moves", step)[here, action], rng)
            ends = rng.random(len(here)) < self.at("ending", step)[here, action]
            ends |= step == self.steps - 1
            parts.append(
                {
                    "episode": episode,
                    "step": np.full(len(here), step),
                    "state": self.state[here],
                    "action": action,
                    "reward": mean + self.noise * luck if self.noise else 1.0 * (luck < mean),
                    "next_state": self.state[there],
                    "terminated": ends,
                    "propensity": self.behavior[here, action],
                }
            )
            episode, here = episode[~ends], there[~ends]
            if not len(here):
                break
        log = pd.DataFrame({key: np.concatenate([p[key] for p in parts]) for key in parts[0]})
        return log.sort_values(["episode", "step"], ignore_index=True)

    def value(self, policy: Array | None) -> float:
        """Of a policy over situations, maybe with steps first. None is the best one."""
        values = np.zeros(len(self.start))
        for step in reversed(range(self.steps)):
            ahead = (1 - self.at("ending", step)) * (self.at("moves", step) @ values)
            q = self.at("reward", step) + self.gamma * ahead
            if policy is None:
                values = q.max(axis=1)
            else:
                now = policy if policy.ndim == 2 else policy[min(step, len(policy) - 1)]
                values = (now * q).sum(axis=1)
        return float(self.start @ values)

    def target_table(self) -> pd.DataFrame:
        state, action = np.nonzero(self.target)
        return pd.DataFrame({"state": state, "action": action, "p": self.target[state, action]})

    def adopted(self, table: pd.DataFrame) -> Array:
        """The real behaviour with the changes that a `policy.csv` marks."""
        step = table["step"] if "step" in table else 0 * table["state"]
        policy = np.tile(self.behavior, (step.max() + 1, 1, 1))
        changes = table.assign(step=step)[table["changed"]]
        choice = np.full((len(policy), self.state.max() + 1), -1)
        choice[changes["step"], changes["state"]] = changes["action"]
        chosen = choice[:, self.state, None]
        return np.where(chosen < 0, policy, chosen == np.arange(policy.shape[2]))


def _draw(chances: Array, rng: np.random.Generator) -> Array:
    edges = chances.cumsum(axis=1)
    return (edges < rng.random((len(edges), 1)) * edges[:, -1:]).sum(axis=1)


def _always(actions: list[int] | Array, n_actions: int = 2) -> Array:
    return np.eye(n_actions)[actions]


def _uniform(n_situations: int, n_actions: int = 2) -> Array:
    return np.full((n_situations, n_actions), 1 / n_actions)


def _shifted(n: int, by: int) -> Array:
    return np.eye(n)[np.clip(np.arange(n) + by, 0, n - 1)]


def invest(rng: np.random.Generator) -> Problem:
    """Ten steps. Investing climbs a level, and harvesting pays more at a higher one."""
    moves = np.stack([0.8 * _shifted(6, 1) + 0.2 * np.eye(6), np.eye(6)], axis=1)
    reward = np.c_[np.zeros(6), 1 + np.arange(6) / 2]
    target = _always([0, 0, 0, 0, 0, 1])
    return Problem(moves, reward, 0, np.eye(6)[0], _uniform(6), target, 0.95, 1000, steps=10)


def drift(rng: np.random.Generator) -> Problem:
    """B is shown ever more as sales rise, and always sells one point less than A."""
    time = np.linspace(0, 1, 41)
    share, base = 0.1 + 0.8 * time, 0.05 + 0.05 * time
    stay, one = np.stack([np.eye(41)] * 2, axis=1), np.zeros(41, int)
    reward, behavior = np.c_[base, base - 0.01], np.c_[1 - share, share]
    return Problem(stay, reward, 1, one + 1 / 41, behavior, _always([1]), 1, 20_000, one, None, 1)


def hidden_type(rng: np.random.Generator) -> Problem:
    """Three episodes in ten earn 3 more at every step, and the log does not say which."""
    visible = np.tile([[0.7, 0.3], [0.3, 0.7]], (2, 1, 1))
    moves = np.einsum("tu,saz->tsauz", np.eye(2), visible).reshape(4, 2, 4)
    reward, start = np.array([[0], [0.3], [3], [3.3]]), np.array([0.7, 0, 0.3, 0])
    shown = np.array([0, 1, 0, 1])
    return Problem(moves, reward, 0.1, start, _uniform(4), _always([1, 1]), 0.95, 1000, shown)


def coarse_bins(rng: np.random.Generator) -> Problem:
    """Forty positions are logged as four bins, which hide most of what moving up gains."""
    place = np.arange(40)
    edges = np.r_[-np.inf, place[:-1] + 0.5, np.inf]
    moves = np.diff(ndtr((edges - (place[:, None] + [-0.5, 1])[:, :, None]) / 1.2))
    reward, start = place[:, None] / 20 - [0, 0.35], np.isin(place, range(10, 14)) / 4
    target = np.tile([0.2, 0.8], (4, 1))
    return Problem(moves, reward, 0.1, start, _uniform(40), target, 0.95, 2000, place // 10, 0.3)


def a_b(rng: np.random.Generator) -> Problem:
    reward = np.array([[0.1, 0.125]])
    moves = np.ones((1, 2, 1))
    return Problem(
        moves, reward, 1, np.ones(1), _uniform(1), _always([1]), 1, 10_000, None, None, 1
    )


def a_a(rng: np.random.Generator) -> Problem:
    """The same log, and a target that is the behaviour."""
    return replace(a_b(rng), target=_uniform(1))


def equal_arms(rng: np.random.Generator) -> Problem:
    return replace(a_b(rng), reward=np.array([[0.1, 0.1]]))


def random_world(rng: np.random.Generator) -> Problem:
    moves = np.zeros((50, 4, 50))
    successors = rng.random(moves.shape).argsort(axis=2)[:, :, :4]
    np.put_along_axis(moves, successors, rng.dirichlet(np.ones(4), (50, 4)), axis=2)
    reward, target = rng.uniform(0, 0.4, (50, 4)), _always(rng.integers(4, size=50), 4)
    return Problem(
        moves, reward, 0.1, np.full(50, 0.02), _uniform(50, 4), target, 0.95, 1000, None, None
    )


def expert_world(rng: np.random.Generator) -> Problem:
    """A random world, logged by the best policy with a random action one time in ten."""
    world, values = random_world(rng), np.zeros(50)
    for _ in range(100):
        q = world.at("reward", 0) + 0.95 * 0.9 * world.at("moves", 0) @ values
        values = q.max(axis=1)
    best = _always(q.argmax(axis=1), 4)
    return replace(world, behavior=0.9 * best + 0.025, target=best)


def machine(rng: np.random.Generator) -> Problem:
    """Only the ending depends on the step, but it comes after 200, and there are 60 episodes."""
    moves = np.stack([0.3 * _shifted(8, 1) + 0.7 * np.eye(8), np.eye(8)[[0] * 8]], axis=1)
    reward = np.c_[2 - np.arange(8) / 3, np.full(8, -1.0)]
    behavior = np.c_[0.9 - np.arange(8) / 20, 0.1 + np.arange(8) / 20]
    target = _always(1 * (np.arange(8) >= 2))
    return Problem(moves, reward, 0, np.eye(8)[0], behavior, target, 1, 60, steps=200)


def subscription(rng: np.random.Generator) -> Problem:
    """Offers work only at first, every fourth step pays a bill, and leaving grows likelier."""

    def moves(step: int) -> Array:
        lift = 0.6 if step < 5 else 0.15
        stay = 0.75 * np.eye(4) + 0.25 * _shifted(4, -1)
        return np.stack([stay, lift * _shifted(4, 1) + (1 - lift) * np.eye(4)], axis=1)

    def reward(step: int) -> Array:
        return (step % 4 == 3) * 1.5 * np.arange(4)[:, None] - [0, 0.4]

    def ending(step: int) -> float:
        return min(0.015 * step, 1)

    start, target = np.array([0.5, 0.5, 0, 0]), _always([1, 1, 1, 0])
    return Problem(moves, reward, ending, start, _uniform(4), target, 0.97, 2000, steps=70)


def rollout(rng: np.random.Generator) -> Problem:
    """Four steps. A harmful feature is rolled out as the market rises, and leaves its mark."""
    time = np.repeat(np.linspace(0, 1, 10), 2)
    visible = np.tile([[0.85, 0.15], [0.15, 0.85]], (2, 1, 1))
    moves = np.einsum("tu,saz->tsauz", np.eye(10), visible).reshape(20, 2, 20)
    shown, share = np.tile([0, 1], 10), 0.2 + 0.6 * time
    reward = (2 * time - 0.15 * shown)[:, None] - [0, 0.1]
    behavior = np.c_[1 - share, share]
    return Problem(
        moves, reward, 0, (1 - shown) / 10, behavior, _always([1, 1]), 1, 5000, shown, 1, 4
    )


def stock(rng: np.random.Generator) -> Problem:
    """Twelve days of a shelf of five. Demand peaks late, and what is left at the end is a loss."""

    def demand(step: int) -> float:
        return 0.2 + 0.06 * step

    def moves(step: int) -> Array:
        sold = demand(step) * _shifted(6, -1) + (1 - demand(step)) * np.eye(6)
        return np.stack([sold @ _shifted(6, order) for order in range(3)], axis=1)

    def reward(step: int) -> Array:
        held, order = np.arange(6)[:, None], np.arange(3)
        return 3 * demand(step) * (held > 0) - 0.5 * order - (0.1 + (step == 11)) * held

    target = _always([1, 1, 0, 0, 0, 0], 3)
    return Problem(moves, reward, 0, np.eye(6)[1], _uniform(6, 3), target, 1, 1500, steps=12)


def retrained(rng: np.random.Generator) -> Problem:
    """A recommender for three segments is retrained each week, and the weeks differ in traffic."""
    week, shown = np.divmod(np.arange(18), 3)
    behavior = 0.7 * rng.dirichlet(np.ones(4), 18) + 0.075
    reward = rng.uniform(0.02, 0.2, 6)[week, None] + rng.uniform(0, 0.06, (3, 4))[shown]
    stay, target = np.stack([np.eye(18)] * 4, axis=1), _always(rng.integers(4, size=3), 4)
    return Problem(
        stay, reward, 1, np.full(18, 1 / 18), behavior, target, 1, 30_000, shown, None, 1
    )


def fatigue(rng: np.random.Generator) -> Problem:
    """A message pays at once, and costs more at the next step. The log shows no such memory."""
    moves = np.stack([np.eye(2)[[0, 0]], np.eye(2)[[1, 1]]], axis=1)
    reward, shown = np.array([[1, 1.4], [0.2, 0.6]]), np.zeros(2, int)
    return Problem(moves, reward, 0.3, np.eye(2)[0], _uniform(2), _always([1]), 0.95, 4000, shown)


PROBLEMS = {
    each.__name__: each
    for each in (
        *(invest, drift, hidden_type, coarse_bins, a_b, a_a, equal_arms),
        *(random_world, expert_world, machine, subscription, rollout),
        *(stock, retrained, fatigue),
    )
}
