"""How a run ends: with its findings, or with the cause of its failure."""

import sys
import traceback
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from offshift.errors import InputError

_MOST_CAUSES = 5


@contextmanager
def stopping_on_errors() -> Iterator[None]:
    """End the run. Snakemake would instead drop the rule, and trust any files that it had made."""
    try:
        yield
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
    except Exception:
        traceback.print_exc()
        sys.exit(1)


def finding_lines(report: Any) -> list[str]:
    """From the outputs of the rule that writes the report."""
    found = Path(report.findings).read_text(encoding="utf-8").splitlines()
    return ["", *(f"- {line}" for line in found), f"Report: {report.page}"]


def failure_lines(failures: Sequence[Mapping[str, str]]) -> Iterator[str]:
    """Each distinct cause, with the log of the first job that it stopped."""
    logs: dict[str, list[str]] = {}
    for failure in failures:
        logs.setdefault(failure["cause"], []).append(failure["log"])
    for cause, (first, *others) in list(logs.items())[:_MOST_CAUSES]:
        yield f"error: {cause}"
        if first:
            yield f"  log: {first}" + (f" (and {len(others)} more like it)" if others else "")
    if len(logs) > _MOST_CAUSES:
        yield f"Jobs failed for {len(logs) - _MOST_CAUSES} more reasons, which their logs give."
