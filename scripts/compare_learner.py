"""Fit one learner to each dataset of a world and seed, and score each policy."""

from contextlib import nullcontext
from functools import partial
from pathlib import Path

from offshift.errors import NotApplicable, naming
from offshift.files import save_rows
from offshift.learners.learner import fit, seeding_libraries
from offshift.studies.compare.collecting import score_row
from offshift.studies.compare.policies import dataset_in, store_policy
from offshift.workflow.job import Job
from offshift.worlds.policy import FunctionPolicy
from offshift.worlds.scoring import score, scoring_rng
from offshift.worlds.world_file import load_world


def main(job: Job) -> None:
    world, settings, rows = load_world(job.input.world), job.settings, []
    env, seed, learner = job.wildcards.env, int(job.wildcards.seed), job.wildcards.learner
    arguments = settings["training"] | settings["arguments"]
    Path(job.output.folder).mkdir(parents=True, exist_ok=True)
    for name in settings["datasets"]:
        if (data := dataset_in(job.input.datasets, name)) is None:
            continue
        row = partial(score_row, env, name, learner, seed)
        with naming(f"learners.{learner}, on {env}'s {name} data"):
            try:
                # Learners share a stream, which pairs their results.
                policy = fit(data, settings["function"], job.stream(env, name), **arguments)
            except NotApplicable as reason:
                rows.append(row(None) | {"skipped": str(reason)})
                continue
            is_code = isinstance(policy, FunctionPolicy)
            with seeding_libraries(job.stream(env, name, "play")) if is_code else nullcontext():
                rows.append(row(score(world, policy, scoring_rng(seed), settings["episodes"])))
                log = dataset_in(job.input.logs[0], name) if job.input.logs else None
                store_policy(policy, job.output.folder, name, log, settings)
    save_rows(job.output.scores, rows, settings=settings)
