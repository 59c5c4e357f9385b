"""Give every starting table the same tuning, then run it on other seeds."""

from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np

from offshift.files import Row
from offshift.learners.q_learning import Curves, q_learning, regret
from offshift.mdp.model import Floats, TabularMDP
from offshift.settings.warm_start import QLearning


def tune(
    mdp: TabularMDP,
    optimum: float,
    tables: Mapping[str, Floats],
    learning_rates: Sequence[float],
    epsilons: Sequence[float],
    settings: QLearning,
    rng: np.random.Generator,
) -> list[Row]:
    """The mean regret of each start, (runs, states, actions), at each point of the grid."""
    grid = [
        {"init": init, "learning_rate": rate, "epsilon": epsilon}
        for init, rate, epsilon in product(tables, learning_rates, epsilons)
    ]
    regrets = regret(learn(mdp, tables, grid, settings, rng).value, optimum).mean(axis=1)
    return [point | {"regret": float(mean)} for point, mean in zip(grid, regrets, strict=True)]


def best_points(tuning: Sequence[Row]) -> list[Row]:
    """Each start's point of least regret; of equals, the first."""
    inits = dict.fromkeys(row["init"] for row in tuning)
    return [
        min((row for row in tuning if row["init"] == init), key=_rounded_regret) for init in inits
    ]


def learn(
    mdp: TabularMDP,
    tables: Mapping[str, Floats],
    points: Sequence[Row],
    settings: QLearning,
    rng: np.random.Generator,
    runs: int | None = None,
) -> Curves:
    """Run one group for each point, which names an `init`, a `learning_rate` and an `epsilon`."""
    starts = [tables[point["init"]] for point in points]
    rates, epsilons = np.array([(point["learning_rate"], point["epsilon"]) for point in points]).T
    return q_learning(mdp, starts, rates, epsilons, settings, rng, runs)


def _rounded_regret(row: Row) -> float:
    """Rounding errors must not choose between points that lose nothing."""
    return round(float(row["regret"]), 12)
