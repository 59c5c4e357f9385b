"""Value the learners' policies and the teacher's stages from each evaluation log."""

from dataclasses import asdict

from offshift.errors import NotApplicable, naming
from offshift.estimators.estimator import estimate
from offshift.estimators.scoring import designers_limits
from offshift.files import Row, load_rows, save_rows
from offshift.learners.policy_file import load_policy
from offshift.settings.methods import ESTIMATORS
from offshift.studies.compare.collecting import teacher_pool
from offshift.studies.compare.policies import dataset_in, learned_pool
from offshift.workflow.job import Job
from offshift.worlds.scoring import score, scoring_rng
from offshift.worlds.table_world import TableWorld
from offshift.worlds.world_file import load_world


def main(job: Job) -> None:
    world, settings = load_world(job.input.world), job.settings
    env, seed, estimator = job.wildcards.env, int(job.wildcards.seed), job.wildcards.estimator
    teachers = [
        (name, policy, asdict(score(world, policy, scoring_rng(seed), settings["episodes"])))
        for name, policy in teacher_pool(load_policy(job.input.teacher), settings["stages"]).items()
    ]
    learners = list(zip(job.input.policies, map(load_rows, job.input.scores), strict=True))
    arguments = settings["arguments"]
    if isinstance(world, TableWorld) and settings["function"] in ESTIMATORS:
        arguments = designers_limits(world.mdp, world.gamma) | arguments
    rows: list[Row] = []
    for dataset in settings["datasets"]:
        if (log := dataset_in(job.input.logs, dataset)) is None:
            continue
        for name, policy, truth in [*learned_pool(learners, dataset), *teachers]:
            row = {"env": env, "dataset": dataset, "estimator": estimator, "seed": seed}
            row |= {"policy": name, "truth": truth["value"]}
            row |= {"truth_low": truth["low"], "truth_high": truth["high"]}
            rng = job.stream(env, dataset, name)
            with naming(f"estimators.{estimator}, on {env}'s {dataset} data"):
                try:
                    found = estimate(log, policy, settings["function"], rng, **arguments)
                    rows.append(row | asdict(found))
                except NotApplicable as reason:
                    rows.append(row | {"skipped": str(reason)})
    save_rows(job.output.rows, rows, settings=settings)
