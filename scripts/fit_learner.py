"""Learn a policy from transitions alone."""

from offshift.files import save_arrays
from offshift.parquet import read_sample
from offshift.settings.networks import OfflineQ
from offshift.studies.gridworld.offline_q import COLUMNS, fit_offline_q
from offshift.workflow.job import Job
from offshift.worlds.gridworld import Board
from offshift.worlds.gridworld_exact import greedy_policy


def main(job: Job) -> None:
    board, learner = Board(int(job.wildcards.size)), OfflineQ(**job.settings["learner"])
    rng = job.rng("size", "dataset")
    transitions = read_sample(job.input.transitions, COLUMNS, learner.max_rows, rng)
    model = fit_offline_q(board, transitions, learner, job.settings["gamma"], rng)
    save_arrays(job.output.weights, model.to_arrays(), settings=job.settings)
    save_arrays(job.output.policy, {"policy": greedy_policy(board, model)}, settings=job.settings)
