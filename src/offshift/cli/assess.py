"""`offshift assess`: judge a log of decisions, and find a better policy that it supports."""

import argparse
from pathlib import Path

from offshift.assessment.outputs import FILES, refuse_foreign_files, refuse_overwriting_inputs
from offshift.errors import InputError

DESCRIPTION = """\
Say whether a log is enough to learn from, what the logged behaviour and your own policy are
worth, and what better policy the data supports. The log has one row for each decision:

  episode,state,action,reward,next_state,terminated
  1,new,email,0,trial,0
  1,trial,call,20,paid,1

Only state, action and reward are required. Usual names such as s, a, r, sp, obs and done work
too, in any letter case. States and actions are labels: whole numbers or words."""
EXAMPLE = "example:\n  offshift assess log.csv --gamma 0.95 --policy mine.csv --out assessment"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description, parser.epilog = DESCRIPTION, EXAMPLE
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    add = parser.add_argument
    add("log", type=Path, help="CSV or TSV (also .gz), Parquet, or a Minari dataset's folder")
    add(
        "--gamma",
        type=float,
        required=True,
        help="worth of a reward delayed by one step, from 0 to 1; 1 needs episodes that end",
    )
    add("--out", type=Path, required=True, metavar="DIR", help=f"folder for {', '.join(FILES)}")
    add(
        "--policy",
        type=Path,
        metavar="FILE",
        help="a policy to evaluate: columns state, action and, if it is random, probability",
    )

    add = parser.add_argument_group("what the log does not say of itself").add_argument
    add(
        "--column",
        action="append",
        default=[],
        metavar="ROLE=NAME",
        help="the column that holds state, action, reward, next_state, episode, step, terminated, "
        "truncated, done or behavior_prob; repeat the option for each role; state=row,col makes "
        "one label of several columns",
    )
    for option, text in (
        ("--start-states", "where play starts, equally often (default: episodes' first states)"),
        ("--terminal-states", "states that end an episode"),
        ("--actions", "every possible action (default: those in the log)"),
    ):
        add(option, nargs="+", action="extend", default=[], metavar="LABEL", help=text)
    add(
        "--reward-range",
        nargs=2,
        type=float,
        metavar=("LOW", "HIGH"),
        help="limits of one reward (default: the rewards seen, and 0)",
    )
    add(
        "--ends",
        choices=["terminated", "truncated", "time-limit"],
        help="what a lone done flag or, without one, an episode's last row means: a real ending, "
        "a stop in recording, or a real ending except in the longest episodes",
    )


def run(arguments: argparse.Namespace) -> None:
    columns = _columns(arguments.column)
    # Saving checks this too, but only after all the work.
    refuse_overwriting_inputs(arguments.out, [p for p in (arguments.log, arguments.policy) if p])
    refuse_foreign_files(arguments.out)
    # The other commands, and --help, should not wait for pandas and SciPy.
    from offshift.assessment.api import assess

    assessment = assess(
        arguments.log,
        gamma=arguments.gamma,
        policy=arguments.policy,
        columns=columns,
        start_states=arguments.start_states,
        terminal_states=arguments.terminal_states,
        actions=arguments.actions,
        reward_range=arguments.reward_range,
        ends=arguments.ends,
    )
    assessment.save(arguments.out)
    print(f"{assessment}\n\nReport: {arguments.out / 'report.html'}")


def _columns(options: list[str]) -> dict[str, list[str]]:
    columns: dict[str, list[str]] = {}
    for option in options:
        role, _, names = option.partition("=")
        if not names:
            raise InputError(f"--column {option!r}: write ROLE=NAME, such as state=position.")
        columns.setdefault(role, []).extend(names.split(","))
    return columns
