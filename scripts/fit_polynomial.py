"""Fit a polynomial to each target."""

from offshift.studies.gridworld.polynomial import fit_polynomial
from offshift.workflow.fitting import run_fit
from offshift.workflow.job import Job


def main(job: Job) -> None:
    degree = job.settings["degree"]
    run_fit(job, lambda board, target, _: fit_polynomial(board, target.blocks(), degree))
