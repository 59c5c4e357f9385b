"""`offshift act`: apply the improved policy of an assessment to new rows."""

import argparse
from pathlib import Path

from offshift.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "Write each row's number, its action, and whether that is a change from the behaviour. "
        "Where it is not, the action is drawn from the fitted behaviour."
    )
    parser.add_argument("policy", type=Path, help="the policy.npz of an assessment")
    parser.add_argument("rows", type=Path, help="a table with the log's state columns")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="a new CSV file")
    parser.add_argument("--seed", type=int, default=0, help="for the draws (default: 0)")


def run(arguments: argparse.Namespace) -> None:
    if arguments.out.exists():
        raise InputError(f"{arguments.out}: it exists, and would be overwritten. Name a new file.")
    from offshift.assessment.advice import load_advice
    from offshift.readers.policy_files import write_labelled

    advice = load_advice(arguments.policy).advise(arguments.rows, abs(arguments.seed))
    write_labelled(arguments.out, advice.reset_index(names="row"))
    print(f"{advice['changed'].sum():,} of {len(advice):,} rows change. Wrote {arguments.out}.")
