"""Draw how each neural run approached the closed form."""

from offshift.files import load_arrays
from offshift.report.ope_figures import plot_convergence
from offshift.workflow.job import Job


def main(job: Job) -> None:
    plot_convergence(job.output.figure, [load_arrays(path) for path in job.input.curves])
