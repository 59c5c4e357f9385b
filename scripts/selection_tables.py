"""Set the estimates beside the truth, and judge each estimator's pick."""

from offshift.display.tables import read_results, write_results
from offshift.files import load_rows
from offshift.studies.compare.selection import normalized_estimates, selection_table
from offshift.workflow.job import Job


def main(job: Job) -> None:
    scores = read_results(job.input.scores)
    estimates = normalized_estimates(load_rows(*job.input.estimates), scores)
    write_results(job.output.estimates, estimates)
    write_results(job.output.selection, selection_table(estimates))
