"""The `offshift` command."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from offshift.errors import InputError

_COMMANDS = {
    "act": "apply the improved policy of an assessment to new rows",
    "assess": "judge a log of decisions, and find a better policy that it supports",
    "export": "write a dataset for Minari and d3rlpy",
    "init": "write a commented config.yaml in this folder",
    "run": "run this folder's config.yaml, or a preset, with Snakemake",
}


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    parser = argparse.ArgumentParser(
        prog="offshift", description="Offline reinforcement learning on discrete problems."
    )
    commands = parser.add_subparsers(dest="command", required=True)
    for name, summary in _COMMANDS.items():
        command = commands.add_parser(name, help=summary, allow_abbrev=name != "run")
        # Only the chosen command pays for its imports.
        if name in argv[:1]:
            module = import_module(f"offshift.cli.{name}")
            module.add_arguments(command)
    arguments, others = parser.parse_known_args(argv)
    if others and arguments.command != "run":
        parser.error(f"unrecognized arguments: {' '.join(others)}")
    arguments.argv = list(argv[1:])
    try:
        module.run(arguments)
        sys.stdout.flush()
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except BrokenPipeError:
        # A reader such as `head` has had enough. Python would fail again as it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        return 130
    return 0
