"""Record the frozen teacher's Q-values in every state."""

from offshift.files import load_arrays
from offshift.learners.network_policy import NetworkPolicy
from offshift.parquet import write_parquet
from offshift.studies.gridworld.q_rows import collect_uniform
from offshift.workflow.job import Job
from offshift.worlds.gridworld import Board


def main(job: Job) -> None:
    teacher = NetworkPolicy.from_arrays(load_arrays(job.input.weights))
    board, rng = Board(int(job.wildcards.size)), job.rng("size", "dataset")
    blocks = collect_uniform(board, teacher.q_values, job.settings["rows"], rng)
    write_parquet(job.output.dataset, blocks, settings=job.settings)
