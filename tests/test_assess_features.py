"""Logs whose states are measurements."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from measured_problems import SIMULATORS
from sklearn.ensemble import HistGradientBoostingRegressor
from test_assess_assumptions import failed, main
from test_assess_logs import said, table

import offshift
from offshift.assessment.analysis import analyse
from offshift.cli.main import main as command
from offshift.errors import InputError
from offshift.learners.boosted_trees import DEPTH, NO_TREES, as_arrays, fit_trees
from offshift.readers.logs import read_log
from offshift.settings.logs import LogFormat

OFFERS = SIMULATORS["offers"]


def always(action):
    return lambda states: np.full(len(states), action)


def signs(rows=300):
    """Acting on the sign earns 1."""
    rng = np.random.default_rng(0)
    state, action = rng.normal(size=rows), rng.integers(2, size=rows)
    return pd.DataFrame(
        {"state": state, "action": action, "reward": 1 * (action == (state > 0)), "done": 1}
    )


def walks(episodes, steps, hidden=0.0):
    """Each action moves one down or up, and a step pays a tenth of the height."""
    rng = np.random.default_rng(0)
    action = rng.integers(2, size=(episodes, steps))
    x = np.cumsum(
        np.c_[np.zeros(episodes), 2 * action - 1] + 0.2 * rng.normal(size=(episodes, steps + 1)), 1
    )
    reward = (
        0.1 * x[:, :-1]
        + 0.3 * rng.normal(size=action.shape)
        + hidden * (rng.random((episodes, 1)) < 0.3)
    )
    episode, step = np.indices(action.shape)
    columns = {
        "episode": episode,
        "step": step,
        "state": x[:, :-1],
        "action": action,
        "reward": reward,
    }
    return pd.DataFrame({k: v.ravel() for k, v in columns.items()}).assign(
        terminated=step.ravel() == steps - 1, propensity=0.5
    )


@pytest.fixture(scope="module")
def offers():
    log = OFFERS.log(np.random.default_rng(0))
    return log, offshift.assess(log, policy=OFFERS.target, features=OFFERS.features)


def test_intervals_hold_and_the_improved_policy_is_nearly_the_best(offers):
    _, result = offers
    policies = {
        "behavior": OFFERS.behavior,
        "target": OFFERS.target,
        "improved": result.advice.probabilities,
    }
    truths = {name: OFFERS.value(policy, 50_000) for name, policy in policies.items()}

    for name, truth in truths.items():
        row = main(result).loc[name]
        # Three standard errors.
        assert abs(row["value"] - truth) < 0.75 * (row["high"] - row["low"]) < 0.15
    assert truths["improved"] - truths["behavior"] > 0.8 * (
        OFFERS.value(OFFERS.best, 50_000) - truths["behavior"]
    )
    assert result.comparisons["verdict"].tolist() == ["better"] * 3
    assert {row["feature"] for row in result.summary["drivers"][:3]} == {"age", "spend", "plan"}
    assert "noise" not in str(result.summary["rule"])
    assert not failed(result)


def test_the_saved_policy_acts_alike_everywhere_and_reads_back(offers, tmp_path):
    log, result = offers
    result.save(tmp_path)
    rows = log[OFFERS.features][:200].assign(shop="never seen")
    rows.rename(columns=str.upper).to_csv(tmp_path / "rows.csv", sep=";", index=False)
    arguments = [
        "act",
        str(tmp_path / "policy.npz"),
        str(tmp_path / "rows.csv"),
        "--out",
        str(tmp_path / "new.csv"),
    ]

    assert (command(arguments), command(arguments)) == (0, 2)

    actions = result.act(rows, seed=0).tolist()
    assert pd.read_csv(tmp_path / "new.csv")["action"].tolist() == actions
    assert offshift.load_policy(tmp_path / "policy.npz").act(rows, seed=0).tolist() == actions
    assert "What drives the changes" in (tmp_path / "report.html").read_text()
    again = main(offshift.assess(log, policy=tmp_path / "policy.npz", features=OFFERS.features))
    assert again.loc["target", "value"] == main(result).loc["improved", "value"]
    with pytest.raises(InputError, match="needs a column named 'age'"):
        result.act(rows.drop(columns="age"))


def test_a_state_of_floats_needs_no_option():
    result = offshift.assess(signs())

    assert "read as features" in " ".join(result.summary["findings"])
    assert result.act(pd.DataFrame({"state": [-1, -0.2, 0.2, 1]})).tolist() == [0, 0, 1, 1]
    assert main(result).loc["improved", "value"] > 0.95


@pytest.mark.parametrize(
    ("cells", "measured"),
    [
        (lambda x: {"state": list(x)}, True),
        (lambda x: {"state": list(map(str, x))}, True),
        (lambda x: {f"obs_{k}": x[:, k].round(1) for k in range(4)}, True),
        (lambda x: {"state": list((100 * x).astype(int))}, True),
        (lambda x: {"state": list(1 * (x > 0))}, False),
        (lambda x: {"state": 0.25 * np.round(x[:, 0])}, False),
        (lambda x: {"state": (1e4 * x[:, 0]).astype(int)}, False),
    ],
)
def test_decimals_and_arrays_that_seldom_repeat_are_features(cells, measured):
    log = pd.DataFrame(cells(np.random.default_rng(0).normal(size=(300, 4)))).assign(
        action=0, reward=1, done=1
    )

    assert read_log(log, LogFormat()).measured == measured


def test_labels_that_seldom_repeat_get_a_hint():
    log = signs().assign(state=np.arange(300))

    assert "--features" in said(offshift.assess(log))
    assert "--features" not in said(offshift.assess(log.assign(state=log["state"] % 7)))


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (
            lambda log: log.assign(state=log["state"].astype(str).mask(log.index == 4, "12kg")),
            "row 5, column 'state'",
        ),
        (
            lambda log: log.assign(state=[f"user {n}" for n in log.index]),
            "names rather than categories",
        ),
        (lambda log: log.assign(action=log["state"]), "actions must be discrete"),
        (lambda log: log[:20], "needs 30 rows"),
    ],
)
def test_bad_features_are_refused(edit, message):
    with pytest.raises(InputError, match=message):
        offshift.assess(edit(signs()), features=["state"])


def test_equal_actions_are_not_changed():
    log = signs(1000).assign(reward=np.random.default_rng(3).normal(size=1000))

    result = offshift.assess(log, policy=table("action", "1"))

    assert "better" not in result.comparisons["verdict"].tolist()
    assert not result.advice.changed(log).any()


def test_a_target_that_acts_where_the_log_never_goes_is_not_called_better():
    log = signs(2000)
    log["action"] *= log["state"] < 0.5
    log["reward"] = log["action"] * (2 + log["state"])

    def careful(states):
        return 1 * (states["state"] < 0.3)

    result = offshift.assess(log, policy=[always(1), careful])

    assert result.comparisons["verdict"].tolist()[:2] == ["better", "withheld"]
    assert main(result).loc["policy 1", "unsupported"] == pytest.approx(0.31, abs=0.05)
    assert result.act(pd.DataFrame({"state": [0, 1.5]}), seed=0).tolist() == [1, 0]


def test_a_target_that_drifts_out_of_the_log_gets_no_verdict():
    result = offshift.assess(walks(300, 25), gamma=1, policy=always(1))

    assert result.comparisons["verdict"][0] == "withheld"


@pytest.mark.parametrize("hidden", [0, 3])
def test_a_hidden_type_is_found_and_the_interval_holds_either_way(hidden):
    result = offshift.assess(walks(800, 4, hidden), gamma=1, policy=always(1))

    # Heights of 0, 1, 2 and 3.
    target = main(result).loc["target"]
    assert target["low"] <= 0.6 + 4 * 0.3 * hidden <= target["high"]
    assert failed(result) == ["state"] * bool(hidden)
    assert "Episodes end after 4 steps" in said(result)


def test_a_models_own_errors_do_not_pass_for_a_state_that_leaves_something_out():
    world = SIMULATORS["dosing"]
    log = read_log(world.log(np.random.default_rng(0)), LogFormat(features=world.features), 1)

    assert all(check.passed for check in analyse(log, 1, print).checks)


@pytest.mark.parametrize("bonus", [0, 2])
def test_the_step_is_added_only_if_it_matters(bonus):
    log = walks(500, 6).assign(terminated=False)
    log["reward"] += bonus * (log["step"] == 2)

    assert ("added to the features" in said(offshift.assess(log, gamma=0.5))) == bool(bonus)


def test_propensities_and_legal_actions_apply_to_features():
    # Action 1 is taken more in good times, and is always 0.3 worse. It is barred below -1.
    rng, log = np.random.default_rng(1), signs(3000)
    good = rng.random(3000) < 0.5
    chance = np.where(good, 0.85, 0.15) * (log["state"] > -1)
    log["action"] = 1 * (rng.random(3000) < chance)
    log["propensity"] = np.where(log["action"], chance, 1 - chance)
    log["reward"] = 1.0 * good - 0.3 * log["action"]
    log["legal_actions"] = np.where(log["state"] > -1, "0|1", "0")

    result = offshift.assess(log, policy=lambda states: 1 * (states["state"] > -1))

    assert result.comparisons["verdict"].tolist()[:2] == ["worse", "better"]
    assert not result.act(log, seed=0).any()
    with pytest.raises(InputError, match="does not list as legal"):
        offshift.assess(log, policy=always(1))


def test_totals_by_category_are_dealt_into_every_fold():
    rows = [
        f"{shop},{action},{paid},{100 + 80 * (action == (shop < 'c')) if paid else 900}"
        for shop in "abcd"
        for action in (0, 1)
        for paid in (0, 1)
    ]

    result = offshift.assess(table("shop,action,reward,count", *rows), features=["shop"])

    assert result.act(pd.DataFrame({"shop": list("abcd")})).tolist() == [1, 1, 0, 0]
    assert main(result).loc["improved", "value"] == pytest.approx(180 / 1080, abs=0.01)


def test_every_estimator_values_a_cart_pole_policy_without_propensities():
    world = offshift.make_world("CartPole-v1", gamma=0.9)

    def leaning(observations):
        right = observations[:, 2] + 0.3 * observations[:, 3] > 0
        return np.where(right[:, None], [0.3, 0.7], [0.7, 0.3])

    data = offshift.collect(world, rows=8000, seed=1)
    data = replace(data, transitions=replace(data.transitions, behavior_prob=None))
    truth = offshift.evaluate(world, leaning).value

    for name in ("doubly_robust", "fqe", "dice"):
        found = offshift.estimate(data, leaning, name)
        assert found.low - 0.02 <= truth <= found.high + 0.02
        assert found.high - found.low < 0.1 * truth


def test_stored_trees_predict_as_scikit_learn_does_and_noise_gets_none():
    rng = np.random.default_rng(0)
    inputs, noise = rng.normal(size=(2000, 3)).astype(np.float32), rng.normal(size=2000)
    steps, validates = 3.0 * (inputs[:, 1] > 0.5) + noise, np.arange(2000) >= 1000
    model = HistGradientBoostingRegressor(max_depth=DEPTH, max_iter=10).fit(inputs, steps)

    np.testing.assert_allclose(as_arrays(model, 10)(inputs), model.predict(inputs))
    assert fit_trees(inputs, noise, np.ones(2000), validates) is NO_TREES
    assert fit_trees(inputs, steps, np.ones(2000), validates) is not NO_TREES
