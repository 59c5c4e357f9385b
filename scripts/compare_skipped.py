"""List the combinations that do not apply, and why."""

from offshift.display.tables import write_results
from offshift.files import load_rows
from offshift.studies.compare.summaries import skipped
from offshift.workflow.job import Job


def main(job: Job) -> None:
    write_results(job.output.table, skipped(load_rows(*job.input.rows)))
