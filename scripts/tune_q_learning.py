"""Try every start at every point of the grid."""

from offshift.files import load_arrays, save_rows
from offshift.seeds import generator
from offshift.settings.warm_start import QLearning
from offshift.studies.warm_start.tuning import tune
from offshift.workflow.job import Job
from offshift.worlds.evaluation_task import load_task


def main(job: Job) -> None:
    starts = load_arrays(job.input.starts)
    rows = tune(
        load_task(job.input.online).mdp,
        float(starts["optimum"]),
        dict(zip(starts["inits"].tolist(), starts["tuning"], strict=True)),
        job.settings["learning_rates"],
        job.settings["epsilons"],
        QLearning(**job.settings["q_learning"]),
        generator(job.settings["seed"], "tune_q_learning"),
    )
    save_rows(job.output.tuning, rows, settings=job.settings)
