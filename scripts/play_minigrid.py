"""Play each policy of a file in MiniGrid, and compare each game with the custom board's."""

from offshift.files import load_arrays, save_rows
from offshift.seeds import generator
from offshift.workflow.job import Job
from offshift.worlds.gridworld import Board
from offshift.worlds.minigrid_env import score_in_minigrid


def main(job: Job) -> None:
    board = Board(int(job.wildcards.size))
    # Every policy meets the same starts.
    rng = generator(0, job.script, board.size)
    starts = board.random_starts(job.settings["games"], rng)
    rows = [
        {"policy": name, **score_in_minigrid(board, policy, starts, job.settings["max_moves"])}
        for name, policy in load_arrays(job.input.policy).items()
    ]
    save_rows(job.output.scores, rows, settings=job.settings)
