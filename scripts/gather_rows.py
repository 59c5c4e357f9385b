"""Join the rows that many jobs stored into one table."""

from offshift.files import load_rows, write_csv
from offshift.workflow.job import Job


def main(job: Job) -> None:
    write_csv(job.output.table, load_rows(*job.input.rows))
