"""Show where each dataset's rows lie."""

from offshift.files import load_arrays
from offshift.studies.gridworld.figures import plot_visitation
from offshift.workflow.job import Job


def main(job: Job) -> None:
    entries = job.settings["entries"]
    datasets = {labels["dataset"]: load_arrays(file) for (file,), labels in entries}
    plot_visitation(job.output.figure, entries[0][1]["size"], datasets)
