"""Turn Q rows into regression targets."""

from offshift.parquet import read_blocks, write_parquet
from offshift.settings.recipes import Recipe
from offshift.studies.gridworld.preprocess import preprocess
from offshift.workflow.job import Job
from offshift.worlds.gridworld import Board


def main(job: Job) -> None:
    blocks = preprocess(
        Board(int(job.wildcards.size)),
        read_blocks(job.input.dataset),
        Recipe(**job.settings["recipe"]),
        gamma=job.settings["gamma"],
        from_play=job.settings["from_play"],
    )
    write_parquet(job.output.targets, blocks, settings=job.settings)
