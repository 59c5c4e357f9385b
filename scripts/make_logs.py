"""Log the behaviour policy and the target itself."""

from offshift.datasets.rollouts import logging_player
from offshift.datasets.transitions import save_transitions
from offshift.seeds import generator
from offshift.workflow.job import Job
from offshift.worlds.evaluation_task import load_task


def main(job: Job) -> None:
    task, rollouts = load_task(job.input.world), job.settings["rollouts"]
    for role, alpha in (("behavior", rollouts["alpha"]), ("target", 1)):
        # The stream ignores the environment's name, so two questions about one model share a log.
        rng = generator(int(job.wildcards.seed), "make_logs", role)
        player = logging_player(
            task.mdp,
            task.target,
            rollouts["epsilon"],
            alpha,
            propensities=rollouts["propensities"],
        )
        log = player.trajectories(rollouts["trajectories"], rollouts["steps"], rng)
        save_transitions(getattr(job.output, role), log, settings=job.settings)
