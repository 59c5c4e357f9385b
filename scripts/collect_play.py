"""Log the teacher's ε-greedy episodes."""

from offshift.files import load_arrays
from offshift.learners.network_policy import NetworkPolicy
from offshift.parquet import take, write_parquet
from offshift.settings.networks import Dqn
from offshift.studies.gridworld.q_rows import log_blocks
from offshift.studies.gridworld.teacher import log_q_rows
from offshift.workflow.job import Job
from offshift.worlds.gridworld import Board


def main(job: Job) -> None:
    settings, dqn = job.settings, Dqn(**job.settings["dqn"])
    teacher = NetworkPolicy.from_arrays(load_arrays(job.input.weights), dqn.device)
    board, rng = Board(int(job.wildcards.size)), job.rng("size", "dataset")
    log = log_q_rows(
        board, teacher, dqn, rng, episodes=settings["episodes"], learn=settings["learn"]
    )
    blocks = log_blocks(take(log, slice(settings["rows"])))
    write_parquet(job.output.dataset, blocks, settings=settings)
