"""Score `offshift.assess` against exact values, over simulated logs.

python benchmarks/assess_accuracy.py [PART ...] [--logs 400] [--sepsis dynamics.npz]

A part is a problem of log_problems.py, `renaming`, `lake` or `sepsis`. The default is all of them.
"""

import argparse
from dataclasses import dataclass
from itertools import cycle, islice, product

import numpy as np
import pandas as pd
from log_problems import PROBLEMS, Problem

import offshift
from offshift.datasets.rollouts import Player
from offshift.mdp.chain import PolicyChain
from offshift.mdp.exact import optimal_policy, policy_value
from offshift.mdp.model import Floats, TabularMDP
from offshift.mdp.policies import with_exploration
from offshift.seeds import generator
from offshift.worlds.mdp_arrays import npz_mdp, npz_policy

MIXED_EPISODES = (20, 100, 500, 2000, 10_000)
LARGE_EPISODES = (100_000,)
HARM = 0.01


@dataclass(frozen=True)
class World:
    name: str
    mdp: TabularMDP
    gamma: float
    max_steps: int
    behaviors: dict[str, Floats]


def lake() -> World:
    mdp = offshift.make_world("FrozenLake-v1").mdp
    best = optimal_policy(mdp, 0.99)
    behaviors = {f"epsilon {e}": with_exploration(best, e) for e in (0.1, 0.2, 0.5, 1.0)}
    return World("FrozenLake", mdp, 0.99, 100, behaviors)


def sepsis(path: str) -> World:
    mdp = npz_mdp(path, terminal_states=[713, 714, 715])
    return World("ICU-Sepsis", mdp, 1.0, 500, {"clinicians": npz_policy(path, mdp)})


def _adopted_value(world: World, behavior: Floats, table: pd.DataFrame) -> float:
    """The value of the real behaviour with the changes that a `policy.csv` marks."""
    steps = table["step"] if "step" in table else 0 * table["state"]
    values = None
    for step in range(steps.max(), -1, -1):
        changes, policy = table[(steps == step) & table["changed"]], behavior.copy()
        policy[changes["state"]] = np.eye(world.mdp.n_actions)[changes["action"]]
        if values is None:
            values = PolicyChain(world.mdp, policy, world.gamma).values()
        else:
            values = np.append((policy * world.mdp.backup(values, world.gamma)).sum(axis=1), 0)
    return float(world.mdp.start @ values[:-1])


def _has_alarm(summary: dict) -> bool:
    return not all(check["passed"] for check in summary["checks"])


def score(problem: Problem, rng: np.random.Generator) -> dict[str, float]:
    result = offshift.assess(problem.log(rng), gamma=problem.gamma, policy=problem.target_table())
    before = problem.value(problem.behavior)
    gap = problem.value(None) - before
    estimates = result.estimates.groupby("policy").first()
    verdicts = result.comparisons.set_index("policy")["verdict"]
    scores = {
        "alarm": _has_alarm(result.summary),
        "steps found": any("depend on the step" in line for line in result.summary["findings"]),
        "behavior holds": estimates["low"]["behavior"] <= before <= estimates["high"]["behavior"],
    }
    policies = {"target": problem.target[problem.state], "improved": problem.adopted(result.policy)}
    for name, policy in policies.items():
        truth, verdict, row = problem.value(policy), verdicts[name], estimates.loc[name]
        right = "better" if truth > before + 1e-9 else "worse" if truth < before - 1e-9 else None
        scores |= {
            f"{name} holds": row["low"] <= truth <= row["high"],
            f"{name} error": row["value"] - truth,
            f"{name} width": row["high"] - row["low"],
            f"{name} better": verdict == "better",
            f"{name} right": verdict == right,
            f"{name} wrong": verdict in {"better", "worse"} - {right},
            f"{name} withheld": verdict == "withheld",
        }
    closed = (truth - before) / gap if gap > 1e-9 else np.nan
    return scores | {"gap closed": closed, "loses 1%": closed < -0.01}


