"""Record the resolved config and the versions that ran it."""

from offshift.files import stamp, write_json
from offshift.workflow.job import Job
from offshift.workflow.manifest import versions


def main(job: Job) -> None:
    found = job.settings["versions"] | versions()
    write_json(job.output.manifest, stamp(job.settings["config"]) | {"versions": found})
