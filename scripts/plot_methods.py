"""Draw the win rates of the value models, or of the learners."""

from offshift.display.tables import read_results
from offshift.studies.gridworld.methods import learners, references, value_models
from offshift.studies.gridworld.score_figures import plot_methods
from offshift.workflow.job import Job


def main(job: Job) -> None:
    scores = read_results(job.input.scores, "win_rate")
    chosen = {"value_models": value_models, "learners": learners}[job.wildcards.methods]
    plot_methods(job.output.figure, chosen(scores), references(scores))
