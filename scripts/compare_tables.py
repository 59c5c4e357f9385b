"""Normalise the scores, and summarise them."""

from offshift.display.tables import write_results
from offshift.files import load_rows
from offshift.studies.compare import summaries
from offshift.workflow.job import Job


def main(job: Job) -> None:
    scores = summaries.normalized_scores(load_rows(*job.input.scores))
    write_results(job.output.scores, scores)
    write_results(
        job.output.datasets, summaries.with_returns(load_rows(*job.input.measures), scores)
    )
    write_results(job.output.summary, summaries.interquartile_means(scores))
    write_results(job.output.differences, summaries.paired_differences(scores))
