"""List a world if it can be. For one table, also choose the target policy and value it."""

from offshift.files import save_arrays
from offshift.readers.environments import evaluation_task, read_world
from offshift.settings.ope import Environment
from offshift.workflow.job import Job
from offshift.worlds.table_world import TableWorld
from offshift.worlds.world_file import world_arrays


def main(job: Job) -> None:
    environment = Environment(**job.settings["environment"])
    world = read_world(environment)
    print(world)
    task = evaluation_task(environment, world).to_arrays() if isinstance(world, TableWorld) else {}
    save_arrays(job.output.world, {**world_arrays(world), **task}, settings=job.settings)
