"""Logs as programs and people export them, each with the answer worked by hand."""

import json
import warnings
from itertools import product

import numpy as np
import pandas as pd
import pytest
from test_assess_logs import PLAIN, TRIALS, said, table

import offshift
from offshift.errors import InputError


def values(log, gamma=1, **options):
    result = offshift.assess(log, gamma=gamma, **options)
    return result.estimates.groupby("policy", sort=False)["value"].first().tolist()


def first_lines(log, **options):
    return " ".join(offshift.assess(log, **options).summary["findings"])


def two_choices(layout):
    """In A, x pays 5; in B, y pays 3. The behaviour earns 4, and the best 8."""
    paid = [(a, b, 5 * (a == "x"), 3 * (b == "y")) for a, b in product("xy", repeat=2)] * 20
    return [row for number, each in enumerate(paid) for row in layout.format(number, *each).split()]


@pytest.mark.parametrize(
    ("header", "layout", "options"),
    [
        ("terminated", "{0},A,{1},{3},0 {0},B,{2},{4},1 {0},end,,,", {}),
        ("terminated", "{0},A,{1},{3},0 {0},B,{2},{4},0 {0},end,,,1", {}),
        ("done", "{0},A,{1},{3},0 {0},B,{2},{4},1 {0},end,,,", {}),
        ("terminated", "{0},A,{1},{3},0 {0},B,{2},{4},0 {0},end,,0,1", {}),
        ("terminated", "{0},A,{1},,0 {0},B,{2},{3},0 {0},end,,{4},1", {}),
        ("terminated", "{0},A,{1},0,0 {0},B,{2},{3},0 {0},end,,{4},1", {}),
        ("terminated", "{0},A,{1},0,0 {0},B,{2},{3},0 {0},end,x,{4},1", {"rewards": "on-arrival"}),
        ("other", "{0},A,{1},{3}, {0},B,{2},{4},", {"episode_length": 2}),
    ],
)
@pytest.mark.parametrize("marked", [True, False])
def test_every_layout_of_two_steps_gives_the_same_values(header, layout, options, marked):
    log = table(f"episode,state,action,reward,{header}", *two_choices(layout))

    assert values(log if marked else log.drop(columns="episode"), **options) == pytest.approx(
        [4, 8]
    )


def test_rewards_that_fit_two_layouts_are_asked_about():
    log = table("episode,state,action,reward", *two_choices("{0},A,{1},0 {0},B,{2},{3} {0},end,,0"))

    with pytest.raises(InputError, match="--rewards with-action or --rewards on-arrival"):
        values(log, ends="terminated")
    assert values(log, ends="terminated", rewards="on-arrival") == pytest.approx([2.5, 5])


