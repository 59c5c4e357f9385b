"""Find the better policy that a log supports, and its held-out value."""

from offshift.assessment.improvement import improve
from offshift.assessment.policy_tables import policy_table, q_table, save_improvement
from offshift.readers.policy_files import write_labelled
from offshift.readers.user_log import load_log
from offshift.workflow.job import Job


def main(job: Job) -> None:
    log = load_log(job.input.transitions)
    improvement = improve(log.model, job.settings["gamma"], log.reward_range, announce=print)
    save_improvement(job.output.improvement, improvement, settings=job.settings)
    write_labelled(job.output.policy, policy_table(log, improvement))
    write_labelled(job.output.q_table, q_table(log, improvement))
