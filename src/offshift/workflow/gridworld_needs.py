"""The memory in megabytes and the minutes that Gridworld jobs ask a cluster for.

Times allow for a core about ten times slower than the one in `docs/benchmarks.md`.
"""

from itertools import pairwise

from offshift.settings.gridworld import MlpModel, PlayData, PolynomialModel
from offshift.settings.networks import Offline, Training
from offshift.workflow.gridworld import GridworldPlan
from offshift.workflow.plan import Wildcards
from offshift.workflow.resources import gpus
from offshift.worlds.gridworld import Board

_MOVES_PER_EPISODE = 20


class Needs:
    def __init__(self, plan: GridworldPlan):
        self._plan = plan

    def memory(self, wildcards: Wildcards) -> float:
        """The libraries, and a few tables over every state."""
        return 800 + _board(wildcards).codes * 12e-6

    def file_memory(self, wildcards: Wildcards) -> float:
        """A user's file is checked whole, and may have a row for every state."""
        return 800 + _board(wildcards).rows * 2e-4

    def regressor_memory(self, wildcards: Wildcards) -> float:
        return 1500 + self.memory(wildcards)

    def minutes(self, wildcards: Wildcards) -> float:
        """A few passes over every state."""
        return 2 + _board(wildcards).codes * 2e-7

    def teacher_minutes(self, wildcards: Wildcards) -> float:
        dqn = self._plan.dqn(wildcards)
        per_episode = _MOVES_PER_EPISODE * dqn.updates_per_step / dqn.boards
        updates = dqn.duration * (1 if dqn.unit == "updates" else per_episode)
        return self._training_minutes(wildcards, dqn, updates)

    def play_minutes(self, wildcards: Wildcards) -> float:
        dqn, data = self._plan.dqn(wildcards), self._plan.datasets[wildcards.dataset]
        assert isinstance(data, PlayData)
        steps = data.episodes * _MOVES_PER_EPISODE / dqn.boards
        return self._training_minutes(wildcards, dqn, steps * dqn.updates_per_step)

    def fit_minutes(self, wildcards: Wildcards) -> float:
        model = self._plan.models[wildcards.model]
        if isinstance(model, MlpModel):
            mlp = self._plan.model(wildcards)["mlp"]
            return self._training_minutes(wildcards, mlp, 2 * mlp.updates)
        if isinstance(model, PolynomialModel):
            return self.minutes(wildcards) * (1 + (model.degree / 4) ** 5)
        return self.minutes(wildcards) + min(model.max_rows, _board(wildcards).rows) * 6e-4

    def learner_minutes(self, wildcards: Wildcards) -> float:
        learner = self._training(wildcards)
        return self._training_minutes(wildcards, learner, learner.updates)

    def teacher_gpus(self, wildcards: Wildcards) -> int:
        return gpus(self._plan.dqn(wildcards).device)

    def mlp_gpus(self, wildcards: Wildcards) -> int:
        return gpus(self._plan.model(wildcards)["mlp"].device)

    def learner_gpus(self, wildcards: Wildcards) -> int:
        return gpus(self._training(wildcards).device)

    def _training(self, wildcards: Wildcards) -> Offline:
        return Offline(**self._plan.learner(wildcards)["training"])

    def _training_minutes(self, wildcards: Wildcards, settings: Training, updates: float) -> float:
        weights = sum(a * b for a, b in pairwise([64, *settings.hidden]))
        seconds = updates * (3e-3 + settings.batch * weights * 1e-9)
        return self.minutes(wildcards) + seconds / 60


def _board(wildcards: Wildcards) -> Board:
    return Board(int(wildcards.size))
