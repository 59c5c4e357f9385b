"""Draw a side study's table."""

from offshift.display.tables import read_results
from offshift.studies.gridworld.score_figures import PLOTS
from offshift.workflow.job import Job


def main(job: Job) -> None:
    PLOTS[job.wildcards.side_study](job.output.figure, read_results(job.input.table, "win_rate"))
