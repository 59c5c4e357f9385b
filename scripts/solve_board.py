"""Find the optimal policy, and how often it visits each state."""

from offshift.files import save_arrays
from offshift.workflow.job import Job
from offshift.worlds.gridworld import Board
from offshift.worlds.gridworld_exact import greedy_policy, optimal_q, visits


def main(job: Job) -> None:
    board = Board(int(job.wildcards.size))
    policy = greedy_policy(board, lambda states: optimal_q(board, states))
    save_arrays(job.output.policy, {"policy": policy}, settings=job.settings)
    counts = visits(board, policy, board.cells)
    save_arrays(job.output.visits, {"visits": counts}, settings=job.settings)
