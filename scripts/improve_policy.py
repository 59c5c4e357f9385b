"""Find the better policy that a log supports."""

from offshift.assessment.analysis import analyse
from offshift.files import save_arrays
from offshift.readers.policy_files import write_labelled
from offshift.readers.user_log import load_log
from offshift.workflow.job import Job


def main(job: Job) -> None:
    analysis = analyse(load_log(job.input.transitions), job.settings["gamma"], announce=print)
    improvement = analysis.improve()
    save_arrays(job.output.improvement, improvement, settings=job.settings)
    advice, policy, q_table = analysis.products(improvement)
    advice.save(job.output.advice)
    write_labelled(job.output.policy, policy)
    write_labelled(job.output.q_table, q_table)
