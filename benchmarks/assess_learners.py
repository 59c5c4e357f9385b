"""Score the learner that `offshift.assess` picks, against its true value.

python benchmarks/assess_learners.py [PROBLEM ...] [--logs 40]

A problem is one of log_problems.py or measured_problems.py.
"""

import argparse

import numpy as np
import pandas as pd
from assess_features import POLICY_STEPS, episodes_in
from log_problems import PROBLEMS
from measured_problems import SIMULATORS

import offshift
from offshift.seeds import generator


def counted(name, rng):
    """The contest, and the values of its pick, of the behaviour and of the best policy."""
    problem = PROBLEMS[name](rng)
    result = offshift.assess(problem.log(rng), gamma=problem.gamma, learners="all")
    advice = result.learned.advise(pd.DataFrame({"state": np.unique(problem.state)}))
    adopted = problem.adopted(advice.assign(state=np.unique(problem.state)))
    return result.summary["learners"], *map(problem.value, (adopted, problem.behavior, None))


def measured(name, rng):
    world = SIMULATORS[name]
    log = world.log(rng)
    result = offshift.assess(log, gamma=world.gamma, features=world.features, learners="all")
    policies = result.learned.probabilities, world.behavior, world.best
    episodes = episodes_in(world, POLICY_STEPS)
    return result.summary["learners"], *(world.value(policy, episodes) for policy in policies)


def score(contest, truth, before, best):
    estimate, verdict = contest["estimate"], contest["comparison"]["verdict"]
    low, high = (estimate[end] for end in ("low", "high"))
    right = "better" if truth > before + 1e-9 else "worse" if truth < before - 1e-9 else None
    return {
        "holds": (low is None or low <= truth) and (high is None or truth <= high),
        "bias": estimate["value"] - truth,
        "bias where it was picked": contest["candidates"][0]["value"] - truth,
        "error": abs(estimate["value"] - truth),
        "right": verdict == right,
        "wrong": verdict in {"better", "worse"} - {right},
        "gap closed": (truth - before) / (best - before) if best > before + 1e-9 else np.nan,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("problems", nargs="*", default=[*PROBLEMS, "offers", "pump"])
    parser.add_argument("--logs", type=int, default=40)
    arguments = parser.parse_args()
    for name in arguments.problems:
        trial = counted if name in PROBLEMS else measured
        rows = [score(*trial(name, generator(1, name, log))) for log in range(arguments.logs)]
        print(name, pd.DataFrame(rows).mean().round(3).to_dict(), flush=True)


if __name__ == "__main__":
    main()
