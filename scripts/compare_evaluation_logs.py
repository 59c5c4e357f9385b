"""Collect a second log of each kind, which no policy is trained on."""

from functools import partial

from offshift.errors import NotApplicable
from offshift.files import save_rows
from offshift.learners.policy_file import load_policy
from offshift.studies.compare.collecting import store_datasets
from offshift.workflow.job import Job
from offshift.worlds.world import Listed
from offshift.worlds.world_file import load_world


def main(job: Job) -> None:
    world, teacher = load_world(job.input.world), load_policy(job.input.teacher)
    streams = partial(job.stream, job.wildcards.env)
    entries, rows = job.settings["datasets"], job.settings["rows"]
    if rows and isinstance(world, Listed):
        entries = {name: entry | {"rows": rows} for name, entry in entries.items()}
    made = store_datasets(world, teacher, entries, job.output.folder, streams)
    sizes = [
        {"dataset": name, "rows": 0 if isinstance(log, NotApplicable) else len(log[0])}
        for name, log in made
    ]
    save_rows(job.output.sizes, sizes, settings=job.settings)
