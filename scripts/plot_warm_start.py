"""Draw the main comparison's learning curves, and the regret in every scenario."""

from offshift.studies.warm_start.figures import plot_learning_curves, plot_regrets
from offshift.studies.warm_start.tables import load_runs, main_runs
from offshift.workflow.job import Job


def main(job: Job) -> None:
    runs = load_runs(job.input.curves)
    plot_learning_curves(job.output.curves, main_runs(runs))
    plot_regrets(job.output.sweep, runs)
