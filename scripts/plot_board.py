"""Show policies on a board that they find hard."""

from offshift.files import load_arrays
from offshift.studies.gridworld.board_figure import plot_board
from offshift.workflow.job import Job
from offshift.worlds.gridworld import Board


def main(job: Job) -> None:
    policies = {}
    for (file,), labels in job.settings["entries"]:
        for name, policy in load_arrays(file).items():
            parts = labels["model"], labels["dataset"], name.removeprefix("policy")
            policies[", ".join(filter(None, parts))] = policy
    plot_board(job.output.figure, Board(labels["size"]), policies, job.settings["max_moves"])
