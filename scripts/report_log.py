"""Lay a log's summary out as a page."""

from offshift.assessment.page import log_page
from offshift.files import read_json, write_text
from offshift.workflow.job import Job


def main(job: Job) -> None:
    summary = read_json(job.input.summary)
    write_text(job.output.page, log_page(summary))
