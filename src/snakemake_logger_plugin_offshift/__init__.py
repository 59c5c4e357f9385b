"""`--logger offshift`: one progress bar with the time left, or a short line for each job.

Snakemake finds logger plugins by this package's name. Its full output stays in `.snakemake/log`.
"""

import logging
import sys
from collections import defaultdict
from typing import Any

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent
from tqdm import tqdm

# The openings of messages that say nothing new.
_ROUTINE = (
    *("Assuming unrestricted", "Config file", "Building DAG", "Using shell", "Group jobs:"),
    *("Conda environments:", "Activating conda", "Select jobs", "Submitted", "Job ", "SLURM run"),
    *("Shutting down", "Exiting because", "WorkflowError:\nAt least one job"),
    *("Complete log", "Elapsed time"),
)
_HIDDEN = {
    LogEvent.WORKFLOW_STARTED,
    LogEvent.RESOURCES_INFO,
    LogEvent.JOB_STARTED,
    LogEvent.GROUP_INFO,
    LogEvent.GROUP_ERROR,
    LogEvent.PROGRESS,
}
# In the command of every rule of ours. Such a job's failure is explained when the run ends.
_RUNNER = "workflow/runner.py"


class LogHandler(LogHandlerBase):
    writes_to_stream = True
    writes_to_file = has_filter = has_formatter = needs_rulegraph = False

    def __post_init__(self) -> None:
        # With `--quiet rules`, no job's start is announced.
        self._names: dict[int, str] = defaultdict(lambda: "a job")
        self._running: dict[int, str] = {}
        self._bar: tqdm | None = None

    def emit(self, record: logging.LogRecord) -> None:
        details, event = vars(record), getattr(record, "event", None)
        if self.common_settings.dryrun or self.common_settings.verbose:
            self._write(self.format(record))
        elif event == LogEvent.RUN_INFO:
            self._begin(details["stats"]["total"])
        elif event == LogEvent.JOB_INFO:
            self._started(details)
        elif event == LogEvent.JOB_FINISHED:
            self._finished(details["job_id"])
        elif event == LogEvent.JOB_ERROR and _RUNNER in (details["shellcmd"] or ""):
            self._running.pop(details["jobid"], None)
            self._write(f"failed: {self._names[details['jobid']]}")
        elif event not in _HIDDEN and not _is_routine(record):
            self._write(self.format(record))

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
        super().close()

    def _begin(self, total: int) -> None:
        # Off a terminal the bar only keeps count, since it would never be redrawn in place.
        never = 0 if sys.stderr.isatty() else float("inf")
        shape = "{n}/{total} jobs |{bar:20}| {elapsed}, about {remaining} left{postfix}"
        self._bar = tqdm(
            total=total, bar_format=shape, smoothing=0, miniters=1, delay=never, dynamic_ncols=True
        )

    def _started(self, job: dict[str, Any]) -> None:
        self._names[job["jobid"]] = " ".join([job["rule_name"], *job["wildcards"].values()])
        self._running[job["jobid"]] = job["rule_name"]
        self._show_running()

    def _finished(self, job: int) -> None:
        self._running.pop(job, None)
        if (bar := self._bar) is None:
            return
        bar.update()
        self._show_running()
        if not sys.stderr.isatty():
            left = bar.format_dict["elapsed"] * (bar.total - bar.n) / bar.n
            self._write(
                f"{bar.n}/{bar.total}, {bar.format_interval(left)} left: {self._names[job]}"
            )

    def _show_running(self) -> None:
        if self._bar is not None and sys.stderr.isatty():
            self._bar.set_postfix_str(" ".join(dict.fromkeys(self._running.values())))

    def _write(self, text: str) -> None:
        # Snakemake's messages without text arrive as the word.
        if text in ("", "None"):
            return
        write = tqdm.write if sys.stderr.isatty() else print
        write(text, file=sys.stderr)


def _is_routine(record: logging.LogRecord) -> bool:
    message = record.getMessage()
    return message.startswith(_ROUTINE) or (record.levelno >= logging.ERROR and _RUNNER in message)
