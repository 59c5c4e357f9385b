"""`assess --learners`: the parts of the log, the pick, and its stored policy."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from assess_learners import counted, score

import offshift
from offshift.assessment import learned
from offshift.assessment.contest import deal
from offshift.cli.main import main
from offshift.errors import InputError
from offshift.readers.logs import read_log
from offshift.settings.logs import LogFormat

EXAMPLES = Path(__file__).parents[1] / "examples"


def bandit(rows, seed=0):
    """`b` pays 1 where x is positive, and `a` where it is not."""
    rng = np.random.default_rng(seed)
    x, action = rng.normal(size=rows), rng.choice(["a", "b"], rows)
    reward = ((x > 0) == (action == "b")) + rng.normal(0, 0.1, rows)
    return pd.DataFrame({"x": x, "action": action, "reward": reward, "propensity": 0.5})


def ring(episodes, steps):
    """Play goes round five states. Action 1 pays 1, and the noise tells every row apart."""
    rng = np.random.default_rng(0)
    episode, step = np.divmod(np.arange(episodes * steps), steps)
    action = rng.integers(2, size=len(step))
    columns = {"episode": episode, "step": step, "state": step % 5, "next_state": (step + 1) % 5}
    paid = action + rng.normal(0, 0.1, len(step))
    return pd.DataFrame(columns | {"action": action, "reward": paid, "terminated": False})


@pytest.mark.parametrize(("episodes", "whole"), [(70, True), (1, False)])
def test_the_parts_share_no_row_and_keep_episodes_whole_where_there_are_enough(episodes, whole):
    log = read_log(ring(episodes, 1400 // episodes), LogFormat(), 0.9)

    parts = deal(log)

    assert sorted(np.concatenate([part.rows.reward for part in parts])) == sorted(log.rows.reward)
    assert [len(part.rows) / 1400 for part in parts] == pytest.approx([0.4, 0.25, 0.35], abs=0.1)
    assert {part.whole_episodes for part in parts} == {whole}
    assert all(set(np.bincount(part.rows.episode)) == {20} for part in parts) == whole


def test_one_long_episode_is_enough():
    contest = offshift.assess(ring(1, 2000), gamma=0.9, learners="planning").summary["learners"]

    assert contest["estimate"]["low"] < 1 / (1 - 0.9) < contest["estimate"]["high"]
    assert contest["comparison"]["verdict"] == "better"


def test_repeated_rows_are_dealt_and_learned_from_by_their_counts():
    log = pd.DataFrame(
        {"action": list("aabb"), "reward": [0, 1, 0, 1], "count": [90, 10, 300, 600]}
    )

    parts = deal(read_log(log, LogFormat(), None))
    result = offshift.assess(log, learners=["bc"])

    assert sum(part.rows.count.sum() for part in parts) == 1000
    assert result.learned.act(log).tolist() == ["b"] * 4


def test_the_winner_among_equals_is_not_flattered():
    found = [score(*counted("equal_arms", np.random.default_rng(seed))) for seed in range(6)]

    assert sum(row["holds"] for row in found) >= 5
    assert not any(row["wrong"] for row in found)


def test_on_features_the_best_learner_is_stored_and_judged_only_on_another_log(tmp_path):
    log, rows = bandit(1500), pd.DataFrame({"x": [-1.0, 1.0, 1.0]})

    result = offshift.assess(log, features="x", learners=["bc", "fqi", "planning"])
    result.save(tmp_path)

    contest, file = result.summary["learners"], tmp_path / "learned.npz"
    assert (contest["pick"], list(contest["skipped"])) == ("fqi", ["planning"])
    assert contest["estimate"]["value"] == pytest.approx(1, abs=0.06)
    assert "Which learner does best?" in (tmp_path / "report.html").read_text()
    allowed = rows.assign(legal_actions=["a|b", "a|b", "a"])
    assert offshift.load_policy(file).act(allowed).tolist() == ["a", "b", "a"]
    with pytest.raises(InputError, match="learned from this log"):
        offshift.assess(log.iloc[::-1], features="x", policy=file)
    other = offshift.assess(bandit(600, seed=1), features="x", policy=file)
    assert other.comparisons["verdict"][0] == "better"


def test_the_command_reports_the_best_and_spares_a_file_of_that_name(tmp_path, capsys):
    command = ["assess", str(EXAMPLES / "trials.csv"), "--gamma", "0.95", "--out", str(tmp_path)]
    (tmp_path / "learned.npz").write_text("mine")

    assert main(command) == 0
    assert "Of the learners" not in capsys.readouterr().out
    assert main([*command, "--learners", "bc", "Planning"]) == 2
    assert (tmp_path / "learned.npz").read_text() == "mine"
    (tmp_path / "learned.npz").unlink()
    assert main([*command, "--learners", "bc", "Planning"]) == 0
    assert "Of the learners, planning did best" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("rows", "learners", "message"),
    [(100, "bc", "need 200 rows"), (300, "sac", "learners"), (300, "bc", "at most 3 labelled")],
)
def test_what_cannot_be_tried_is_refused(rows, learners, message, monkeypatch):
    monkeypatch.setattr(learned, "MOST_LABELS", 3)

    with pytest.raises(InputError, match=message):
        offshift.assess(ring(rows // 5, 5), gamma=0.9, learners=learners)
