"""The improved policy gains where it can, stays put where it cannot, and is valued fairly."""

import json

import numpy as np
import pandas as pd
import pytest

import offshift
from offshift.datasets.rollouts import Player
from offshift.errors import InputError
from offshift.mdp.exact import optimal_policy, policy_value
from offshift.mdp.policies import with_exploration
from offshift.worlds.gridworld_ids import ENV_IDS


def choices(state: object, action: object, reward: object) -> pd.DataFrame:
    """One decision for each episode."""
    return pd.DataFrame({"state": state, "action": action, "reward": reward, "terminated": 1})


def improved(log: pd.DataFrame, gamma: float = 0.9, **options):
    result = offshift.assess(log, gamma=gamma, **options)
    return result, result.estimates.groupby("policy").first().loc["improved"]


def test_the_lake_is_improved_and_the_interval_holds_the_truth() -> None:
    lake = offshift.make_world("FrozenLake-v1").mdp
    behavior = with_exploration(optimal_policy(lake, 0.99), 0.5)
    rng = np.random.default_rng(0)
    truths, held = [], []
    for _ in range(10):
        log = Player(lake, behavior).episodes(2000, 100, rng)
        result, better = improved(pd.DataFrame(log.columns()), 0.99)
        changes, policy = result.policy[result.policy["changed"]], behavior.copy()
        policy[changes["state"]] = np.eye(4)[changes["action"]]
        truths.append(policy_value(lake, policy, 0.99))
        held.append(better["low"] <= truths[-1] <= better["high"])

    # The behaviour is worth under 0.1, and the optimum 0.542.
    assert min(truths) > 0.45
    assert sum(held) >= 8


def test_equal_actions_are_seldom_changed() -> None:
    rng = np.random.default_rng(0)
    log = choices(*rng.integers([[2000], [5]], size=(2, 100_000)), rng.normal(size=100_000))

    assert improved(log)[0].summary["changed_states"] < 0.12 * 2000


def test_luck_does_not_inflate_the_value() -> None:
    rng = np.random.default_rng(0)
    state, action = rng.integers([[2000], [5]], size=(2, 100_000))
    worth = 0.3 * rng.normal(size=(2000, 5))
    log = choices(state, action, worth[state, action] + rng.normal(size=100_000))

    result, better = improved(log)

    table = result.policy
    truth = worth[table["state"], table["action"]] @ table["probability"] / 2000
    assert better["low"] <= truth <= better["high"]
    assert better["high"] - better["low"] < truth / 2
    unmarked = offshift.assess(log, policy=table.drop(columns="changed")).estimates
    assert unmarked.groupby("policy").first().loc["target", "low"] > truth


def test_a_policy_from_this_log_is_recognised_even_when_edited() -> None:
    rng = np.random.default_rng(0)
    state, action = rng.integers([[300], [4]], size=(2, 12_000))
    log = choices(
        state, action, 0.4 * rng.normal(size=(300, 4))[state, action] + rng.normal(size=12_000)
    )
    result, better = improved(log)
    edited = result.policy.copy()
    edited.loc[edited["changed"].idxmax(), "action"] ^= 1

    policies = {"same": result.policy, "edited": edited, "stored": result.advice}
    again = offshift.assess(log, policy=policies).estimates.groupby("policy").first()

    assert again.loc[["same", "stored"], "value"].tolist() == pytest.approx([better["value"]] * 2)
    assert again.loc["edited", "value"] == pytest.approx(better["value"], abs=0.01)


def test_doubt_about_later_steps_counts_against_an_earlier_change() -> None:
    # Each first action surely leads to a state of its own; all pay the same noisy reward later.
    rng = np.random.default_rng(0)
    start, action = rng.integers(200, size=20_000), rng.integers(2, size=20_000)
    first = choices(start, action, 0.0).assign(terminated=0)
    second = choices(1000 + 2 * start + action, 0, rng.normal(size=20_000))
    log = pd.concat([first, second]).rename_axis("episode")

    assert improved(log)[0].summary["changed_states"] <= 0.15 * 200


