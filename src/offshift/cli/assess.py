"""`offshift assess`: judge a log of decisions, and find a better policy that it supports."""

import argparse
from pathlib import Path
from typing import get_args

from offshift.assessment.outputs import (
    FILES,
    LEARNED,
    files_of,
    refuse_foreign_files,
    refuse_overwriting_inputs,
)
from offshift.errors import InputError
from offshift.settings.logs import Column, Ends, Learner, Question, Rewards

DESCRIPTION = """\
Say whether a log is enough to learn from, what the logged behaviour and your own policy are
worth, and what better policy the data supports. The log has one row for each decision:

  episode,state,action,reward,next_state,terminated
  1,new,email,0,trial,0
  1,trial,call,20,paid,1

Only action and reward are always required. Usual names such as s, a, r, sp, obs and done work
too, in any letter case. Actions are labels: whole numbers or words. A state is a label too, or
a few columns of measurements."""
EXAMPLE = "example:\n  offshift assess log.csv --gamma 0.95 --policy mine.csv --out assessment"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description, parser.epilog = DESCRIPTION, EXAMPLE
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    add = parser.add_argument
    add("log", help="CSV, TSV, JSON Lines, xlsx, Parquet (or a folder of it), or a Minari id")
    add(
        "--gamma",
        type=float,
        help="worth of a reward delayed by one step, from 0 to 1; one-step logs need none",
    )
    add("--out", type=Path, required=True, metavar="DIR", help=f"folder for {', '.join(FILES)}")
    add(
        "--policy",
        action="append",
        default=[],
        metavar="POLICY",
        help="to evaluate: a table (state, action and maybe probability, step), a saved .npz "
        "policy, or module:function; repeat the option to rank several",
    )
    add(
        "--features",
        nargs="+",
        action="extend",
        default=[],
        metavar="NAME",
        help="columns that describe a state by numbers and categories",
    )

    add(
        "--learners",
        nargs="+",
        action="extend",
        default=[],
        metavar="NAME",
        help=f"try all, or some of {', '.join(get_args(Learner))}; write the best to {LEARNED}",
    )

    add = parser.add_argument_group("what the log does not say of itself").add_argument
    add(
        "--column",
        action="append",
        default=[],
        metavar="ROLE=NAME",
        help=f"the column for a role ({', '.join(get_args(Column))}); repeat the option for each; "
        "state=row,col makes one label of several columns, and weight= leaves a column out",
    )
    for option, text in (
        ("--start-states", "where play starts, equally often (default: episodes' first states)"),
        ("--terminal-states", "states that end an episode"),
        ("--actions", "every possible action (default: those in the log)"),
    ):
        add(option, nargs="+", action="extend", default=[], metavar="LABEL", help=text)
    for option, text in (
        ("--reward-range", "limits of one reward (default: the rewards seen, and 0)"),
        ("--return-range", "limits of the return from any step on (default: what rewards allow)"),
    ):
        add(option, nargs=2, type=float, metavar=("LOW", "HIGH"), help=text)
    add("--episode-length", type=int, metavar="STEPS", help="every episode ends after so many")
    add("--rewards", choices=get_args(Rewards), help="whether a row's reward is for its own action")
    add("--deterministic", action="store_true", help="a state and action have just one outcome")
    add("--exact-labels", action="store_true", help="take every label as typed, however odd")
    add(
        "--ends",
        choices=get_args(Ends),
        help="what a lone done flag or, without one, an episode's last row means: a real ending, "
        "a stop in recording, or a real ending except in the longest episodes",
    )


def run(arguments: argparse.Namespace) -> None:
    arguments.columns = _columns(arguments.column)
    # Saving checks this too, but only after all the work.
    files, inputs = files_of(arguments.learners), [arguments.log, *arguments.policy]
    refuse_overwriting_inputs(arguments.out, files, list(map(Path, inputs)))
    refuse_foreign_files(arguments.out, files)
    # The other commands, and --help, should not wait for pandas and SciPy.
    from offshift.assessment.api import assess

    question = {key: getattr(arguments, key) for key in Question.model_fields}
    assessment = assess(arguments.log, policy=arguments.policy, **question)
    assessment.save(arguments.out)
    print(f"{assessment}\n\nReport: {arguments.out / 'report.html'}")


def _columns(options: list[str]) -> dict[str, list[str]]:
    columns: dict[str, list[str]] = {}
    for option in options:
        role, equals, names = option.partition("=")
        if not equals:
            raise InputError(f"--column {option!r}: write ROLE=NAME, such as state=position.")
        columns.setdefault(role, []).extend(filter(None, names.split(",")))
    return columns
