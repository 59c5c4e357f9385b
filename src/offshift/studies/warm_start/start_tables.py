"""The Q tables from which online learning can start."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from offshift.datasets.empirical import count_log
from offshift.datasets.rollouts import logging_player
from offshift.errors import InputError
from offshift.estimators.dice import Dice
from offshift.estimators.estimate import known_return_limits, reward_limits
from offshift.mdp.exact import action_values, optimal_policy, policy_value, share_of_optimal
from offshift.mdp.model import Floats, TabularMDP
from offshift.mdp.weaken import weakened
from offshift.worlds.evaluation_task import EvaluationTask

# Random starting values reach this share of the largest reward.
SMALL = 0.01
# About 2.5 GB, with the copies that storing them makes.
MOST_ENTRIES = 100_000_000

Tables = dict[str, Floats]


@dataclass(frozen=True)
class Logs:
    """How a log is made, and the share of its value that the target is spoiled down to."""

    epsilon: float
    alpha: float
    trajectories: int
    steps: int
    quality: float


class StartMaker:
    """Starts for learning in `online` at `gamma`, from logs of `logged`.

    Attributes:
        optimum: The best value of the online task.
    """

    def __init__(self, logged: EvaluationTask, online: TabularMDP, gamma: float) -> None:
        if logged.mdp.shape != online.shape:
            raise InputError(
                f"warm_start.learn_in has {online.shape} states and actions, "
                f"but the logs have {logged.mdp.shape}."
            )
        self._logged, self._online, self._gamma = logged, online, gamma
        best = optimal_policy(online, gamma)
        self._optimal_q = action_values(online, best, gamma)
        self.optimum = policy_value(online, best, gamma)

    def without_log(
        self, published: Sequence[Sequence[float]] | None, rng: np.random.Generator
    ) -> Tables:
        """`optimistic` is the best return that the rewards allow; `optimal` is Q*, the ceiling."""
        mdp = self._online
        best_return = known_return_limits(mdp, self._gamma, reward_limits(mdp))[1]
        tables = {
            "zeros": np.zeros(mdp.shape),
            "random": rng.uniform(0, SMALL * np.abs(mdp.reward).max(), mdp.shape),
            "optimistic": np.full(mdp.shape, best_return),
            "optimal": self._optimal_q,
        }
        if published is None:
            return tables
        table = np.array(published, dtype=np.float64)
        if table.shape != mdp.shape:
            raise InputError(f"warm_start.published is {table.shape}, but the task is {mdp.shape}.")
        return tables | _with_shuffled({"published": table}, rng)

    def from_log(self, logs: Logs, rng: np.random.Generator) -> tuple[Tables, float]:
        """Draw a target and a log. Return the tables, and the target's value in the online task.

        `dice` is Q^π for the online task's discount and endings. `zeta` is what the thesis used:
        the correction ratio of play that restarts, at the logged environment's discount.
        """
        mdp, target, gamma = self._logged.mdp, self._logged.target, self._gamma
        if logs.quality < 1:
            floor = share_of_optimal(policy_value(mdp, target, gamma), logs.quality)
            target = weakened(mdp, target, gamma, floor, rng)
        player = logging_player(mdp, target, logs.epsilon, logs.alpha)
        episodic = count_log(player.trajectories(logs.trajectories, logs.steps, rng), mdp.shape)
        restarting = replace(episodic, mdp=replace(episodic.mdp, restarts=True))
        # Play that restarts has no undiscounted occupancy.
        zeta_gamma = self._logged.gamma if self._logged.gamma < 1 else gamma
        tables = {
            "dice": Dice(episodic, target, gamma).q_table,
            "zeta": Dice(restarting, target, zeta_gamma).zeta,
        }
        return _with_shuffled(tables, rng), policy_value(self._online, target, gamma)


def require_room(entries: int) -> None:
    if entries > MOST_ENTRIES:
        raise InputError(
            f"warm_start: the starting tables would hold {entries:,} values, and the limit is "
            f"{MOST_ENTRIES:,}. Use fewer datasets, tuning_runs or inits."
        )


def _with_shuffled(tables: Tables, rng: np.random.Generator) -> Tables:
    """Add a control for each table: the same numbers, in places that mean nothing."""
    return tables | {
        f"{name}_shuffled": rng.permutation(table.ravel()).reshape(table.shape)
        for name, table in tables.items()
    }
