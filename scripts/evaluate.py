"""Play each policy of a file from every start."""

from offshift.files import load_arrays, save_rows
from offshift.workflow.job import Job
from offshift.worlds.gridworld import Board
from offshift.worlds.gridworld_exact import score


def main(job: Job) -> None:
    board = Board(int(job.wildcards.size))
    rows = [
        {"policy": name, **score(board, policy, job.settings["max_moves"])}
        for name, policy in load_arrays(job.input.policy).items()
    ]
    save_rows(job.output.scores, rows, settings=job.settings)
