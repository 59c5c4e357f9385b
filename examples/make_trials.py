"""Make the tutorial's log, and print the exact values: `python examples/make_trials.py`.

An invented shop follows each customer on a free trial, week by week, until they subscribe or
leave. Staff mostly wait or send an email; a call costs 4, and a discount lowers the sale.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from offshift.datasets.rollouts import Player
from offshift.mdp.build import build_mdp
from offshift.mdp.exact import optimal_policy, policy_value
from offshift.mdp.model import TabularMDP

STATES = np.array(["new", "browsing", "keen", "idle", "subscribed", "left"])
ACTIONS = np.array(["wait", "email", "call", "discount"])
COST = np.array([0, 0, 4, 0])
SALE = np.array([100, 100, 100, 60])
GAMMA = 0.95
# Percent chance of each next state, by state and action.
MOVES = [
    [[0, 40, 5, 45, 0, 10], [0, 70, 15, 10, 0, 5], [0, 35, 10, 25, 0, 30], [0, 40, 10, 35, 5, 10]],
    [[0, 40, 15, 35, 0, 10], [0, 40, 20, 30, 0, 10], [0, 20, 70, 5, 0, 5], [0, 35, 15, 25, 15, 10]],
    [[0, 10, 35, 0, 55, 0], [0, 25, 25, 10, 25, 15], [0, 15, 25, 5, 40, 15], [0, 5, 15, 0, 80, 0]],
    [[0, 5, 0, 50, 0, 45], [0, 10, 0, 40, 0, 50], [0, 10, 5, 25, 0, 60], [0, 15, 5, 25, 35, 20]],
]
STAFF = [[50, 30, 10, 10], [35, 35, 20, 10], [25, 40, 20, 15], [45, 35, 5, 15]]


def shop() -> TabularMDP:
    stay_ended = np.broadcast_to(100 * np.eye(6)[4:, None], (2, 4, 6))
    moves = np.concatenate([MOVES, stay_ended]) / 100
    state, action, next_state = np.nonzero(moves)
    return build_mdp(
        "the shop",
        (len(STATES), len(ACTIONS)),
        start=np.eye(len(STATES))[0],
        state=state,
        action=action,
        probability=moves[state, action, next_state],
        reward=(SALE[action] * (next_state == 4) - COST[action]).astype(float),
        next_state=next_state,
        terminated=next_state >= 4,
    )


def main() -> None:
    folder, mdp = Path(__file__).parent, shop()
    staff = np.vstack([STAFF, [[100, 0, 0, 0]] * 2]) / 100
    log = Player(mdp, staff).episodes(1000, 12, np.random.default_rng(1))
    columns = {
        "episode": log.episode + 1,
        "state": STATES[log.state],
        "action": ACTIONS[log.action],
        "reward": log.reward.astype(int),
        "next_state": STATES[log.next_state],
        "terminated": log.terminated.astype(int),
    }
    pd.DataFrame(columns).to_csv(folder / "trials.csv", index=False)
    discount = pd.DataFrame({"state": STATES[:4], "action": "discount"})
    discount.to_csv(folder / "always_discount.csv", index=False)

    best = optimal_policy(mdp, GAMMA)
    print("best actions:", *ACTIONS[best.argmax(axis=1)[:4]])
    for name, policy in (("staff", staff), ("discount", np.eye(4)[[3] * 6]), ("best", best)):
        print(f"{name}: {policy_value(mdp, policy, GAMMA):.1f}")


if __name__ == "__main__":
    main()
