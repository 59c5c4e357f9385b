"""Made-up problems whose states are measurements, with simulators that give the true values."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

Array = np.ndarray
Rng = np.random.Generator
# From a table of states, with their step, to each action's probability.
Policy = Callable[[pd.DataFrame], Array]


@dataclass(frozen=True)
class Simulator:
    """`step` gives rewards, next states and endings. `best` is the best policy that was found."""

    start: Callable[[int, Rng], pd.DataFrame]
    step: Callable[[pd.DataFrame, Array, Rng], tuple[Array, pd.DataFrame, Array]]
    behavior: Policy
    target: Policy
    best: Policy
    gamma: float
    episodes: int
    most_steps: int
    ends_at_limit: bool = True

    def steps(self, policy: Policy, episodes: int, rng: Rng) -> Iterator[tuple[pd.DataFrame, ...]]:
        """Each step's states, what happened in them, and the next states."""
        states, episode = self.start(episodes, rng), np.arange(episodes)
        for step in range(self.most_steps):
            chances = np.asarray(policy(states.assign(step=step)))
            edges = chances.cumsum(axis=1)
            action = (edges < rng.random((len(edges), 1)) * edges[:, -1:]).sum(axis=1)
            reward, following, ends = self.step(states.assign(step=step), action, rng)
            ends = ends | (self.ends_at_limit and step == self.most_steps - 1)
            own = {"episode": episode, "step": step, "action": action, "reward": reward}
            own |= {"terminated": ends, "propensity": chances[np.arange(len(action)), action]}
            yield states, pd.DataFrame(own), following[list(states)].add_prefix("next_")
            states, episode = (
                following.loc[~ends, list(states)].reset_index(drop=True),
                episode[~ends],
            )
            if not len(episode):
                return

    def log(self, rng: Rng, episodes: int | None = None) -> pd.DataFrame:
        steps = self.steps(self.behavior, episodes or self.episodes, rng)
        rows = pd.concat([pd.concat(parts, axis=1) for parts in steps])
        return rows.sort_values(["episode", "step"], ignore_index=True)

    def value(self, policy: Policy, episodes: int) -> float:
        total = 0.0
        for step, (_, rows, _) in enumerate(self.steps(policy, episodes, np.random.default_rng(0))):
            total += self.gamma**step * rows["reward"].sum()
            if self.gamma**step < 1e-4:
                break
        return total / episodes

    @property
    def features(self) -> list[str]:
        return list(self.start(1, np.random.default_rng(0)))


def _exploring(action: Array, n_actions: int, epsilon: float = 0.0) -> Array:
    return (1 - epsilon) * np.eye(n_actions)[np.asarray(action, int)] + epsilon / n_actions


def _irrelevant(n: int, rng: Rng, columns: int) -> dict[str, Array]:
    return {f"noise{k}": rng.normal(size=n) for k in range(columns)} | {
        "shop": rng.choice(list("ABCDE"), n)
    }


def offers() -> Simulator:
    """One step and three offers. Spend is skewed, age is sometimes missing, and sales are noisy."""

    def start(n: int, rng: Rng) -> pd.DataFrame:
        age = np.where(rng.random(n) < 0.1, np.nan, rng.uniform(18, 80, n))
        known = {
            "age": age,
            "spend": rng.lognormal(4, 1, n),
            "plan": rng.choice(["free", "basic", "pro"], n),
        }
        return pd.DataFrame(known | _irrelevant(n, rng, 5))

    def means(s: pd.DataFrame) -> Array:
        age, spend = s["age"].fillna(50), np.log(s["spend"]) - 4
        base = spend + np.sin(age / 10)
        return np.c_[
            base,
            base + 1.2 * (age < 40) - 0.5,
            base + 0.6 * spend + 0.9 * (s["plan"] == "pro") - 0.5,
        ]

    def step(s: pd.DataFrame, action: Array, rng: Rng) -> tuple[Array, pd.DataFrame, Array]:
        return (
            means(s)[np.arange(len(s)), action] + rng.normal(size=len(s)),
            s,
            np.ones(len(s), bool),
        )

    def behavior(s: pd.DataFrame) -> Array:
        return softmax(
            np.c_[
                np.full(len(s), 0.4), 0.5 * (np.log(s["spend"]) - 4), 0.6 * (s["plan"] == "free")
            ],
            axis=1,
        )

    def target(s: pd.DataFrame) -> Array:
        return _exploring(np.where(s["spend"] > 90, 2, 0), 3)

    return Simulator(
        start, step, behavior, target, lambda s: _exploring(means(s).argmax(axis=1), 3), 1, 4000, 1
    )


