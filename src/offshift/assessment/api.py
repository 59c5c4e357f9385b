"""`offshift.assess`: from a log to values, verdicts and an improved policy."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

from offshift.assessment.advice import Advice
from offshift.assessment.analysis import analyse
from offshift.assessment.outputs import LEARNED, refuse_foreign_files, refuse_overwriting_inputs
from offshift.assessment.summary import summarize
from offshift.assessment.targets import named_policies, read_target
from offshift.assessment.text import summary_text
from offshift.files import atomic, write_json, write_text
from offshift.readers.logs import read_log
from offshift.readers.policy_files import write_labelled
from offshift.readers.user_tables import TableSource
from offshift.settings.base import validated
from offshift.settings.logs import Question

QUIET_SECONDS = 15


@dataclass(frozen=True, repr=False)
class Assessment:
    """What a log shows. Printing it gives the command's summary.

    Attributes:
        summary: The content of `summary.json`.
        advice: The improved policy, as `policy.npz` holds it.
        policy: The same as a table or, where states are measured, its short rule.
        q_table: Its action values, and the `rows` behind each.
        inputs: The files that were read, which `save` will not overwrite.
        learned: The best policy of the `learners`, if any were tried, as `learned.npz` holds it.
    """

    summary: dict[str, Any]
    advice: Advice
    policy: pd.DataFrame
    q_table: pd.DataFrame
    inputs: list[Path]
    learned: Advice | None = None

    @property
    def estimates(self) -> pd.DataFrame:
        """One row for each policy and estimator. An interval's unbounded end is infinite."""
        return _with_infinities(self.summary["estimates"])

    @property
    def comparisons(self) -> pd.DataFrame:
        """Each policy's gain over the behaviour, and the verdict."""
        return _with_infinities(self.summary["comparisons"])

    def act(self, rows: TableSource, seed: int | np.random.Generator | None = None) -> np.ndarray:
        """The improved policy's action for each row. Unchanged rows draw from the behaviour."""
        return self.advice.act(rows, seed)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the files of `offshift assess`: all or none."""
        # Matplotlib takes longer to import than a small log takes to assess.
        from offshift.assessment.page import log_page

        folder, files = Path(folder), self.summary["files"]
        refuse_overwriting_inputs(folder, files, self.inputs)
        refuse_foreign_files(folder, files)
        page = log_page(self.summary)
        with ExitStack() as stack:
            paths = {name: stack.enter_context(atomic(folder / name)) for name in files}
            self.advice.save(paths["policy.npz"])
            if self.learned:
                self.learned.save(paths[LEARNED])
            write_labelled(paths["policy.csv"], self.policy)
            write_labelled(paths["q_table.csv"], self.q_table)
            write_text(paths["report.html"], page)
            write_json(paths["summary.json"], self.summary)

    def __repr__(self) -> str:
        return summary_text(self.summary)


def assess(
    log: Any,
    *,
    gamma: float | None = None,
    policy: Any = None,
    learners: Any = (),
    **log_format: Any,
) -> Assessment:
    """Say whether a log is enough, what policies are worth, and what better one it supports.

    Args:
        log: A table's path, a DataFrame, or a Minari dataset or its folder or id.
        gamma: The worth of a reward delayed by one step, from 0 to 1. One-step logs need none.
        policy: To evaluate: a table, a saved policy, or a function from a DataFrame of states to
            actions or probabilities. Or a list of those, or a dict of them by name.
        learners: Built-in learners to try, or "all". The best is reported, and kept as `learned`.
        log_format: What the log does not say of itself, such as `features` and `columns`.

    Raises:
        InputError: A file or an argument cannot be used. The message gives the fix.
    """
    question = validated(
        Question, {"gamma": gamma, "learners": learners, **log_format}, "The options"
    )
    sources = named_policies(policy)
    with _progress() as announce:
        announce("reading the log")
        user_log = read_log(log, question, question.gamma)
        targets = {name: read_target(each, user_log, question) for name, each in sources.items()}
        learned, contest = None, None
        if question.learners:
            from offshift.assessment.contest import try_learners

            learned, contest = try_learners(user_log, question.gamma, question.learners, announce)
        analysis = analyse(user_log, question.gamma, announce)
        improvement = analysis.improve()
        products = analysis.products(improvement)
        summary = summarize(analysis, question, improvement, targets, contest)
    paths = [each for each in (log, *sources.values()) if isinstance(each, str | os.PathLike)]
    return Assessment(summary, *products, [Path(path).resolve() for path in paths], learned)


def _with_infinities(rows: list[dict[str, Any]]) -> pd.DataFrame:
    table = pd.DataFrame(rows)
    ends = {
        name: np.inf * (1 if "high" in name else -1)
        for name in table
        if name.endswith(("low", "high"))
    }
    return table.astype(dict.fromkeys(ends, float)).fillna(ends)


@contextmanager
def _progress() -> Iterator[Callable[[str], None]]:
    """Yield a function that names the stage under way: on a terminal, or else in a long run."""
    began = time.monotonic()

    def in_plain_lines(stage: str) -> None:
        if (seconds := time.monotonic() - began) > QUIET_SECONDS:
            print(f"{seconds:.0f} s: {stage}", file=sys.stderr, flush=True)

    with tqdm(disable=None, leave=False, bar_format="{elapsed} {desc}") as bar:
        yield in_plain_lines if bar.disable else bar.set_description_str
