"""Make the reported runs, each start at its best point of the grid."""

from offshift.files import load_arrays, load_rows, save_arrays
from offshift.seeds import generator
from offshift.settings.warm_start import QLearning
from offshift.studies.warm_start.tuning import best_points, learn
from offshift.workflow.job import Job
from offshift.worlds.evaluation_task import load_task


def main(job: Job) -> None:
    starts, settings = load_arrays(job.input.starts), QLearning(**job.settings["q_learning"])
    points = best_points(load_rows(job.input.tuning))
    del starts["tuning"]
    tables = starts.pop("reported")
    datasets = tables.shape[1]

    curves = learn(
        load_task(job.input.online).mdp,
        dict(zip(starts["inits"].tolist(), tables, strict=True)),
        points,
        settings,
        generator(job.settings["seed"], "run_q_learning"),
        job.settings["runs"],
    )

    env, learn_in = job.wildcards.env, job.settings["learn_in"]
    label = f"{learn_in}_from_{env}" if learn_in else env
    arrays = starts | {"env": label, "steps": settings.steps, "datasets": datasets}
    arrays |= {name: [point[name] for point in points] for name in ("learning_rate", "epsilon")}
    arrays |= {"first_table": tables[:, 0], "value": curves.value, "reward": curves.reward}
    save_arrays(job.output.curves, arrays, settings=job.settings)
