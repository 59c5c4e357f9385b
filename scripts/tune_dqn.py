"""Try every start at every point of the grid, on a log that no reported run shares."""

from functools import partial
from itertools import product

from offshift.files import save_rows
from offshift.progress import with_progress
from offshift.studies.fine_tuning.runs import Trial
from offshift.studies.targets import load_target
from offshift.workflow.job import Job
from offshift.worlds.world_file import load_world


def main(job: Job) -> None:
    world, settings = load_world(job.input.world), job.settings
    target = load_target(world, settings["target"], job.input.made_by)
    trial = Trial(world, target, settings, partial(job.stream, job.wildcards.env))
    grid = list(product(settings["starts"], settings["learning_rates"], settings["epsilons"]))
    runs = [trial.run(*point) for point in with_progress(grid, "tuning")]
    save_rows(job.output.runs, runs, settings=settings)
