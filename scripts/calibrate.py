"""Measure error and coverage for one size of log and one behaviour."""

from offshift.datasets.rollouts import logging_player
from offshift.estimators.scoring import Estimators, calibrate
from offshift.files import save_rows
from offshift.seeds import generator
from offshift.workflow.job import Job
from offshift.worlds.evaluation_task import load_task


def main(job: Job) -> None:
    env, episodes, alpha = (
        job.wildcards.env,
        int(job.wildcards.episodes),
        float(job.wildcards.alpha),
    )
    task, rollouts = load_task(job.input.world), job.settings["rollouts"]
    player = logging_player(
        task.mdp, task.target, rollouts["epsilon"], alpha, propensities=rollouts["propensities"]
    )
    rng = generator(job.settings["seed"], "calibrate", env, episodes, alpha)
    logs = (
        player.episodes(episodes, rollouts["steps"], rng) for _ in range(job.settings["datasets"])
    )
    scores = calibrate(Estimators(task, job.settings["baselines"]), logs)
    rows = [
        {"env": env, "estimator": name, "episodes": episodes, "alpha": alpha} | score
        for name, score in scores.items()
    ]
    save_rows(job.output.rows, rows, settings=job.settings)