def test_a_stated_length_is_a_horizon_and_is_held_to():
    rows = [f"{s},{a},{10 * (s + a == 'Cy')}" for a in "xy" * 20 for s in "ABC"]
    log = table("state,action,reward", *rows)

    with pytest.raises(InputError, match="--episode-length"):
        values(log, 0.9)
    assert values(log, 0.9, episode_length=3) == pytest.approx([4.05, 8.1])
    with pytest.raises(InputError, match=r"row 3.*after the stated episode length of 2"):
        values(log.assign(episode=np.arange(120) // 3), episode_length=2)


def test_an_absorbing_state_ends_undiscounted_play():
    rows = [f"{n},A,{a},{r},G\n{n},G,x,0,G" for n, (a, r) in enumerate([("x", -1), ("y", -3)] * 20)]
    log = table(f"episode,{PLAIN}", *rows)

    assert values(log) == pytest.approx([-2, -1])
    with pytest.raises(InputError, match="gamma = 1 needs episodes that end"):
        values(log.replace({"reward": {"0": "1"}}))


def test_last_rows_that_differ_are_never_dropped():
    rng = np.random.default_rng(0)
    episode = np.repeat(np.arange(300), rng.integers(2, 8, 300))
    last = np.append(np.diff(episode) > 0, True)
    log = pd.DataFrame(
        {"episode": episode, "state": 0, "action": 0, "reward": rng.normal(1, 1, len(last))}
    )
    losing = log.assign(reward=log["reward"] - 20 * last)
    gambling = log.assign(reward=log["reward"] + 20 * last * (-1) ** episode)

    assert "left out: 300" in said(offshift.assess(log, gamma=0.9))
    for each in (losing, gambling):
        with pytest.raises(InputError, match=r"row \d+, column 'reward'.*--ends terminated"):
            values(each, 0.9)
    cut_off = offshift.assess(losing, gamma=0.9, ends="truncated")
    assert cut_off.summary["transitions"] == len(log)
    assert cut_off.estimates["unsupported"][0] > 0.5


def test_one_step_logs_need_no_state_flag_or_gamma_and_may_hold_costs():
    log = table("action,cost", *["a,8", "b,8", "c,2"] * 20)

    result = offshift.assess(log, policy=table("action", "a"))

    assert result.comparisons["gain"].tolist() == pytest.approx([-2, 4])
    assert result.policy["action"].tolist() == ["c"]
    assert "'cost' is to be minimised" in said(result)
    assert values(log.assign(reward=1))[0] == pytest.approx(1)


def test_an_unnamed_state_column_is_not_passed_over_in_a_longer_log():
    with pytest.raises(InputError, match="no column is named 'state'"):
        values(pd.read_csv(TRIALS).rename(columns={"state": "phase"}).drop(columns="next_state"))
    with pytest.raises(InputError, match="--gamma is needed"):
        offshift.assess(TRIALS)


def test_propensities_mark_a_one_step_log_unless_actions_carry_over():
    rng = np.random.default_rng(0)
    action = rng.integers(2, size=400)
    log = pd.DataFrame({"action": action, "reward": action, "propensity": 0.5})

    assert "whole episode" in first_lines(log.assign(state=rng.integers(2, size=400)), gamma=0.9)
    with pytest.raises(InputError, match="--episode-length"):
        values(log.assign(state=np.roll(action, 1)), 0.9)


def test_counts_give_what_the_repeated_rows_do():
    counted = table("action,reward,count", "A,1,100", "A,0,900", "B,1,200", "B,0,800", "C,1,0")
    repeated = counted.loc[counted.index.repeat(counted["count"].astype(int))].drop(columns="count")

    first, second = (
        offshift.assess(log, policy=table("action", "B")) for log in (counted, repeated)
    )

    ends = ["gain", "low", "high"]
    np.testing.assert_allclose(first.comparisons[ends], second.comparisons[ends])
    assert "'count' was read as how often" in " ".join(first.summary["findings"])
    huge = offshift.assess(counted.assign(count=counted["count"] + "000000000"))
    assert huge.comparisons["low"][0] == pytest.approx(0.05, abs=1e-5)


def test_sampling_weights_undo_the_sampling_and_add_no_certainty():
    # Every success was kept, but only one failure in 10 of A's, and one in 100 of B's.
    rows = ["A,1,1"] * 50 + ["A,0,10"] * 95 + ["B,1,1"] * 100 + ["B,0,100"] * 39
    log = table("action,reward,weight", *rows)
    policies = {name: table("action", name) for name in "AB"}

    assert values(log, policy=policies)[:3] == pytest.approx([0.03, 0.05, 0.025])
    assert values(log, columns={"weight": []})[0] == pytest.approx(150 / 284)
    scaled = log.assign(weight=log["weight"] + "000")
    np.testing.assert_allclose(*(offshift.assess(each).estimates["low"] for each in (log, scaled)))


def test_a_weight_in_a_longer_log_may_be_a_patients():
    log = table("episode,state,action,reward,terminated,weight", "1,0,0,0,1,60", "2,0,0,3,1,120")

    assert values(log)[0] == pytest.approx(1.5)
    assert values(log, columns={"weight": "weight"})[0] == pytest.approx(2)
    with pytest.raises(InputError, match=r"row 1, column 'weight'.*--column weight="):
        values(log.drop(columns="episode").assign(weight="heavy"))


def test_actions_that_a_state_does_not_offer_are_not_missed():
    rows = [
        f"{n},{s},{s}{k},{-k},{int(s == 'c')}" for n, k in enumerate([1, 2] * 30) for s in "abc"
    ]
    log = table("episode,state,action,reward,terminated", *rows)
    listed = log.assign(legal_actions=[f"{s}1|{s}2|{s}3" for s in log["state"]])

    inferred, declared = (offshift.assess(each, gamma=1).summary for each in (log, listed))

    assert (inferred["coverage"]["pairs"], declared["coverage"]["pairs"]) == (6, 9)
    assert all(
        pair["action"][0] == pair["state"] for s in (inferred, declared) for pair in s["more_data"]
    )
    assert "untried" in first_lines(log, gamma=1, actions=log["action"].unique())
    with pytest.raises(InputError, match="state 'a', and takes an action there that"):
        values(listed, policy=table("action", "b1"))
    with pytest.raises(
        InputError, match=r"row 1, column 'legal_actions'.*does not hold the action"
    ):
        values(log.assign(legal_actions="x y"))


def test_a_column_of_start_states_serves_only_rows_that_are_no_episodes():
    episodes = ["a,0,1,b,0,a", "b,0,1,c,0,a", "c,0,1,end,1,a", "c,0,1,end,1,c"] * 5
    log = table(f"{PLAIN},terminated,start_state", *episodes)
    steps = table(f"{PLAIN},terminated,start_state", "c,0,1,end,1,a", "b,0,1,c,0,a", "a,0,1,b,0,a")

    assert values(steps)[0] == pytest.approx(3)
    assert values(log)[0] == pytest.approx(2)


def test_every_file_format_gives_the_same_result(tmp_path):
    log = pd.read_csv(TRIALS)[:600]
    log.to_json(tmp_path / "log.jsonl", orient="records", lines=True)
    log.to_json(tmp_path / "log.jsonl.gz", orient="records", lines=True)
    with pd.ExcelWriter(tmp_path / "log.xlsx") as book:
        pd.DataFrame({"notes": ["none"]}).to_excel(book, sheet_name="About")
        log.to_excel(book, sheet_name="Data", startrow=2, startcol=1, index=False)
    (tmp_path / "parts").mkdir()
    for number in range(12):
        log[50 * number : 50 * number + 50].to_parquet(
            tmp_path / "parts" / f"part-{number}.parquet"
        )

    for name in ("log.jsonl", "log.jsonl.gz", "log.xlsx", "parts"):
        assert values(tmp_path / name) == pytest.approx(values(log)), name


def test_a_bad_line_or_cell_is_named_by_its_row(tmp_path):
    line = json.dumps({"action": 0, "reward": 1})
    (tmp_path / "log.jsonl").write_text(f"{line}\n\n{line[:-3]}")
    table("action,reward", "0,1", "0,oops").to_excel(tmp_path / "log.xlsx", index=False)
    (tmp_path / "bad.xlsx").write_text(line)

    for name, message in (("log.jsonl", "row 3"), ("log.xlsx", "row 3"), ("bad.xlsx", "workbook")):
        with pytest.raises(InputError, match=message):
            values(tmp_path / name)


def test_a_minari_id_is_found_and_its_grids_are_labels(tmp_path, monkeypatch):
    minari = pytest.importorskip("minari")
    from gymnasium import spaces
    from minari.data_collector import EpisodeBuffer

    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    grids = np.zeros((3, 11, 11, 3), np.int16)
    grids[:, 5, 5, 0] = 0, 1, 2
    flags = {"terminations": [False, True], "truncations": [False, False]}
    episode = EpisodeBuffer(observations=grids, actions=[0, 1], rewards=[1.0, 4.0], **flags)
    with warnings.catch_warnings(action="ignore"):
        minari.create_dataset_from_buffers(
            "my/maze-v0",
            [episode] * 3,
            observation_space=spaces.Box(0, 9, (11, 11, 3), np.int16),
            action_space=spaces.Discrete(2),
        )

    assert values("my/maze-v0", 0.5)[0] == pytest.approx(3)
    with pytest.raises(InputError, match="minari download my/other-v0"):
        values("my/other-v0")


@pytest.mark.parametrize(
    "wrap", [lambda grid: grid, lambda grid: {"image": grid}, np.ndarray.tolist]
)
def test_array_cells_do_not_merge(wrap, tmp_path):
    grids = np.zeros((8, 19, 19, 3), int)
    grids[:, 9, 9, 1] = range(8)
    log = pd.DataFrame({"state": list(map(wrap, grids)) * 3, "action": 0, "reward": 1, "done": 1})

    assert offshift.assess(log).summary["coverage"]["states"] == 8
    log.assign(state=list(grids.reshape(8, -1)) * 3).to_csv(tmp_path / "log.csv")
    with pytest.raises(InputError, match="shortened when saved as text"):
        values(tmp_path / "log.csv")


@pytest.mark.parametrize(
    ("column", "cell", "message"),
    [
        ("action", "Wait", "'Wait' differs from 'wait'"),
        ("state", "ｉｄｌｅ", "differs from 'idle'"),
        ("episode", "n/a", "names no episode"),
        ("episode", "#DIV/0!", "names no episode"),
        ("next_state", "idel", "'idel' is never a state, and the next row's state is 'idle'"),
    ],
)
def test_a_slip_is_named_with_its_row(column, cell, message):
    log = pd.read_csv(TRIALS, dtype=str)
    log.loc[1, column] = cell

    with pytest.raises(InputError, match=f"row 2, column '{column}'.*{message}"):
        values(log)
    assert values(log, 0.9, exact_labels=True)


def test_a_policy_may_spell_labels_in_another_case():
    policy = table("state,action", "NEW,Email", "Browsing,CALL", "keen,wait", "idle,wait")

    assert values(TRIALS, policy=policy) == values(TRIALS, policy=policy.map(str.lower))
