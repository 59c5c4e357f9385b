"""Record the frozen teacher's Q-values in every state."""

from offshift.files import load_arrays
from offshift.parquet import write_parquet
from offshift.studies.gridworld.board_network import BoardNetwork
from offshift.studies.gridworld.q_rows import collect_uniform
from offshift.workflow.job import Job


def main(job: Job) -> None:
    teacher = BoardNetwork.from_arrays(load_arrays(job.input.weights))
    rng = job.rng("size", "dataset")
    blocks = collect_uniform(teacher.features.board, teacher, job.settings["rows"], rng)
    write_parquet(job.output.dataset, blocks, settings=job.settings)
