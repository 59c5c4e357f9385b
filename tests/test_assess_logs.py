"""Logs that trip other tools, each with the answer worked by hand."""

import io
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest

import offshift
from offshift.errors import InputError
from offshift.readers import log_columns
from offshift.readers.logs import read_log
from offshift.settings.logs import LogFormat

PLAIN = "state,action,reward,next_state"
TRIALS = Path(__file__).parents[1] / "examples" / "trials.csv"


def table(header: str, *rows: str) -> pd.DataFrame:
    return pd.read_csv(io.StringIO("\n".join([header, *rows])), dtype=str, keep_default_na=False)


def estimate(result: Any, policy: str = "behavior", estimator: str = "dice") -> pd.Series:
    return result.estimates.set_index(["policy", "estimator"]).loc[policy, estimator]


def value(log: Any, gamma: float = 0.9, **options: Any) -> float:
    return estimate(offshift.assess(log, gamma=gamma, **options))["value"]


def said(result: Any) -> str:
    return " ".join(result.summary["findings"] + result.summary["assumptions"])


def test_a_timeout_is_not_an_ending() -> None:
    # 1 / (1 - 0.9)
    assert value(table(f"{PLAIN},truncated", "0,0,1,0,1")) == pytest.approx(10)


def test_a_row_with_both_flags_is_an_ending() -> None:
    assert value(table(f"{PLAIN},terminated,truncated", "0,0,1,1,1,1")) == pytest.approx(1)


def done_at(lengths: list[int], last_state: int) -> list[str]:
    return [
        row
        for length in lengths
        for row in ["0,0,1,0,0"] * (length - 1) + [f"0,0,1,{last_state},1"]
    ]


def test_done_at_one_step_in_ordinary_states_asks_what_it_means() -> None:
    log = table(f"{PLAIN},done", *done_at([100, 100, 100], last_state=0))

    with pytest.raises(InputError, match=r"row 100, column 'done'.*time limit.*--ends"):
        value(log)
    assert value(log, ends="truncated") == pytest.approx(10)
    assert value(log, ends="terminated") == pytest.approx((1 - 0.9**100) / 0.1)


def test_done_is_resolved_where_real_endings_have_states_of_their_own() -> None:
    log = table(f"{PLAIN},done", *done_at([100, 100], 0), *done_at([20, 30], 1))

    result = offshift.assess(log, gamma=0.9)

    # Two of 250 steps end play.
    assert estimate(result)["value"] == pytest.approx(1 / (1 - 0.9 * 248 / 250))
    assert "2 episodes were taken as terminated and 2 as cut off" in said(result)


def test_a_declared_time_limit_cuts_off_only_the_longest_episodes() -> None:
    log = table(f"{PLAIN},done", *done_at([4, 4, 2], last_state=0))

    assert value(log, ends="time-limit") == pytest.approx(1 / (1 - 0.9 * 9 / 10))


def test_an_episodes_last_step_is_used() -> None:
    log = table(f"episode,{PLAIN},terminated,truncated", "1,0,0,1,1,1,0", "2,0,0,3,0,0,1")

    result = offshift.assess(log, gamma=0.5)

    assert result.summary["transitions"] == 2
    # v = 2 + 0.5 * v / 2
    assert estimate(result)["value"] == pytest.approx(8 / 3)


def test_next_states_come_from_the_next_row_and_lost_rows_are_counted() -> None:
    rows = ["1,a,0,1", "2,b,0,2", "1,b,0,2", "2,a,0,1", "1,a,0,1"]

    result = offshift.assess(table("episode,state,action,reward", *rows), gamma=0.5)

    assert result.summary["transitions"] == 3
    # v(a) = 1 + v(b) / 2 = 8/3 and v(b) = 2 + v(a) / 2 = 10/3; one episode starts in each.
    assert estimate(result)["value"] == pytest.approx(3)
    assert "left out: 2" in said(result)


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        (["1,a,0,1", "1,b,0,4"], {"ends": "terminated"}),
        (["1,a,0,1", "1,b,0,4", "1,end,,"], {"ends": "terminated"}),
        (["1,a,0,1", "1,b,0,4", "1,end,,"], {"terminal_states": ["end"]}),
        (["1,a,0,1", "1,b,0,4", "1,end,0,0"], {"terminal_states": ["end"]}),
    ],
)
def test_a_declared_ending_completes_the_last_row(rows: list[str], options: dict) -> None:
    assert value(table("episode,state,action,reward", *rows), 0.5, **options) == pytest.approx(3)


