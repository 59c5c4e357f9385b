"""Fit some learners to a log, pick the best, and value it."""

from offshift.assessment.contest import try_learners
from offshift.files import save_rows
from offshift.readers.user_log import load_log
from offshift.workflow.job import Job


def main(job: Job) -> None:
    log, settings = load_log(job.input.transitions), job.settings
    learned, contest = try_learners(log, settings["gamma"], settings["learners"], announce=print)
    learned.save(job.output.learned)
    save_rows(job.output.contest, [contest], settings=settings)
