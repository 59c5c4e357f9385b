"""Write the main comparison, every scenario, and the starting tables themselves."""

from offshift.files import write_csv
from offshift.studies.warm_start.tables import load_runs, main_runs, start_table_rows, summary_rows
from offshift.workflow.job import Job


def main(job: Job) -> None:
    runs = load_runs(job.input.curves)
    write_csv(job.output.main, summary_rows(main_runs(runs)))
    write_csv(job.output.sweep, summary_rows(runs))
    write_csv(job.output.starts, start_table_rows(main_runs(runs)))
