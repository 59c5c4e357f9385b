"""Turn transitions back into Q rows, through a Q learned from them."""

from offshift.files import load_arrays
from offshift.parquet import read_blocks, write_parquet
from offshift.studies.gridworld.board_network import BoardNetwork
from offshift.studies.gridworld.bridge import to_q_rows
from offshift.workflow.job import Job


def main(job: Job) -> None:
    model = BoardNetwork.from_arrays(load_arrays(job.input.weights))
    transitions = read_blocks(job.input.transitions, ["state", "next_state"])
    blocks = to_q_rows(model.features.board, transitions, model)
    write_parquet(job.output.dataset, blocks, settings=job.settings)
