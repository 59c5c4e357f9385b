"""Read a user's log into numbered transitions."""

from offshift.readers.logs import read_log
from offshift.readers.user_log import save_log
from offshift.settings.logs import LogFormat
from offshift.workflow.job import Job


def main(job: Job) -> None:
    form = LogFormat(**job.settings["format"])
    log = read_log(job.settings["log"]["path"], form, job.settings["gamma"])
    save_log(job.output.transitions, log, settings=job.settings)
