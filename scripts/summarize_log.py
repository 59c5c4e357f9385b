"""Measure a log's coverage, and value the behaviour and the user's policy."""

from offshift.assessment.policy_tables import load_improvement
from offshift.assessment.summary import summarize
from offshift.files import write_json
from offshift.readers.policy_files import read_policy
from offshift.readers.user_log import load_log
from offshift.settings.logs import Question
from offshift.workflow.job import Job


def main(job: Job) -> None:
    log = load_log(job.input.transitions)
    question, policy = Question(**job.settings["question"]), job.settings["policy"]
    target = read_policy(policy["path"], log, question) if policy else None
    improvement = load_improvement(job.input.improvement)
    write_json(job.output.summary, summarize(log, question, improvement, target))