def test_a_lucky_row_does_not_change_the_policy() -> None:
    result, _ = improved(choices(0, [0] * 100 + [1] * 2, [0, 1] * 50 + [1, 1]))

    assert not result.policy["changed"].any()


def test_one_row_is_proof_in_a_deterministic_world() -> None:
    lake = offshift.make_world("FrozenLake-v1", kwargs={"is_slippery": False}).mdp
    columns = {"state": lake.state, "action": lake.pair % 4, "reward": lake.reward}
    log = pd.DataFrame(columns | {"next_state": lake.next_state, "terminated": lake.terminated})

    _, sure = improved(log, start_states=[0], deterministic=True)
    _, unsure = improved(log, start_states=[0])

    # The goal is six moves away.
    assert sure[["low", "value", "high"]].tolist() == pytest.approx([0.9**5] * 3)
    assert unsure["low"] < 0.1
    with pytest.raises(InputError, match=r"not deterministic.*state '0' has more than one reward"):
        improved(pd.concat([log, log[:1].assign(reward=3)]), start_states=[0], deterministic=True)


def test_the_gridworlds_uniform_rows_give_its_optimum_if_it_is_declared_deterministic() -> None:
    world = offshift.make_world(ENV_IDS["custom"], gamma=0.9)
    log = offshift.collect(world, kind="uniform", rows=174_720).to_pandas()

    _, better = improved(log, deterministic=True)

    best = offshift.evaluate(world, offshift.solve(world)).value
    assert better["value"] == pytest.approx(best, rel=0.005)


def test_without_discount_the_improved_policy_still_ends() -> None:
    log = choices(0, ["stay", "stop"] * 100, [1, 0] * 100).assign(terminated=[0, 1] * 100)

    _, better = improved(log, gamma=1)

    # Staying for ever would earn an endless sum. Half the time it stays: v = (1 + v) / 2.
    assert better["value"] == pytest.approx(1)


def test_the_behaviours_interval_counts_the_luck_of_its_actions() -> None:
    log = choices(0, [0, 1] * 200, [0, 1] * 200)

    behavior = offshift.assess(log, gamma=0.9).estimates.iloc[0]

    # 1.96 * sqrt(0.25 / 400)
    assert behavior["high"] - behavior["value"] == pytest.approx(0.049, abs=0.002)


def test_the_q_table_is_the_improved_policys() -> None:
    log = choices(0, [0, 1] * 50, [0, 1] * 50).assign(terminated=0, next_state=0)

    q = offshift.assess(log, gamma=0.5).q_table

    # Always taking action 1 earns 2. Action 0 pays nothing first.
    np.testing.assert_allclose(q["q"], [1, 2])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(60))
def test_any_small_log_gets_a_coherent_answer_or_a_message(seed: int) -> None:
    rng = np.random.default_rng(seed)
    rows, states = rng.choice([1, 3, 10, 80]), rng.integers(1, 6)
    log = pd.DataFrame(
        {
            "episode": np.sort(rng.integers(5, size=rows)),
            "state": rng.integers(states, size=rows),
            "action": rng.integers(3, size=rows),
            "reward": rng.integers(-2, 3, size=rows) * rng.choice([0, 1e-9, 1, 1e9]),
            rng.choice(["terminated", "truncated", "other"]): rng.random(rows) < 0.3,
        }
    )
    if seed % 2:
        log["next_state"] = np.roll(log["state"], -1)
    policy = pd.DataFrame({"state": range(states), "action": rng.integers(4, size=states)})
    try:
        result = offshift.assess(log, gamma=rng.choice([0, 0.9, 0.999999, 1]), policy=policy)
    except InputError as error:
        assert any(cause in str(error) for cause in ("gamma = 1", "next state", "--start-states"))
        return

    estimates = result.estimates
    assert (estimates["low"] <= estimates["value"]).all()
    assert (estimates["value"] <= estimates["high"]).all()
    assert estimates["unsupported"].between(0, 1).all()
    np.testing.assert_allclose(result.policy.groupby("state")["probability"].sum(), 1)
    json.dumps(result.summary, allow_nan=False)
