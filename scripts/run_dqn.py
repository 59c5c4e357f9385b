"""Make one seed's reported runs, each start at its best point."""

from functools import partial

from offshift.files import load_rows, save_rows
from offshift.learners.policy_file import load_policy
from offshift.studies.fine_tuning.runs import Trial
from offshift.studies.fine_tuning.tuning import best_points
from offshift.studies.targets import load_target
from offshift.workflow.job import Job
from offshift.worlds.world_file import load_world


def main(job: Job) -> None:
    world, settings, names = load_world(job.input.world), job.settings, job.wildcards
    target = load_target(world, settings["target"], job.input.made_by)
    trial = Trial(world, target, settings, partial(job.stream, names.env))
    labels = {"env": names.env, "target": names.target, "seed": int(names.seed)}
    labels |= trial.references(load_policy(job.input.teacher))
    points = best_points(load_rows(*job.input.tuning))
    runs = [labels | trial.run(start, *point) for start, point in points.items()]
    save_rows(job.output.runs, runs, settings=settings)
