"""Check a user's file, and store it in place of a collected dataset."""

from offshift.parquet import write_parquet
from offshift.studies.gridworld.user_files import read_dataset
from offshift.workflow.job import Job
from offshift.worlds.gridworld import Board


def main(job: Job) -> None:
    blocks = read_dataset(job.settings["path"], Board(int(job.wildcards.size)))
    write_parquet(job.output.dataset, blocks, settings=job.settings)
