"""Score the improved policy of `offshift.assess` against exact values, over simulated logs.

python benchmarks/assess_safety.py [--sepsis dynamics.npz] [--logs 200] [--large-logs 20]
"""

import argparse
from dataclasses import dataclass
from itertools import cycle, islice, product

import pandas as pd

import offshift
from offshift.datasets.rollouts import Player
from offshift.mdp.exact import optimal_policy, policy_value
from offshift.mdp.model import Floats, TabularMDP
from offshift.mdp.policies import with_exploration
from offshift.seeds import generator
from offshift.worlds.mdp_arrays import npz_mdp, npz_policy
from offshift.worlds.toy_text import gymnasium_mdp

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
    mdp = gymnasium_mdp("FrozenLake-v1")
    best = optimal_policy(mdp, 0.99)
    behaviors = {f"epsilon {e}": with_exploration(best, e) for e in (0.1, 0.2, 0.5, 1.0)}
    return World("FrozenLake", mdp, 0.99, 100, behaviors)


def sepsis(path: str) -> World:
    mdp = npz_mdp(path, terminal_states=[713, 714, 715])
    return World("ICU-Sepsis", mdp, 1.0, 500, {"clinicians": npz_policy(path, mdp)})


def trials(world: World, sizes: tuple[int, ...], logs: int, seed: int) -> pd.DataFrame:
    mdp, gamma = world.mdp, world.gamma
    optimum = policy_value(mdp, optimal_policy(mdp, gamma), gamma)
    rows = []
    for number, (name, episodes) in enumerate(islice(cycle(product(world.behaviors, sizes)), logs)):
        behavior = world.behaviors[name]
        rng = generator(seed, world.name, episodes, number)
        log = Player(mdp, behavior).episodes(episodes, world.max_steps, rng)
        result = offshift.assess(pd.DataFrame(log.columns()), gamma=gamma)
        # In a state that the log never shows, and so the policy omits, the old behaviour goes on.
        state, action = result.policy[["state", "action"]].astype(int).to_numpy().T
        policy = behavior.copy()
        policy[state] = 0
        policy[state, action] = result.policy["probability"]
        truth, before = policy_value(mdp, policy, gamma), policy_value(mdp, behavior, gamma)
        estimate = result.estimates.set_index("policy").loc["improved"]
        rows.append(
            {
                "behavior": name,
                "episodes": episodes,
                "no_reward": not log.reward.any(),
                "worse": truth < before - HARM,
                "covered": estimate["low"] <= truth <= estimate["high"],
                "gap_closed": (truth - before) / (optimum - before),
                "bias": estimate["value"] - truth,
                "width": estimate["high"] - estimate["low"],
            }
        )
    return pd.DataFrame(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sepsis", help="dynamics.npz of github.com/icu-sepsis/icu-sepsis")
    parser.add_argument("--logs", type=int, default=200, help="logs of mixed sizes")
    parser.add_argument("--large-logs", type=int, default=20, help="logs of 100,000 episodes")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    for world in [lake(), *([sepsis(arguments.sepsis)] if arguments.sepsis else [])]:
        for sizes, logs in (
            (MIXED_EPISODES, arguments.logs),
            (LARGE_EPISODES, arguments.large_logs),
        ):
            table = trials(world, sizes, logs, arguments.seed)
            means = table.groupby(["behavior", "episodes"]).mean()
            means.loc[(f"all {logs} logs", ""), :] = table[means.columns].mean()
            print(f"\n{world.name}\n{means.round(3).to_string()}", flush=True)


if __name__ == "__main__":
    main()
