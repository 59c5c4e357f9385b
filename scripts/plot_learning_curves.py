"""Show how the teachers learned."""

from offshift.display.tables import read_results
from offshift.studies.gridworld.figures import plot_learning_curves
from offshift.workflow.job import Job


def main(job: Job) -> None:
    curves = [
        (labels, read_results(file, "td_loss")) for (file,), labels in job.settings["entries"]
    ]
    plot_learning_curves(job.output.figure, curves)