def test_a_break_in_the_chain_starts_an_episode_and_is_no_ending() -> None:
    log = table(PLAIN, "0,0,0,1", "1,0,0,2", "0,0,0,1")

    result = offshift.assess(log, gamma=0.9)

    assert list(read_log(log, LogFormat()).rows.step) == [0, 1, 0]
    assert "new episode" in said(result)
    assert "row 3" in said(result)
    # State 2, two steps on, is unknown rather than terminal.
    assert estimate(result)["unsupported"] == pytest.approx(0.81)


@pytest.mark.parametrize("dropped", [["episode"], ["episode", "terminated"], []])
@pytest.mark.parametrize("arrangement", ["shuffled", "sorted", "reversed"])
def test_rows_out_of_order_need_start_states(dropped: list[str], arrangement: str) -> None:
    ordered = pd.read_csv(TRIALS).drop(columns=dropped)
    log = {
        "shuffled": ordered.sample(frac=1, random_state=0),
        "sorted": ordered.sort_values(["state", "action"]),
        "reversed": ordered[::-1],
    }[arrangement]

    with pytest.raises(InputError, match=r"start states cannot be known.*--start-states"):
        value(log)
    assert value(log, start_states=["new"]) == pytest.approx(value(ordered))


@pytest.mark.parametrize("dropped", [[], ["episode"]])
def test_step_numbers_make_the_order_of_rows_irrelevant(dropped: list[str]) -> None:
    log = pd.read_csv(TRIALS)
    log["step"] = log.groupby("episode").cumcount() + 1

    shuffled = log.sample(frac=1, random_state=0).drop(columns=dropped)

    first, second = offshift.assess(log, gamma=0.9), offshift.assess(shuffled, gamma=0.9)
    for policy in ("behavior", "improved"):
        assert estimate(first, policy)["value"] == pytest.approx(estimate(second, policy)["value"])


def test_importance_sampling_weighs_episodes_of_unequal_length_equally() -> None:
    rows = [f"{n},{t},0,1,{t + 1},{int(t == n - 1)}" for n in (1, 2, 5) for t in range(n)]

    result = offshift.assess(
        table(f"episode,{PLAIN},terminated", *rows),
        gamma=1,
        policy=pd.DataFrame({"state": range(5), "action": 0}),
    )

    for estimator in ("per_decision_is", "weighted_is", "doubly_robust", "dice"):
        assert estimate(result, "target", estimator)["value"] == pytest.approx(8 / 3)


@pytest.mark.parametrize("states", [(1, 2), (700_000, 10**17 + 1), (-5, 5), ("home", "shop")])
def test_work_follows_the_labels_seen_and_outputs_keep_them(states: tuple) -> None:
    here, there = states
    rows = [f"{here},{a},{a},{there}\n{there},0,0,{here}" for a in (0, 2, 3)] * 30

    result = offshift.assess(table(PLAIN, *rows), gamma=0.5)

    assert result.summary["coverage"]["pairs"] == 6
    assert list(result.policy["state"].astype(str)) == [str(here), str(there)]
    assert list(result.policy["action"]) == [3, 0]
    # 3 every second step: 3 / (1 - 0.25).
    assert estimate(result, "improved")["value"] == pytest.approx(4)


def test_an_unseen_action_never_wins_by_a_default_of_zero() -> None:
    log = table(PLAIN, *["0,1,-1,0", "0,2,-5,0"] * 30)

    result = offshift.assess(log, gamma=0.9, actions=[0, 1, 2])

    assert list(result.policy["action"]) == [1]
    assert result.q_table.set_index("action")["q"].idxmax() == 1
    assert 0 in [pair["action"] for pair in result.summary["more_data"]]


def test_an_unseen_action_does_not_tie_for_first_in_the_q_table() -> None:
    q = offshift.assess(table(PLAIN, "0,1,-1,0"), gamma=0.9, actions=[0, 1]).q_table

    assert q.set_index("action")["q"].astype("float32").sort_index().idxmax() == 1


def test_a_state_with_no_rows_never_wins_by_a_default_of_zero() -> None:
    log = table(PLAIN, *["0,stay,-1,0", "0,leave,-1,9"] * 50)

    assert offshift.assess(log, gamma=0.9).summary["changed_states"] == 0


def test_the_estimate_does_not_collapse_to_the_behaviours() -> None:
    log = table(PLAIN, *["0,0,0,0"] * 90, *["0,1,1,0"] * 10)

    result = offshift.assess(log, gamma=0.9, policy=table("state,action", "0,1"))

    assert estimate(result, "target")["value"] == pytest.approx(10)
    assert estimate(result)["value"] == pytest.approx(1)


