"""Draw the learners' scores: by dataset, over all worlds, and against the data's quality."""

from offshift.display.tables import read_results
from offshift.studies.compare import figures
from offshift.workflow.job import Job


def main(job: Job) -> None:
    scores = read_results(job.input.scores)
    figures.plot_scores(job.output.scores, scores)
    figures.plot_interquartile_means(job.output.summary, read_results(job.input.summary))
    figures.plot_against_data(job.output.datasets, scores, read_results(job.input.datasets))