def renaming_shift(problem: Problem, rng: np.random.Generator) -> float:
    """The most that new labels and a new order of episodes move a value, in interval widths."""
    log, target = problem.log(rng), problem.target_table()
    names = {
        "state": rng.permutation(len(problem.target)),
        "action": rng.permutation(problem.target.shape[1]),
        "episode": rng.permutation(problem.episodes),
    }
    names["next_state"] = names["state"]
    renamed = [
        table.assign(**{key: names[key][table[key]] for key in names if key in table})
        for table in (log, target)
    ]
    first, second = (
        offshift.assess(rows, gamma=problem.gamma, policy=policy)
        .estimates.groupby("policy")
        .first()
        for rows, policy in ((log, target), renamed)
    )
    return float(((first["value"] - second["value"]).abs() / (first["high"] - first["low"])).max())


def trials(world: World, sizes: tuple[int, ...], logs: int, seed: int) -> pd.DataFrame:
    mdp, gamma = world.mdp, world.gamma
    optimum = policy_value(mdp, optimal_policy(mdp, gamma), gamma)
    rows = []
    for number, (name, episodes) in enumerate(islice(cycle(product(world.behaviors, sizes)), logs)):
        behavior = world.behaviors[name]
        rng = generator(seed, world.name, episodes, number)
        log = Player(mdp, behavior).episodes(episodes, world.max_steps, rng)
        result = offshift.assess(pd.DataFrame(log.columns()), gamma=gamma)
        truth = _adopted_value(world, behavior, result.policy)
        before = policy_value(mdp, behavior, gamma)
        estimate = result.estimates.groupby("policy").first().loc["improved"]
        rows.append(
            {
                "behavior": name,
                "episodes": episodes,
                "no_reward": not log.reward.any(),
                "worse": truth < before - HARM,
                "covered": estimate["low"] <= truth <= estimate["high"],
                "gap_closed": (truth - before) / (optimum - before),
                "alarm": _has_alarm(result.summary),
                "bias": estimate["value"] - truth,
                "width": estimate["high"] - estimate["low"],
            }
        )
    return pd.DataFrame(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=[*PROBLEMS, "renaming", "lake", "sepsis"])
    parser.add_argument("--sepsis", help="dynamics.npz of github.com/icu-sepsis/icu-sepsis")
    parser.add_argument("--logs", type=int, default=400, help="for each problem; worlds get half")
    parser.add_argument("--large-logs", type=int, default=20, help="logs of 100,000 episodes")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    parts, logs, seed = arguments.parts, arguments.logs, arguments.seed

    def cases(name: str, number: int) -> list[tuple[Problem, np.random.Generator]]:
        streams = [generator(seed, name, each) for each in range(number)]
        return [(PROBLEMS[name](rng), rng) for rng in streams]

    means = {
        name: pd.DataFrame([score(*case) for case in cases(name, logs)]).mean()
        for name in parts
        if name in PROBLEMS
    }
    print(pd.DataFrame(means).round(3).to_string(), flush=True)
    if "renaming" in parts:
        shifts = [renaming_shift(*case) for name in PROBLEMS for case in cases(name, 7)]
        print(f"\nRenaming moves a value by at most {max(shifts):.3f} of its interval")
    worlds = [lake()] * ("lake" in parts)
    worlds += [sepsis(arguments.sepsis)] if arguments.sepsis and "sepsis" in parts else []
    for world in worlds:
        for sizes, number in ((MIXED_EPISODES, logs // 2), (LARGE_EPISODES, arguments.large_logs)):
            table = trials(world, sizes, number, seed)
            found = table.groupby(["behavior", "episodes"]).mean()
            found.loc[(f"all {number} logs", ""), :] = table[found.columns].mean()
            print(f"\n{world.name}\n{found.round(3).to_string()}", flush=True)


if __name__ == "__main__":
    main()
