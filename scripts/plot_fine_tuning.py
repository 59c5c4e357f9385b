"""Draw each start's learning curve."""

from offshift.display.tables import read_results
from offshift.studies.fine_tuning.figures import plot_curves
from offshift.workflow.job import Job


def main(job: Job) -> None:
    plot_curves(job.output.figure, read_results(job.input.curves))
