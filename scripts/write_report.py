"""Put the study on one page."""

from offshift.files import read_json, write_text
from offshift.report.study_page import study_page
from offshift.report.study_report import study_report
from offshift.workflow.job import Job


def main(job: Job) -> None:
    report, manifest = study_report(job.input.results), read_json(job.input.manifest)
    write_text(job.output.page, study_page(report, job.input.results, manifest))
    write_text(job.output.findings, "".join(f"{line}\n" for line in report.findings))
