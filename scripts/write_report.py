"""Put the study on one page."""

from offshift.files import read_json, write_text
from offshift.report.study_page import findings, study_page
from offshift.workflow.job import Job


def main(job: Job) -> None:
    manifest = read_json(job.input.manifest)
    write_text(job.output.page, study_page(job.input.results, manifest))
    write_text(job.output.findings, "".join(f"{line}\n" for line in findings(job.input.results)))
