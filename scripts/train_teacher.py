"""Train the DQN whose Q-values fill the datasets."""

from offshift.files import save_arrays, write_csv
from offshift.settings.networks import Dqn
from offshift.studies.gridworld.teacher import train_on_board
from offshift.workflow.job import Job
from offshift.worlds.gridworld import Board
from offshift.worlds.gridworld_exact import greedy_policy


def main(job: Job) -> None:
    board = Board(int(job.wildcards.size))
    teacher, curve = train_on_board(board, Dqn(**job.settings["dqn"]), job.rng("size"))
    teacher.save(job.output.weights, job.settings)
    policy = greedy_policy(board, teacher.q_values)
    save_arrays(job.output.policy, {"policy": policy}, settings=job.settings)
    write_csv(job.output.curve, curve)
