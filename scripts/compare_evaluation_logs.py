"""Collect a second log of each kind, which no policy is trained on."""

from functools import partial

from offshift.learners.policy_file import load_policy
from offshift.studies.compare.collecting import store_datasets
from offshift.workflow.job import Job
from offshift.worlds.world_file import load_world


def main(job: Job) -> None:
    world, teacher = load_world(job.input.world), load_policy(job.input.teacher)
    streams = partial(job.stream, job.wildcards.env)
    for name, _ in store_datasets(
        world, teacher, job.settings["datasets"], job.output.folder, streams
    ):
        print(name)
