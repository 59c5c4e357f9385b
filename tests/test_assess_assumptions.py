"""Logs that break a plain model's assumptions, and the verdicts on them."""

from dataclasses import replace

import log_problems
import numpy as np
import pandas as pd
import pytest
from assess_accuracy import renaming_shift, score
from test_assess_logs import PLAIN, TRIALS, said, table

import offshift
from offshift.errors import InputError


def scores(name, logs, **changes):
    streams = [np.random.default_rng(seed) for seed in range(logs)]
    cases = [(replace(log_problems.PROBLEMS[name](rng), **changes), rng) for rng in streams]
    return pd.DataFrame([score(*case) for case in cases]).mean()


def assessed(name, edit=lambda log: log, **changes):
    rng = np.random.default_rng(0)
    problem = replace(log_problems.PROBLEMS[name](rng), **changes)
    log = edit(problem.log(rng))
    return offshift.assess(log, gamma=problem.gamma, policy=problem.target_table())


def main(result):
    return result.estimates.groupby("policy", sort=False).first()


def failed(result):
    return [check["name"] for check in result.summary["checks"] if not check["passed"]]


def two_steps():
    """Cashing pays 1 when poor and 4 when rich. Investing pays nothing, and makes one rich."""
    rows = []
    for number in range(200):
        first, second = ("cash", "invest")[number % 2], ("cash", "invest")[number // 2 % 2]
        state = "rich" if first == "invest" else "poor"
        paid = (second == "cash") * (4 if state == "rich" else 1)
        rows += [f"{number},1,poor,{first},{int(first == 'cash')},{state},0"]
        rows += [f"{number},2,{state},{second},{paid},poor,1"]
    return table(f"episode,step,{PLAIN},terminated", *rows)


def test_a_fixed_length_is_no_random_ending():
    policy = table("state,action", "poor,invest", "rich,cash")

    def by_step(states):
        return np.where(states["step"] == 1, "cash", "invest")

    result = offshift.assess(two_steps(), gamma=1, policy={"table": policy, "late": by_step})

    assert main(result)["value"].tolist() == pytest.approx([1.75, 4, 1, 4])
    assert "Episodes end after 2 steps" in said(result)


def test_the_improved_policy_may_depend_on_the_step_and_reads_back():
    result = offshift.assess(two_steps(), gamma=1)
    again = offshift.assess(two_steps(), gamma=1, policy=result.policy)

    poor = pd.DataFrame({"state": "poor", "step": [1, 2]})
    assert result.act(poor).tolist() == ["invest", "cash"]
    assert main(again).loc["target", "value"] == pytest.approx(4)
    with pytest.raises(InputError, match="no column is named 'step'"):
        result.act(poor[["state"]])


def test_a_log_that_does_not_depend_on_the_step_is_left_alone():
    result = offshift.assess(TRIALS, gamma=0.95)

    assert "step" not in result.policy
    assert "step" not in " ".join(result.summary["findings"])
    assert not failed(result)
    assert list(result.act(pd.DataFrame({"state": ["keen", "unheard of"]})))[:1] == ["wait"]


@pytest.mark.parametrize(
    ("changes", "found"),
    [
        ({"reward": lambda step: np.eye(4)[0] * (step == 2)}, "Rewards depend.*step 2, 3"),
        ({"ending": lambda step: 0.05 if step < 4 else 0.5}, "Endings depend.*step 4"),
        (
            {"moves": lambda step: np.eye(50)[np.full((50, 4), int(step > 2))]},
            "Moves depend.*step 3",
        ),
    ],
)
def test_each_part_that_depends_on_the_step_is_found_alone(changes, found):
    lines = pd.Series(assessed("random_world", **changes).summary["findings"])

    assert lines.str.contains(found).any()


def test_a_behaviour_that_changes_with_the_step_keeps_its_own_value():
    # It works for three steps and then rests, in a world that never changes.
    rows = [f"{n},{t},0,{int(t < 3)},{int(t < 3)},0" for n in range(40) for t in range(30)]

    result = offshift.assess(table(f"episode,step,{PLAIN}", *rows), gamma=0.5)

    assert main(result)["value"].tolist() == pytest.approx([1.75, 2])


@pytest.mark.parametrize("name", ["invest", "machine", "subscription", "drift", "rollout"])
def test_intervals_hold_where_time_or_propensities_matter(name):
    found = scores(name, 3)

    # One interval in twenty misses by right, but none by much.
    assert found["target holds"] > 0.5
    assert abs(found["target error"]) < found["target width"] / 2
    assert found["target wrong"] == found["improved wrong"] == found["loses 1%"] == 0
    assert found["gap closed"] > (0.3 if name in ("drift", "rollout") else 0.85)
    assert found["target right"] == 1 or name in ("drift", "rollout")


def test_varying_propensities_are_used():
    # A is shown in good times and B in bad, yet B is ten points better in both.
    cells = [("A", 0.9, 900, 540), ("A", 0.1, 100, 10), ("B", 0.9, 900, 180), ("B", 0.1, 100, 70)]
    rows = [f"{a},{p},{int(n < wins)}" for a, p, count, wins in cells for n in range(count)]
    policies = {name: table("action", name) for name in "AB"}

    result = offshift.assess(table("action,propensity,reward", *rows), policy=policies)

    assert main(result)["value"].tolist() == pytest.approx([0.4, 0.35, 0.45, 0.45])
    assert result.summary["ranking"] == ["B", "A"]
    assert not failed(result)


def test_an_action_that_a_part_of_the_log_could_never_take_gets_no_verdict():
    # Before the test began, everyone got A, and times were bad. B is no better than A.
    rows = ["A,1,0"] * 1000 + ["A,0.5,1", "B,0.5,1"] * 500

    result = offshift.assess(table("action,propensity,reward", *rows), policy=table("action", "B"))

    assert failed(result) == ["propensities"]
    assert "better" not in result.comparisons["verdict"].tolist()
    assert not result.policy["changed"].any()


@pytest.mark.parametrize("name", ["hidden_type", "coarse_bins", "fatigue"])
def test_no_verdict_rests_on_a_state_that_leaves_something_out(name):
    found = scores(name, 2)

    assert found["alarm"] == found["target holds"] == 1
    assert found["target wrong"] == found["loses 1%"] == 0


def test_a_verdict_is_withheld_if_whole_episodes_cannot_stand_in():
    result = assessed("hidden_type", lambda log: log.drop(index=log.index[log["step"] == 3][:50]))

    assert set(result.comparisons["verdict"]) == {"withheld"}
    assert "Add to the state" in said(result)


def test_a_behaviour_that_saw_the_hidden_type_needs_propensities():
    behavior = np.array([[0.7, 0.3]] * 2 + [[0.3, 0.7]] * 2)

    logged = assessed("hidden_type", behavior=behavior, steps=4)
    unlogged = assessed(
        "hidden_type", lambda log: log.drop(columns="propensity"), behavior=behavior, steps=4
    )

    assert logged.comparisons["verdict"][0] != "withheld"
    assert unlogged.comparisons["verdict"][0] == "withheld"


def test_the_variance_is_counted_by_episode():
    # Each episode earns 0 or 1 at all of its ten steps, so 400 episodes are 400 draws, not 4,000.
    rows = [f"{n},0,0,{n % 2},0,{int(t == 9)}" for n in range(400) for t in range(10)]

    estimates = offshift.assess(table(f"episode,{PLAIN},terminated", *rows), gamma=1).estimates

    np.testing.assert_allclose(estimates["high"] - estimates["value"], 0.49, atol=0.02)


def test_sufficient_states_pass_and_are_improved():
    uniform, expert = scores("random_world", 3), scores("expert_world", 3)

    assert uniform["alarm"] + expert["alarm"] == 0
    assert uniform["gap closed"] > 0.6
    assert expert["loses 1%"] == 0


def test_a_gain_is_judged_by_its_own_interval():
    rows = [f"{a},{int(n < wins)}" for a, wins in (("A", 500), ("B", 625)) for n in range(5000)]
    log = table("action,reward", *rows)

    result = offshift.assess(log, policy=table("action", "B"))
    fewer = offshift.assess(log[::10], policy=table("action", "B"))

    assert main(result).loc["target", "low"] < main(result).loc["behavior", "high"]
    # Half of B - A, whose standard error is sqrt((0.09 + 0.109) / 5000).
    gain = result.comparisons.iloc[0]
    assert (gain["verdict"], gain["gain"]) == ("better", pytest.approx(0.0125))
    assert gain["gain"] - gain["low"] == pytest.approx(1.96 * 0.00316, rel=0.03)
    # A gain of 1.3 errors needs (2.8 / 1.3)² times the rows to be found four times in five.
    assert fewer.comparisons["verdict"][0] == "unclear"
    assert 3000 < fewer.comparisons["more_episodes"][0] < 4500
    assert "more episodes would settle it" in said(fewer)


def test_adding_a_constant_to_the_rewards_changes_no_gain():
    rng = np.random.default_rng(0)
    log = pd.DataFrame({"action": [0, 1] * 100, "reward": [0, 1] * 100 + rng.normal(size=200)})

    first, second = (
        offshift.assess(each).comparisons for each in (log, log.eval("reward = reward + 1000"))
    )

    assert first["verdict"][0] == "better"
    np.testing.assert_allclose(first[["low", "high"]], second[["low", "high"]])


def test_sampling_error_stands_apart_from_the_worst_case_which_a_return_range_narrows():
    log = table(f"{PLAIN},terminated", *["0,0,1,1,0", "1,0,-1,2,1"] * 200)
    policy = table("state,action,probability", "0,0,1", "1,0,0.5", "1,7,0.5")

    plain, narrowed = (
        main(offshift.assess(log, gamma=0.9, policy=policy, **options)).loc["target"]
        for options in ({}, {"return_range": (-1, 1)})
    )

    assert plain["sampling_high"] - plain["sampling_low"] < 0.1
    # 1 - 0.45 is known, and another 0.45 can earn from -10 to 10, or else from -1 to 1.
    assert (plain["low"], narrowed["low"]) == pytest.approx((-3.95, 0.1), abs=0.05)


@pytest.mark.parametrize("name", ["random_world", "invest", "a_b"])
def test_names_and_order_change_nothing(name):
    rng = np.random.default_rng(1)

    assert renaming_shift(log_problems.PROBLEMS[name](rng), rng) < 0.02
