"""What can be known about a stale job before any job starts.

Libraries are imported where they are used, so that a run with nothing to do never loads them.
"""

import math
from collections.abc import Callable
from functools import cache
from pathlib import Path

from offshift.errors import naming
from offshift.settings.gridworld import SklearnModel, UniformData
from offshift.settings.methods import ESTIMATORS, LEARNERS, resolve
from offshift.settings.networks import LossWeights
from offshift.settings.ope import Environment
from offshift.workflow.gridworld import GridworldPlan
from offshift.workflow.ope import TabularPlan
from offshift.workflow.plan import JobSettings, Wildcards
from offshift.worlds.gridworld import Board


def check_environment(plan: TabularPlan, wildcards: Wildcards) -> None:
    """Gymnasium knows the id, accepts the arguments and gives the same world each time."""
    from offshift.worlds.toy_text import make_repeatably
    from offshift.worlds.world import Source

    environment = plan.study.environments[wildcards.env]
    if environment.gymnasium:
        with naming(f"environments.{wildcards.env}"):
            make_repeatably(Source(environment.gymnasium, environment.kwargs))


def check_warm_start(plan: TabularPlan, wildcards: Wildcards) -> None:
    """The starting tables fit in memory."""
    from offshift.studies.warm_start.start_tables import require_room

    warm = plan.study.warm_start
    tables = len(plan.scenario(wildcards)["inits"]) * (warm.tuning_runs + warm.datasets)
    with naming(f"environments.{wildcards.env}"):
        cells = _table_cells(plan.study.environments[wildcards.env].model_dump_json())
    require_room(tables * cells)


def check_regressor(plan: GridworldPlan, wildcards: Wildcards) -> None:
    """The class exists and takes its arguments. Its input fits, if that is every state."""
    from offshift.studies.gridworld.regressors import make_regressor, require_room
    from offshift.worlds.gridworld_features import Features

    model, data = plan.models[wildcards.model], plan.datasets[wildcards.dataset]
    assert isinstance(model, SklearnModel)
    board = Board(int(wildcards.size))
    with naming(f"models.{wildcards.model}"):
        make_regressor(model.estimator, model.arguments)
        if isinstance(data, UniformData) and not (data.rows or data.file):
            require_room(min(model.max_rows, board.rows), Features(board, model.features))


def check_call(
    section: str, settings: Callable[[Wildcards], JobSettings], wildcards: Wildcards
) -> None:
    """A user's learner or estimator can be imported, and takes its arguments."""
    call, name = settings(wildcards), getattr(wildcards, section.removesuffix("s"))
    built_in, positional = (LEARNERS, 1) if section == "learners" else (ESTIMATORS, 2)
    # With no arguments of the user's, a built-in one is not worth importing Numba for.
    if call["function"] not in built_in or set(call["arguments"]) - set(LossWeights.model_fields):
        with naming(f"{section}.{name}"):
            resolve(call["function"], built_in, positional, call["arguments"])


@cache
def _table_cells(settings: str) -> int:
    """States times actions, or 0 for a file that a rule has yet to make."""
    from offshift.readers.environments import read_world
    from offshift.worlds.evaluation_task import one_model

    environment = Environment.model_validate_json(settings)
    if environment.file and not Path(environment.file).exists():
        return 0
    return math.prod(one_model(read_world(environment)).shape)
