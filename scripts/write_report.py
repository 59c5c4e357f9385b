"""Put the study on one page."""

import json
from pathlib import Path

from offshift.files import reading, write_text
from offshift.report.study_page import study_page
from offshift.workflow.job import Job


def main(job: Job) -> None:
    with reading(job.input.manifest):
        manifest = json.loads(Path(job.input.manifest).read_text(encoding="utf-8"))
    write_text(job.output.page, study_page(job.input.results, manifest))
