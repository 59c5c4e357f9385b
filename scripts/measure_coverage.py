"""Measure how much of the board a dataset shows."""

from offshift.files import load_arrays, save_arrays, save_rows
from offshift.parquet import read_blocks
from offshift.studies.gridworld.coverage import coverage
from offshift.workflow.job import Job
from offshift.worlds.gridworld import Board


def main(job: Job) -> None:
    summary, visitation = coverage(
        Board(int(job.wildcards.size)),
        read_blocks(job.input.dataset),
        load_arrays(job.input.optimal)["policy"],
        load_arrays(job.input.visits)["visits"],
    )
    save_rows(job.output.summary, [summary], settings=job.settings)
    save_arrays(job.output.visitation, visitation, settings=job.settings)