def pump() -> Simulator:
    """About twenty steps. Wear lowers the output and stops the pump; a service costs, and mends."""

    def start(n: int, rng: Rng) -> pd.DataFrame:
        known = {
            "wear": rng.uniform(0, 1, n),
            "heat": rng.normal(size=n),
            "model": rng.choice(["old", "new"], n),
        }
        return pd.DataFrame(known | _irrelevant(n, rng, 4))

    def step(s: pd.DataFrame, action: Array, rng: Rng) -> tuple[Array, pd.DataFrame, Array]:
        n, rate = len(s), np.where(s["model"] == "old", 0.25, 0.12) * (1 + 0.5 * np.tanh(s["heat"]))
        reward = 1.5 - 0.6 * s["wear"].to_numpy() ** 2 - 1.2 * action + rng.normal(size=n)
        wear = np.where(action, 0.3, 1) * s["wear"] + rate + 0.08 * rng.normal(size=n)
        moved = {"wear": wear.clip(0, 3), "heat": 0.7 * s["heat"] + 0.7 * rng.normal(size=n)}
        moved |= {name: rng.normal(size=n) for name in ("noise0", "noise1")}
        return reward, s.assign(**moved), rng.random(n) < 0.035 + 0.02 * s["wear"].to_numpy()

    def behavior(s: pd.DataFrame) -> Array:
        service = 0.1 + 0.3 * expit(2 * (s["wear"] - 1.5) + s["noise2"])
        return np.c_[1 - service, service]

    def best(s: pd.DataFrame) -> Array:
        return _exploring(s["wear"] > np.where(s["model"] == "old", 0.88, 0.68), 2)

    return Simulator(
        start, step, behavior, lambda s: _exploring(s["wear"] > 1.2, 2), best, 0.95, 2000, 150
    )


def dosing() -> Simulator:
    """Three visits and three doses. A dose lowers the marker, and builds up a toll on the frail."""

    def start(n: int, rng: Rng) -> pd.DataFrame:
        known = {
            "marker": rng.normal(6, 1.5, n),
            "toll": np.zeros(n),
            "mass": rng.uniform(50, 110, n),
        }
        return pd.DataFrame(
            known | {"frail": rng.choice(["no", "no", "yes"], n)} | _irrelevant(n, rng, 6)
        )

    def step(s: pd.DataFrame, action: Array, rng: Rng) -> tuple[Array, pd.DataFrame, Array]:
        n = len(s)
        marker = s["marker"] + 0.3 - action * 80 / s["mass"] + 0.6 * rng.normal(size=n)
        toll = 0.7 * s["toll"] + action * np.where(s["frail"] == "yes", 0.5, 0.15)
        reward = (
            -0.6 * np.abs(marker - 4.5)
            - toll * (1 + 2 * (s["step"] == 2))
            + 1.5 * rng.normal(size=n)
        )
        return reward.to_numpy(), s.assign(marker=marker, toll=toll), np.zeros(n, bool)

    def behavior(s: pd.DataFrame) -> Array:
        return softmax(np.outer(0.15 * (s["marker"] - 6) + 0.3 * s["noise0"], [0, 1, 2]), axis=1)

    def best(s: pd.DataFrame) -> Array:
        # Found by a search over these numbers with the simulator.
        wanted = (s["marker"] - np.where(s["step"] == 2, 5, 4.5)) * s["mass"] / 80
        allowed = np.where(s["frail"] == "yes", s["step"] == 0, 2)
        return _exploring(np.clip(np.round(wanted), 0, allowed), 3)

    def target(s: pd.DataFrame) -> Array:
        return _exploring(np.where(s["marker"] > 5.5, 1, 0), 3, 0.1)

    return Simulator(start, step, behavior, target, best, 1, 3000, 3)


def cart_pole(logged: float, wanted: float, gamma: float) -> Simulator:
    """CartPole (Barto et al., 1983). Both policies push toward the lean, or at random."""
    names = ["x", "speed", "angle", "spin"]

    def start(n: int, rng: Rng) -> pd.DataFrame:
        return pd.DataFrame(rng.uniform(-0.05, 0.05, (n, 4)), columns=names)

    def step(s: pd.DataFrame, action: Array, rng: Rng) -> tuple[Array, pd.DataFrame, Array]:
        state = s[names].to_numpy()
        _, speed, angle, spin = state.T
        push = (20 * action - 10 + 0.05 * spin**2 * np.sin(angle)) / 1.1
        turn = (9.8 * np.sin(angle) - np.cos(angle) * push) / (
            0.5 * (4 / 3 - np.cos(angle) ** 2 / 11)
        )
        state = state + 0.02 * np.c_[speed, push - 0.05 * turn * np.cos(angle) / 1.1, spin, turn]
        fallen = (np.abs(state[:, 0]) > 2.4) | (np.abs(state[:, 2]) > np.radians(12))
        return np.ones(len(s)), pd.DataFrame(state, columns=names), fallen

    def leaning(epsilon: float) -> Policy:
        return lambda s: _exploring(s["angle"] + 0.3 * s["spin"] > 0, 2, epsilon)

    # About 60,000 rows.
    episodes = {0.7: 1050, 1.0: 2700, 0.5: 330}[logged]
    return Simulator(
        start, step, leaning(logged), leaning(wanted), leaning(0), gamma, episodes, 500, False
    )


SIMULATORS = {
    "offers": offers(),
    "dosing": dosing(),
    "pump": pump(),
    "cart_pole_0.7": cart_pole(0.7, 0.4, 0.99),
    "cart_pole_1": cart_pole(1.0, 0.6, 0.95),
    "cart_pole_0.5": cart_pole(0.5, 0.2, 0.98),
}
