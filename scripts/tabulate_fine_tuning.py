"""Write each start's measures over seeds, and the runs and curves behind them."""

from offshift.display.tables import write_results
from offshift.files import load_rows
from offshift.studies.fine_tuning.tables import KEYS, curves_of, run_measures, summary
from offshift.workflow.job import Job


def main(job: Job) -> None:
    curves = curves_of(load_rows(*job.input.runs))
    runs = run_measures(curves)
    write_results(job.output.summary, summary(runs))
    write_results(job.output.runs, runs)
    columns = [*KEYS, "seed", "checkpoint", "steps", "value", "normalized"]
    write_results(job.output.curves, curves[columns])
