"""Check a log, and value the behaviour, the improved policy and the user's own."""

from offshift.assessment.analysis import analyse
from offshift.assessment.summary import summarize
from offshift.assessment.targets import named_policies, read_target
from offshift.files import load_arrays, load_rows, write_json
from offshift.readers.user_log import load_log
from offshift.settings.logs import Question
from offshift.workflow.job import Job


def main(job: Job) -> None:
    log, question = load_log(job.input.transitions), Question(**job.settings["question"])
    sources = [each.get("path") or each["function"] for each in job.settings["policies"]]
    targets = {name: read_target(s, log, question) for name, s in named_policies(sources).items()}
    analysis = analyse(log, question.gamma, announce=print)
    improvement = load_arrays(job.input.improvement)
    contest = next(iter(load_rows(*job.input.contest)), None)
    write_json(job.output.summary, summarize(analysis, question, improvement, targets, contest))
