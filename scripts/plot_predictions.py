"""Show each model's predictions against its targets."""

from offshift.files import load_rows
from offshift.studies.gridworld.figures import plot_predictions
from offshift.workflow.job import Job


def main(job: Job) -> None:
    fits = [(labels, load_rows(*files)) for files, labels in job.settings["entries"]]
    plot_predictions(job.output.figure, fits)
