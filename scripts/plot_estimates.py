"""Draw each estimate and its interval, against the exact value."""

from offshift.files import load_rows
from offshift.report.ope_figures import plot_estimates
from offshift.workflow.job import Job


def main(job: Job) -> None:
    plot_estimates(job.output.figure, load_rows(*job.input.rows))
