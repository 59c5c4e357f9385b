"""Draw coverage, error and width against the size of the log."""

from offshift.files import load_rows
from offshift.report.ope_figures import plot_calibration
from offshift.workflow.job import Job


def main(job: Job) -> None:
    plot_calibration(job.output.figure, load_rows(*job.input.rows))
