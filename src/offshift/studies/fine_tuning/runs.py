"""Make each start from one log, and follow DQN as it goes on from there."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np

from offshift.datasets.collection import Behavior, collect_play
from offshift.files import Row
from offshift.learners.dqn import train_dqn
from offshift.learners.learner import fit
from offshift.learners.network_policy import NetworkPolicy
from offshift.learners.offline_q import fit_bc, fit_target_q
from offshift.learners.teacher import new_model
from offshift.seeds import Streams
from offshift.settings.fine_tuning import WITH_LOG, FineTuningDqn
from offshift.worlds.policy import Exploring, Policy, RandomPolicy
from offshift.worlds.scoring import quick_value
from offshift.worlds.world import Listed, World


class Trial:
    """One log of a target's noisy play. Its runs draw the same numbers, and meet the same tests.

    `settings` has the keys of `FineTuning`, with the call of its `learner` and its `training`.
    """

    def __init__(
        self, world: World, target: Policy, settings: Mapping[str, Any], streams: Streams
    ) -> None:
        self._world, self._target, self._settings, self._streams = world, target, settings, streams
        dqn = FineTuningDqn(**settings["dqn"])
        self._dqn = dqn.model_copy(update={"games": min(dqn.games, world.most_games)})
        behavior = Behavior(Exploring(target, settings["epsilon"]), 1.0)
        self._data, _ = collect_play(world, [behavior], settings["rows"], streams("log"))
        self._network = cache(self._fit)

    def references(self, teacher: Policy) -> Row:
        """What random play, the target, and the optimum or else the teacher are worth."""
        world = self._world
        policies = {
            "random": RandomPolicy(world.observer, world.n_actions),
            "target_value": self._target,
            "best": world.solve() if isinstance(world, Listed) else teacher,
        }
        return {name: self._value(policy) for name, policy in policies.items()}

    def run(self, start: str, learning_rate: float, epsilon: float) -> Row:
        """The greedy policy's `values` after some `steps`, which lie closest together at first."""
        model = self._network(start.removesuffix(WITH_LOG)).q_network()
        model.gap_widening, count = self._dqn.gap_widening, self._settings["checkpoints"]
        checkpoints = ((np.arange(1, count + 1) / count) ** 2).tolist()
        replay = self._data.transitions if start.endswith(WITH_LOG) else None
        online, rng = self._dqn.online(learning_rate, epsilon), self._streams("online")
        steps, values = [0], [self._value(model)]
        for point in train_dqn(self._world, model, online, rng, checkpoints, replay):
            steps.append(point.steps)
            values.append(self._value(model))
        labels = {"start": start, "learning_rate": learning_rate, "epsilon": epsilon}
        return labels | {"steps": steps, "values": values}

    def _fit(self, kind: str) -> NetworkPolicy:
        data, rng, learner = self._data, self._streams("fit"), self._settings["learner"]
        if kind == "fresh":
            return new_model(self._world, self._dqn.online(1, 0), rng)
        if kind == "cloning":
            return fit_bc(data, rng=rng, **self._settings["training"])
        if kind == "fitted_q":
            return fit_target_q(data, self._target, rng=rng, **self._settings["training"])
        policy = fit(data, learner["function"], rng, **learner["training"] | learner["arguments"])
        assert isinstance(policy, NetworkPolicy)
        return policy

    def _value(self, policy: Policy) -> float:
        return quick_value(self._world, policy, self._streams("test"), self._settings["episodes"])
