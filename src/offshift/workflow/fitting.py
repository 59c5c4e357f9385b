"""What the scripts that fit value models share."""

from collections.abc import Callable

import numpy as np

from offshift.files import save_arrays, save_rows
from offshift.studies.gridworld.value_models import Predictor, Target, fit_targets
from offshift.workflow.job import Job
from offshift.worlds.gridworld import Board


def run_fit(job: Job, fit: Callable[[Board, Target, np.random.Generator], Predictor]) -> None:
    """Fit both targets in one job, which halves the time spent on imports."""
    board, rng = Board(int(job.wildcards.size)), job.rng("size", "dataset")
    policies, errors = fit_targets(board, job.input.targets, lambda t: fit(board, t, rng), rng)
    save_arrays(job.output.policy, policies, settings=job.settings)
    save_rows(job.output.errors, errors, settings=job.settings)
