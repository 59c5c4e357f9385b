"""The last lines of a run."""

from collections.abc import Iterator, Mapping, Sequence

_MOST_CAUSES = 5


def failure_lines(failures: Sequence[Mapping[str, str]]) -> Iterator[str]:
    """Each distinct cause, with the log of the first job that it stopped."""
    logs: dict[str, list[str]] = {}
    for failure in failures:
        logs.setdefault(failure["cause"], []).append(failure["log"])
    for cause, (first, *others) in list(logs.items())[:_MOST_CAUSES]:
        yield f"error: {cause}"
        yield f"  log: {first}" + (f" (and {len(others)} more like it)" if others else "")
    if len(logs) > _MOST_CAUSES:
        yield f"Jobs failed for {len(logs) - _MOST_CAUSES} more reasons, which their logs give."
