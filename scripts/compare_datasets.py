"""Collect a world's datasets, measure them, and score the policies that are not learned."""

from functools import partial

from offshift.errors import InputError, NotApplicable
from offshift.files import save_rows
from offshift.learners.policy_file import load_policy
from offshift.studies.compare import collecting
from offshift.workflow.job import Job
from offshift.worlds.scoring import score, scoring_rng
from offshift.worlds.world_file import load_world


def main(job: Job) -> None:
    world, teacher = load_world(job.input.world), load_policy(job.input.teacher)
    env, seed, settings = job.wildcards.env, int(job.wildcards.seed), job.settings
    streams, episodes, entries = (
        partial(job.stream, env),
        settings["episodes"],
        settings["datasets"],
    )
    scores = [
        collecting.score_row(
            env, None, name, seed, score(world, policy, scoring_rng(seed), episodes)
        )
        for name, policy in collecting.reference_policies(world, teacher).items()
    ]
    coverage, measures = collecting.coverage_in(world, teacher, settings["rows"], streams), []
    for name, made in collecting.store_datasets(
        world, teacher, entries, job.output.folder, streams
    ):
        row = partial(collecting.score_row, env, name, "behavior", seed)
        if isinstance(made, NotApplicable):
            scores.append(row(None) | {"skipped": str(made)})
            continue
        data, players = made
        scores.append(row(collecting.behavior_score(world, players, episodes, scoring_rng(seed))))
        labels = {"env": env, "dataset": name, "seed": seed, "kind": entries[name]["kind"]}
        sizes = {"rows": len(data), "episodes": int(data.episodes[-1]) + 1}
        measures.append(labels | sizes | coverage(data))
    if not measures:
        raise InputError(f"compare.datasets: {scores[-1]['skipped']} Add one that is played.")
    save_rows(job.output.references, scores, settings=settings)
    save_rows(job.output.measures, measures, settings=settings)