def test_a_target_that_leaves_the_data_gets_a_wide_interval() -> None:
    log = table(f"{PLAIN},terminated", *["0,0,1,1,0", "1,0,-1,2,1"] * 200)
    policy = table("state,action,probability", "0,0,1", "1,0,0.5", "1,7,0.5")

    result = offshift.assess(log, gamma=0.5, policy=policy)

    target = estimate(result, "target")
    assert target["unsupported"] == pytest.approx(0.25)
    assert target["value"] == pytest.approx(0.5)
    # 1 - 0.25 is known, and the other quarter can earn from -2 to 2.
    assert target["low"] <= 0.25
    assert target["high"] >= 1.25
    assert "probability 25%" in said(result)


@pytest.mark.parametrize("bad", ["0", "-0.69", "1.2"])
def test_a_bad_propensity_is_refused_with_its_row(bad: str) -> None:
    with pytest.raises(InputError, match=r"row 2, column 'behavior_prob'"):
        value(table(f"{PLAIN},behavior_prob", "0,0,1,0,0.5", f"0,0,1,0,{bad}"))


def test_whole_numbers_saved_as_floats_match_a_policy_of_integers(tmp_path: Path) -> None:
    rows = (
        "0.00000000,1.00000000,0.00000000,4.00000000\n4.00000000,0.00000000,1.00000000,4.00000000"
    )
    (tmp_path / "named.csv").write_text(f"{PLAIN}\n{rows}")
    (tmp_path / "bare.csv").write_text(rows)
    policy = table("state,action", "0,1", "4,0")

    result = offshift.assess(tmp_path / "named.csv", gamma=0.9, policy=policy)

    assert estimate(result, "target")["value"] == pytest.approx(9)
    with pytest.raises(InputError, match="header is missing"):
        value(tmp_path / "bare.csv")


def test_many_whole_numbers_in_scientific_notation_are_not_continuous() -> None:
    rows = [f"{n:.18e},0,1,{n + 1:.18e}" for n in range(1000, 1050)]

    assert value(table(PLAIN, *rows), gamma=0) == pytest.approx(1)


def test_a_log_with_no_reward_gives_no_confident_zero() -> None:
    log = table(f"{PLAIN},terminated", *["0,0,0,1,1", "0,1,0,1,1"] * 10)

    silent = offshift.assess(log, gamma=0.9)
    declared = offshift.assess(log, gamma=0.9, reward_range=(0, 1))

    assert not silent.estimates["informative"].any()
    assert (silent.estimates["high"] == np.inf).all()
    assert "cannot tell one policy from another" in silent.summary["findings"][0]
    # No success in 20 tries leaves a chance of up to 1 - 0.05 ** (1 / 20).
    assert estimate(declared)["high"] >= 0.139


