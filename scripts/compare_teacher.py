"""Train a world's teacher, and keep its stages."""

from offshift.learners.teacher import train_teacher
from offshift.settings.networks import Online
from offshift.workflow.job import Job
from offshift.worlds.world_file import load_world


def main(job: Job) -> None:
    world, settings = load_world(job.input.world), Online(**job.settings["teacher"])
    train_teacher(world, settings, job.rng("env")).save(job.output.teacher, job.settings)
