"""Score `offshift.assess` on logs of measurements, against values from long simulations.

python benchmarks/assess_features.py [PROBLEM ...] [--logs 40] [--no-propensities]
"""

import argparse
import time
from dataclasses import replace

import numpy as np
import pandas as pd
from measured_problems import SIMULATORS, Simulator

import offshift
from offshift.assessment.analysis import analyse
from offshift.assessment.targets import read_target
from offshift.readers.logs import read_log
from offshift.seeds import generator
from offshift.settings.logs import LogFormat

# Steps that a simulation may take: for the truths, and for each improved policy.
TRUTH_STEPS, POLICY_STEPS = 10_000_000, 200_000


def episodes_in(world: Simulator, steps: int) -> int:
    return min(steps // min(world.most_steps, 20 if world.ends_at_limit else 100), 1_000_000)


def assessed(world: Simulator, log: pd.DataFrame, truths: dict[str, float]) -> dict[str, float]:
    result = offshift.assess(log, gamma=world.gamma, policy=world.target, features=world.features)

    def adopted(states: pd.DataFrame) -> np.ndarray:
        advice = result.advice.advise(states, seed=0)
        chances = np.array(world.behavior(states))
        chosen = advice["action"].to_numpy()[:, None] == np.arange(chances.shape[1])
        return np.where(advice["changed"].to_numpy()[:, None], chosen, chances)

    # The same random numbers serve both, so most of the simulation's luck cancels.
    few = episodes_in(world, POLICY_STEPS)
    improved = truths["best"] + world.value(adopted, few) - truths["best, in few"]
    if not result.summary["changed_states"]:
        improved = truths["behavior"]
    main = result.estimates.groupby("policy").first()
    verdicts = result.comparisons.set_index("policy")["verdict"]
    gap = truths["best"] - truths["behavior"]
    scores = {
        "alarm": not all(check["passed"] for check in result.summary["checks"]),
        "step added": any("added to the features" in line for line in result.summary["findings"]),
        "gap closed": (improved - truths["behavior"]) / gap,
    }
    for name, truth in {**truths, "improved": improved}.items():
        if name in main.index:
            scores |= _against(name, main.loc[name], truth)
        if name in verdicts:
            right = "better" if truth > truths["behavior"] else "worse"
            scores[f"{name} right"] = verdicts[name] == right
            scores[f"{name} wrong"] = verdicts[name] in {"better", "worse"} - {right}
    return scores


def estimated(world: Simulator, log: pd.DataFrame, truths: dict[str, float]) -> dict[str, float]:
    """The target's rows of an assessment, without the search for a better policy."""
    form = LogFormat(features=world.features)
    user_log = read_log(log, form, world.gamma)
    analysis = analyse(user_log, world.gamma, lambda _: None)
    appraisal = analysis.appraise(read_target(world.target, user_log, form), None)
    scores = {
        "alarm": not all(check.passed for check in analysis.checks),
        "step added": bool(analysis.notes),
    }
    scores["informative"] = appraisal.main.estimate().informative
    for name, valuation in appraisal.valuations.items():
        scores |= _against(name, vars(valuation.estimate()), truths["target"])
    return scores


def _against(name: str, row: pd.Series | dict, truth: float) -> dict[str, float]:
    return {
        f"{name} holds": row["low"] <= truth <= row["high"],
        f"{name} error": row["value"] - truth,
        f"{name} width": row["high"] - row["low"],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("problems", nargs="*", default=list(SIMULATORS))
    parser.add_argument("--logs", type=int, default=40)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--no-propensities", action="store_true")
    arguments = parser.parse_args()
    for name in arguments.problems:
        world, rows = SIMULATORS[name], []
        lasting = replace(world, most_steps=world.most_steps * (1 if world.ends_at_limit else 2))
        policies = {"target": world.target}
        if world.ends_at_limit:
            policies |= {"behavior": world.behavior, "best": world.best}
        truths = {
            key: lasting.value(p, episodes_in(world, TRUTH_STEPS)) for key, p in policies.items()
        }
        if world.ends_at_limit:
            truths["best, in few"] = world.value(world.best, episodes_in(world, POLICY_STEPS))
        began = time.process_time()
        for number in range(arguments.logs):
            log = world.log(generator(arguments.seed, name, number))
            log = log.drop(columns=["propensity"] * arguments.no_propensities)
            rows.append((assessed if world.ends_at_limit else estimated)(world, log, truths))
        table = pd.DataFrame(rows).astype(float)
        found = table.mean()
        for column in table.filter(like=" error"):
            errors, what = table[column], column.removesuffix(" error")
            found[f"{what} width over central range"] = found[f"{what} width"] / np.ptp(
                errors.quantile([0.025, 0.975])
            )
            found[f"{what} RMSE"] = (errors**2).mean() ** 0.5
        seconds = (time.process_time() - began) / arguments.logs
        print(f"\n{name}: {len(log):,} rows, {seconds:.1f} s a log")
        print("truths:", pd.Series(truths).round(3).to_dict())
        print(found.sort_index().round(3).to_string(), flush=True)


if __name__ == "__main__":
    main()