@pytest.mark.parametrize("kind", ["discrete", "tuple", "dict"])
def test_minari_episodes_give_one_transition_for_each_action(
    kind: str, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    minari = pytest.importorskip("minari")
    from gymnasium import spaces
    from minari.data_collector import EpisodeBuffer

    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    cells, sides = np.array([0, 1, 2]), np.array([1, 0, 0])
    cell, side = spaces.Discrete(3), spaces.Discrete(2)
    space, observations, labels = {
        "discrete": (cell, cells, [0, 1]),
        "tuple": (spaces.Tuple((cell, side)), (cells, sides), ["0|1", "1|0"]),
        "dict": (spaces.Dict(x=cell, y=side), {"y": sides, "x": cells}, ["0|1", "1|0"]),
    }[kind]
    episode = EpisodeBuffer(
        observations=observations,
        actions=[0, 1],
        rewards=[1.0, 4.0],
        terminations=[False, True],
        truncations=[False, False],
    )
    with warnings.catch_warnings(action="ignore"):
        dataset = minari.create_dataset_from_buffers(
            "toy-v0", [episode] * 3, observation_space=space, action_space=spaces.Discrete(4)
        )

    for source in (dataset, tmp_path / "toy-v0"):
        result = offshift.assess(source, gamma=0.5)
        assert result.summary["transitions"] == 6
        assert result.summary["coverage"]["actions"] == 4
        assert estimate(result)["value"] == pytest.approx(3)
        assert list(result.policy["state"]) == labels


def test_several_columns_make_one_state() -> None:
    log = table("Row,Col,move,gain,next_row,next_col", "0,a|b,up,1,0|a,b", "0|a,b,up,3,0,a|b")
    columns = {"state": ["row", "col"], "action": "move", "reward": "gain"}
    policy = table("row,col,move", "0,a|b,up", "0|a,b,up")

    result = offshift.assess(log, gamma=0.5, columns=columns, policy=policy)
    again = offshift.assess(log, gamma=0.5, columns=columns, policy=result.policy)

    # (1 + 3 / 2) / (1 - 1 / 4)
    assert estimate(result, "target")["value"] == pytest.approx(10 / 3)
    assert estimate(again, "target")["value"] == pytest.approx(10 / 3)


@pytest.mark.parametrize(
    ("log", "options", "message"),
    [
        (table(PLAIN, "0,0,1,0", "NaN,0,1,0"), {}, "row 2, column 'state'"),
        (table(PLAIN, "0,,1,0"), {}, "row 1, column 'action'"),
        (table(PLAIN, "0,0,1,"), {}, "row 1, column 'next_state'"),
        (table("episode,state,action,reward", "1,0,,", "1,0,0,1"), {}, "row 1, column 'action'"),
        (table("state,action,reward,truncated", "0,0,1,1"), {}, "no row has a next state"),
        (table("state,action,reward", "0,0,1", "1,0,1"), {}, "--start-states"),
        (table(f"episode,step,{PLAIN}", *["1,0,0,0,1,0"] * 2), {}, "row 2, column 'step'"),
        (
            table(f"{PLAIN},terminal", "0,0,0,0,0", "0,0,1,1,1", "1,0,0,1,1"),
            {},
            "row 3.*goes on after",
        ),
        (table(PLAIN, "0,0,5,0"), {"reward_range": (0, 1)}, "row 1, column 'reward'.*range"),
        (table(PLAIN, "0,0,1,0"), {"actions": [1, 2]}, "not among the declared actions"),
        (table(PLAIN, "0,0,1,0"), {"start_states": [7]}, "start state '7' is not in the log"),
        (table(PLAIN, "0,0,1,0"), {"terminal_states": [7]}, "terminal state '7'"),
        (table(PLAIN, "0,0,1,0"), {"columns": {"state": "place"}}, "no column is named 'place'"),
        (table(PLAIN, "0,0,1,0"), {"gamma": 1}, "gamma = 1 needs episodes that end"),
        (table(PLAIN, "0,0,1,0"), {"gamma": 95}, "gamma"),
        (table(PLAIN, "0,0,1,0"), {"starts": [0]}, "starts: unknown key"),
    ],
)
def test_a_bad_log_is_refused(log: pd.DataFrame, options: dict, message: str) -> None:
    with pytest.raises(InputError, match=message):
        value(log, **options)


def test_too_many_states_are_refused(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(log_columns, "MAX_STATES", 1)

    with pytest.raises(InputError, match="2 states and 1 actions are over the limit"):
        value(table(PLAIN, "0,0,1,1"))


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (["0,0,1"], "reaches state '1', but has no row"),
        (["0,0,0.5", "0,1,0.4", "1,0,1"], "row 1, column 'state'.*sum to 0.9"),
        (["0,0,1.5", "0,1,-0.5", "1,0,1"], "row 1, column 'probability'"),
        (["0,0,0.5", "0,0,0.5", "1,0,1"], "row 2.*twice"),
        (["0,0.,1", "1,0,1"], "row 1, column 'action'.*nearly one of the log's"),
    ],
)
def test_a_bad_policy_is_refused(rows: list[str], message: str) -> None:
    with pytest.raises(InputError, match=message):
        value(table(PLAIN, "0,0,1,1", "1,0,1,0"), policy=table("state,action,probability", *rows))


def test_a_policy_may_omit_a_state_that_it_never_reaches() -> None:
    log = table(PLAIN, "0,1,1,0", "0,0,0,1", "1,0,0,0")

    result = offshift.assess(log, gamma=0.5, policy=table("state,action", "0,1"))

    assert estimate(result, "target")["value"] == pytest.approx(2)


def test_the_first_lines_say_when_most_pairs_are_untried() -> None:
    log = table(PLAIN, *[f"{n},{n},{n},{(n + 1) % 5}" for n in range(5)])

    findings = offshift.assess(log, gamma=0.9).summary["findings"]

    assert "cannot tell one policy from another" in findings[0]
    assert "untried: the log shows 5 of 25" in findings[1]


def test_labels_that_look_like_slips_are_pointed_out() -> None:
    log = table(PLAIN, "1,call,0,2", "2,call.,1,3", "3,call,0,NA", "NA,call,0,1")

    findings = " ".join(offshift.assess(log, gamma=0.9).summary["findings"])

    assert "actions 'call', 'call.' look alike" in findings
    assert "states are numbers, except 'NA'" in findings


def test_columns_that_were_renamed_or_not_used_are_listed() -> None:
    assumed = said(offshift.assess(table("S,A,R,SP,finished", "0,0,1,0,1"), gamma=0.9))

    assert "'SP' as next_state" in assumed
    assert "Columns not used: 'finished'" in assumed


def test_one_step_episodes_may_have_a_dummy_next_state() -> None:
    assert value(table(f"{PLAIN},terminated", "1,0,3,0,1", "0,0,1,0,1")) == pytest.approx(2)
