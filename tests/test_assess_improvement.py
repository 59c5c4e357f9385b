"""The improved policy gains where it can, stays put where it cannot, and is valued fairly."""

import json

import numpy as np
import pandas as pd
import pytest

import offshift
from offshift.assessment.improvement import improve, split_model
from offshift.datasets.empirical import count_log
from offshift.datasets.rollouts import Player
from offshift.errors import InputError
from offshift.mdp.exact import optimal_policy, policy_value
from offshift.mdp.policies import with_exploration
from offshift.readers.logs import read_log
from offshift.settings.logs import LogFormat
from offshift.worlds.toy_text import gymnasium_mdp


def choices(state: object, action: object, reward: object) -> pd.DataFrame:
    """One decision for each episode."""
    return pd.DataFrame({"state": state, "action": action, "reward": reward, "terminated": 1})


def improved(log: pd.DataFrame, gamma: float = 0.9):
    model = read_log(log, LogFormat()).model
    return model, improve(model, gamma, None, announce=print)


def test_the_lake_is_improved_and_the_interval_holds_the_truth() -> None:
    lake = gymnasium_mdp("FrozenLake-v1")
    behavior = with_exploration(optimal_policy(lake, 0.99), 0.5)
    rng = np.random.default_rng(0)
    truths, held = [], []
    for _ in range(20):
        model = count_log(Player(lake, behavior).episodes(2000, 100, rng), lake.shape)
        better = improve(model, 0.99, None, announce=print)
        truths.append(policy_value(lake, better.policy, 0.99))
        held.append(better.estimate.low <= truths[-1] <= better.estimate.high)

    # The behaviour is worth under 0.1, and the optimum 0.542.
    assert min(truths) > 0.45
    assert sum(held) >= 17


def test_equal_actions_are_seldom_changed_and_luck_does_not_inflate_the_value() -> None:
    rng = np.random.default_rng(0)
    rows = 200_000
    log = choices(rng.integers(2000, size=rows), rng.integers(5, size=rows), rng.normal(size=rows))

    model, better = improved(log)

    changed = (better.policy != model.behavior).any(axis=1)
    # The test is set to 10%, and 2,000 states measure that to within 2 points.
    assert 0 < changed.mean() < 0.12
    # Every action is worth 0, though the rows that chose one say otherwise.
    assert better.estimate.low <= 0 <= better.estimate.high
    in_sample = (model.mdp.expect(model.mdp.reward) * better.policy).sum(axis=1) @ model.mdp.start
    assert in_sample > better.estimate.high


def test_doubt_about_later_steps_counts_against_an_earlier_change() -> None:
    # Each first action surely leads to a state of its own; all pay the same noisy reward later.
    rng = np.random.default_rng(0)
    start, action = rng.integers(200, size=20_000), rng.integers(2, size=20_000)
    first = choices(start, action, 0.0).assign(terminated=0)
    second = choices(1000 + 2 * start + action, 0, rng.normal(size=20_000))
    log = pd.concat([first, second]).rename_axis("episode")

    model, better = improved(log)

    assert (better.policy != model.behavior).any(axis=1).sum() <= 0.15 * 200


def test_a_lucky_row_does_not_change_the_policy() -> None:
    log = choices(0, [0] * 100 + [1] * 2, [0, 1] * 50 + [1, 1])

    model, better = improved(log)

    np.testing.assert_array_equal(better.policy, model.behavior)


def test_the_two_parts_of_a_split_add_up_to_the_log() -> None:
    rng = np.random.default_rng(0)
    log = choices(*rng.integers(9, size=(3, 400)))
    model = read_log(log, LogFormat()).model

    parts = split_model(model, rng)

    np.testing.assert_array_equal(parts[1].counts > 0, model.counts > 0)
    np.testing.assert_array_equal(sum(part.counts for part in parts), model.counts)
    paid = [each.counts * each.mdp.expect(each.mdp.reward) for each in (model, *parts)]
    np.testing.assert_allclose(paid[0], paid[1] + paid[2])


def test_without_discount_the_improved_policy_still_ends() -> None:
    log = choices(0, ["stay", "stop"] * 100, [1, 0] * 100).assign(terminated=[0, 1] * 100)

    _, better = improved(log, gamma=1)

    # Staying for ever would earn an endless sum. Half the time it stays: v = (1 + v) / 2.
    assert better.estimate.value == pytest.approx(1)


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


def test_similar_logs_are_not_all_dealt_alike() -> None:
    errors = []
    for wins in range(300, 400):
        _, better = improved(choices(0, np.repeat([0, 1], 700), np.arange(1400) < wins))
        errors.append(better.estimate.value - wins / 700)

    # One deal errs by about 0.04 either way. Dealt alike, all hundred would err the same way.
    assert abs(np.mean(errors)) < 0.012
    assert np.std(errors) > 0.025
