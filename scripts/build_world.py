"""Read a model, choose the target policy and find its exact value."""

from offshift.readers.environments import build_world
from offshift.settings.ope import Environment
from offshift.workflow.job import Job
from offshift.worlds.tabular import save_world


def main(job: Job) -> None:
    world = build_world(Environment(**job.settings["environment"]))
    save_world(job.output.world, world, settings=job.settings)
