"""Make starting Q tables: one set for tuning, and another for the reported runs."""

import numpy as np

from offshift.files import save_arrays
from offshift.seeds import generator
from offshift.studies.warm_start.start_tables import Logs, StartMaker
from offshift.workflow.job import Job
from offshift.worlds.evaluation_task import load_task


def main(job: Job) -> None:
    settings = job.settings
    maker = StartMaker(
        load_task(job.input.world), load_task(job.input.online).mdp, settings["gamma"]
    )
    arrays = {"inits": np.array(settings["inits"]), "optimum": np.array(maker.optimum)}
    logs = Logs(**settings["logs"]) if "logs" in settings else None
    for use, count in (("tuning", settings["tuning_runs"]), ("reported", settings["datasets"])):
        rngs = [generator(settings["seed"], "make_starts", use, index) for index in range(count)]
        if logs:
            tables, targets = zip(*(maker.from_log(logs, rng) for rng in rngs), strict=True)
            arrays |= {"target_value": np.array(targets), "quality": np.array(logs.quality)}
            arrays |= {"transitions": np.array(logs.trajectories * logs.steps)}
        else:
            tables = tuple(maker.without_log(settings["published"], rng) for rng in rngs)
        arrays[use] = np.array([[drawn[init] for drawn in tables] for init in settings["inits"]])
    save_arrays(job.output.starts, arrays, settings=settings)
