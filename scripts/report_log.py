"""Lay a log's summary out as a page."""

import json
from pathlib import Path

from offshift.files import reading, write_text
from offshift.report.log_page import log_page
from offshift.workflow.job import Job


def main(job: Job) -> None:
    with reading(job.input.summary):
        summary = json.loads(Path(job.input.summary).read_bytes())
    write_text(job.output.page, log_page(summary))
