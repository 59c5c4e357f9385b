"""Put the study on one page."""

from offshift.files import read_json, write_text
from offshift.report.study_page import study_page
from offshift.workflow.job import Job


def main(job: Job) -> None:
    manifest = read_json(job.input.manifest)
    write_text(job.output.page, study_page(job.input.results, manifest))
