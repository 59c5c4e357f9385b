"""Draw each estimate against the truth."""

from offshift.display.tables import read_results
from offshift.studies.compare.figures import plot_selection
from offshift.workflow.job import Job


def main(job: Job) -> None:
    plot_selection(job.output.figure, read_results(job.input.estimates))
