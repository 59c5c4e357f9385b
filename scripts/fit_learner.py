"""Learn a policy from transitions alone."""

from offshift.files import save_arrays
from offshift.learners.learner import fit
from offshift.studies.gridworld.bridge import action_table, sample_dataset
from offshift.workflow.job import Job
from offshift.worlds.gridworld import Board
from offshift.worlds.gridworld_features import Features


def main(job: Job) -> None:
    settings, rng = job.settings, job.rng("size", "dataset")
    features = Features(Board(int(job.wildcards.size)), settings["features"])
    path = job.input.transitions
    data = sample_dataset(path, features, settings["gamma"], settings["max_rows"], rng)
    policy = fit(data, settings["function"], rng, **settings["training"] | settings["arguments"])
    policy.save(job.output.weights, settings)
    save_arrays(job.output.policy, {"policy": action_table(features, policy)}, settings=settings)
