"""Turn transitions back into Q rows, through a Q learned from them."""

from offshift.files import load_arrays
from offshift.learners.network_policy import NetworkPolicy
from offshift.parquet import read_blocks, write_parquet
from offshift.studies.gridworld.bridge import to_q_rows
from offshift.workflow.job import Job
from offshift.worlds.gridworld import Board


def main(job: Job) -> None:
    model = NetworkPolicy.from_arrays(load_arrays(job.input.weights))
    transitions = read_blocks(job.input.transitions, ["state", "next_state"])
    blocks = to_q_rows(Board(int(job.wildcards.size)), transitions, model.q_values)
    write_parquet(job.output.dataset, blocks, settings=job.settings)
