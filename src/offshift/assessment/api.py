"""`offshift.assess`: from a log to values, coverage and an improved policy."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

from offshift.assessment.improvement import ROUNDS, improve
from offshift.assessment.outputs import FILES, refuse_foreign_files, refuse_overwriting_inputs
from offshift.assessment.policy_tables import policy_table, q_table
from offshift.assessment.summary import summarize
from offshift.assessment.text import summary_text
from offshift.files import atomic, write_json, write_text
from offshift.readers.logs import read_log
from offshift.readers.policy_files import read_policy, write_labelled
from offshift.readers.user_tables import TableSource
from offshift.settings.base import validated
from offshift.settings.logs import Question


@dataclass(frozen=True, repr=False)
class Assessment:
    """What a log shows. Printing it gives the command's summary.

    Attributes:
        summary: The content of `summary.json`.
        policy: The improved policy: `state`, `action`, `probability`.
        q_table: Its action values: `state`, `action`, `q`, and the `rows` behind each.
        inputs: The files that were read, which `save` will not overwrite.
    """

    summary: dict[str, Any]
    policy: pd.DataFrame
    q_table: pd.DataFrame
    inputs: list[Path]

    @property
    def estimates(self) -> pd.DataFrame:
        """One row for each policy and estimator. An interval's unbounded end is infinite."""
        table = pd.DataFrame(self.summary["estimates"]).astype({"low": float, "high": float})
        return table.fillna({"low": -np.inf, "high": np.inf})

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write `summary.json`, `policy.csv`, `q_table.csv` and `report.html`: all or none."""
        # Matplotlib takes longer to import than a small log takes to assess.
        from offshift.assessment.page import log_page

        folder = Path(folder)
        refuse_overwriting_inputs(folder, self.inputs)
        refuse_foreign_files(folder)
        page = log_page(self.summary)
        with ExitStack() as stack:
            policy, values, report, summary = (
                stack.enter_context(atomic(folder / name)) for name in FILES
            )
            write_labelled(policy, self.policy)
            write_labelled(values, self.q_table)
            write_text(report, page)
            write_json(summary, self.summary)

    def __repr__(self) -> str:
        return summary_text(self.summary)


def assess(
    log: Any, *, gamma: float, policy: TableSource | None = None, **log_format: Any
) -> Assessment:
    """Say whether a log is enough, what policies are worth, and what better one it supports.

    Args:
        log: A CSV, TSV or Parquet path, a DataFrame, or a Minari dataset or its folder.
        gamma: The worth of a reward delayed by one step, from 0 to 1.
        policy: A path or DataFrame with `state`, `action` and maybe `probability`, to evaluate.
        log_format: What the log does not say of itself: `columns` (role to name or names),
            `start_states`, `terminal_states`, `actions`, `reward_range` and `ends`.

    Raises:
        InputError: A file or an argument cannot be used. The message gives the fix.
    """
    question = validated(Question, {"gamma": gamma, **log_format}, "The options")
    with _progress(stages=ROUNDS + 5) as begin:
        begin("reading the log")
        user_log = read_log(log, question)
        begin("counting")
        target = None if policy is None else read_policy(policy, user_log, question)
        improvement = improve(user_log.model, question.gamma, user_log.reward_range, begin)
        begin("valuing policies")
        summary = summarize(user_log, question, improvement, target)
    return Assessment(
        summary,
        policy_table(user_log, improvement),
        q_table(user_log, improvement),
        [Path(source).resolve() for source in (log, policy) if isinstance(source, str | Path)],
    )


@contextmanager
def _progress(stages: int) -> Iterator[Callable[[str], None]]:
    """Yield a function that names the next stage on a bar, shown only on a terminal."""
    shape = "{desc:<24} {bar:24} {elapsed}"
    with tqdm(total=stages, disable=None, leave=False, bar_format=shape) as bar:

        def begin(stage: str) -> None:
            bar.update()
            bar.set_description_str(stage)

        yield begin
