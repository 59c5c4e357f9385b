"""Train the DQN whose Q-values fill the datasets."""

from offshift.files import save_arrays, write_csv
from offshift.settings.networks import Dqn
from offshift.studies.gridworld.dqn import train_dqn
from offshift.workflow.job import Job
from offshift.worlds.gridworld import Board
from offshift.worlds.gridworld_exact import greedy_policy


def main(job: Job) -> None:
    board = Board(int(job.wildcards.size))
    teacher, curve = train_dqn(board, Dqn(**job.settings["dqn"]), job.rng("size"))
    save_arrays(job.output.weights, teacher.to_arrays(), settings=job.settings)
    save_arrays(job.output.policy, {"policy": greedy_policy(board, teacher)}, settings=job.settings)
    write_csv(job.output.curve, curve)
