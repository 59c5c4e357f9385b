"""Log the teacher's ε-greedy episodes."""

from offshift.files import load_arrays
from offshift.parquet import take, write_parquet
from offshift.settings.networks import Dqn
from offshift.studies.gridworld.board_network import BoardNetwork
from offshift.studies.gridworld.collect import collect_play
from offshift.studies.gridworld.q_rows import log_blocks
from offshift.workflow.job import Job


def main(job: Job) -> None:
    settings, dqn = job.settings, Dqn(**job.settings["dqn"])
    teacher = BoardNetwork.from_arrays(load_arrays(job.input.weights), dqn.device)
    rng = job.rng("size", "dataset")
    log = collect_play(teacher, dqn, rng, episodes=settings["episodes"], learn=settings["learn"])
    blocks = log_blocks(take(log, slice(settings["rows"])))
    write_parquet(job.output.dataset, blocks, settings=settings)
