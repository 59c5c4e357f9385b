"""`offshift export`: write a dataset for Minari."""

import argparse

from offshift.datasets.dataset_file import load_dataset
from offshift.datasets.minari_export import export_minari


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = "Write a dataset of the compare study as a Minari dataset."
    parser.add_argument("dataset", help="such as results/compare/taxi/seed1/datasets/noisy.parquet")
    parser.add_argument("--out", required=True, metavar="NAME-v0", help="a new folder")
    parser.add_argument(
        "--state-numbers", action="store_true", help="write these in place of observations"
    )


def run(arguments: argparse.Namespace) -> None:
    data = load_dataset(arguments.dataset)
    export_minari(data, arguments.out, state_numbers=arguments.state_numbers)
    print(f"Wrote {len(data):,} transitions to {arguments.out}.")
    if data.starts is not None:
        print("Each is an episode of one step, so their first states are not where play starts.")
