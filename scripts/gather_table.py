"""Gather jobs' result rows into one table."""

from offshift.files import write_csv
from offshift.studies.gridworld.gather import gather
from offshift.workflow.job import Job


def main(job: Job) -> None:
    write_csv(job.output.table, gather(job.settings["entries"]))
