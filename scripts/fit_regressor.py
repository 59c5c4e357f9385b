"""Fit the scikit-learn regressor that the config names to each target."""

import numpy as np

from offshift.studies.gridworld.regressors import fit_regressor
from offshift.studies.gridworld.value_models import Predictor, Target
from offshift.workflow.fitting import run_fit
from offshift.workflow.job import Job
from offshift.worlds.gridworld import Board
from offshift.worlds.gridworld_features import Features


def main(job: Job) -> None:
    model = job.settings

    def fit(board: Board, target: Target, rng: np.random.Generator) -> Predictor:
        examples, features = (
            target.sample(model["max_rows"], rng),
            Features(board, model["features"]),
        )
        return fit_regressor(examples, features, model["estimator"], model["arguments"], rng)

    run_fit(job, fit)
