"""Turn Q rows into transitions."""

from offshift.parquet import read_blocks, write_parquet
from offshift.studies.gridworld.bridge import to_transitions
from offshift.workflow.job import Job
from offshift.worlds.gridworld import Board


def main(job: Job) -> None:
    blocks = to_transitions(Board(int(job.wildcards.size)), read_blocks(job.input.dataset))
    write_parquet(job.output.transitions, blocks, settings=job.settings)
