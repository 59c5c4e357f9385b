"""Lay a target policy out over a world's states, and value it exactly."""

from offshift.files import save_arrays
from offshift.studies.targets import load_target
from offshift.workflow.job import Job
from offshift.worlds.evaluation_task import task_in
from offshift.worlds.world_file import load_world, world_arrays


def main(job: Job) -> None:
    world, settings = load_world(job.input.world), job.settings
    target = load_target(world, settings["target"], job.input.made_by)
    task = task_in(world, target, restarts=settings["restarts"])
    save_arrays(job.output.task, world_arrays(world) | task.to_arrays(), settings=settings)
