"""Fit a perceptron to each target."""

from offshift.settings.networks import Mlp
from offshift.studies.gridworld.value_mlp import fit_mlp
from offshift.workflow.fitting import run_fit
from offshift.workflow.job import Job


def main(job: Job) -> None:
    mlp = Mlp(**job.settings["mlp"])
    run_fit(job, lambda board, rows, rng: fit_mlp(board, rows.sample(mlp.max_rows, rng), mlp, rng))
