"""The warm start with networks, and the target policies that it shares with `ope`."""

import numpy as np
import pandas as pd
import pytest
from test_config import study

import offshift
from offshift.errors import InputError
from offshift.learners.offline_q import fit_target_q
from offshift.mdp.exact import action_values
from offshift.report.fine_tuning_sections import fine_tuning_answer
from offshift.seeds import generator
from offshift.studies.fine_tuning.runs import Trial
from offshift.studies.fine_tuning.tables import curves_of, run_measures, summary
from offshift.studies.fine_tuning.tuning import best_points
from offshift.studies.targets import load_target
from offshift.workflow.fine_tuning import FineTuningPlan
from offshift.workflow.targets import TargetFiles
from offshift.worlds.evaluation_task import load_task, one_model, task_in
from offshift.worlds.policy import Exploring, as_policy

LAKE = offshift.make_world("FrozenLake-v1", 0.9, kwargs={"is_slippery": False})
GRIDWORLD = "offshift.worlds.gridworld_env:Gridworld-v0"


def test_fitted_q_is_that_of_the_target_and_not_of_the_best_or_the_behaviour():
    target, data = Exploring(LAKE.solve(), 0.5), offshift.collect(LAKE, kind="uniform", rows=500)

    model = fit_target_q(data, target, rng=np.random.default_rng(0), updates=1500, hidden=[64])

    (states,) = LAKE.acting_states()
    exact = action_values(LAKE.mdp, target.at(np.arange(16)), 0.9)
    np.testing.assert_allclose(model.q_values(states), exact[states], atol=0.02)


def test_fitted_q_on_measurements_tells_two_targets_apart():
    world = offshift.make_world("CartPole-v1", 0.9)
    data = offshift.collect(world, rows=5000)

    for target in (lambda seen: 0 * seen[:, 0], lambda seen: 1 * (seen[:, 2] + seen[:, 3] > 0)):
        policy = as_policy(target, world.observer, 2)
        model = fit_target_q(data, policy, rng=np.random.default_rng(0), updates=1500)
        value = (model.q_values(data.start_states) * policy.at(data.start_states)).sum(1).mean()
        assert value == pytest.approx(offshift.evaluate(world, target).value, rel=0.1)


def test_starts_differ_by_what_they_take_from_the_log():
    changes = {
        "targets": ["optimal"],
        "rows": 2000,
        "dqn": {"duration": 30, "games": 1, "batch": 64},
    }
    config = study({"fine_tuning": changes, "compare": {"training": {"updates": 400}}})
    names = pd.Series({"env": "frozenlake_still", "target": "optimal"})
    settings = FineTuningPlan(config, "out").trial(names)
    trial = Trial(LAKE, LAKE.solve(), settings, lambda name: generator(1, name))

    runs = {start: trial.run(start, 0.001, 0.1) for start in settings["starts"]}

    # The goal is six moves away.
    assert trial.references(None)["best"] == pytest.approx(0.9**5)
    for start, run in runs.items():
        assert run["values"][0] == pytest.approx(0 if "fresh" in start else 0.9**5), start
        # Without the log, learning waits for a whole batch of its own.
        assert run["steps"][-1] == 30 + 63 * (not start.endswith("replay"))
    assert trial.run("learner", 0.001, 0.1) == runs["learner"]


def run_of(start, seed, values, best=12):
    labels = {"env": "e", "target": "t", "seed": seed, "random": 2, "best": best, "target_value": 7}
    point = {"start": start, "learning_rate": 0.1, "epsilon": 0.5}
    return labels | point | {"steps": [0, 10, 100], "values": values}


def test_measures_worked_by_hand():
    runs = [run_of("fresh", seed, [2, 2, last]) for seed, last in ((1, 2), (2, 12))]
    runs += [run_of("learner", seed, [10, 7, 12]) for seed in (1, 2)]

    table = summary(run_measures(curves_of(runs)))

    fresh, learner = table.to_dict("records")
    # Gaps of 0.2, 0.5 and 0: (10 × 0.35 + 90 × 0.25) / 100. The fresh runs have 1 and 0.55.
    assert (learner["regret"], fresh["regret"]) == pytest.approx((0.26, 0.775))
    assert (learner["drop"], fresh["drop"], learner["target_value"]) == pytest.approx((0.3, 0, 0.5))
    assert (fresh["steps_to_near_best"], fresh["reached"]) == (100, 0.5)
    assert learner["saved_high"] == pytest.approx(0.515 + 12.706 * 0.225, abs=1e-3)
    assert np.isnan(learner["saved_over_replay"])
    assert "has the least, 0.26, which saves 0.5" in fine_tuning_answer(table)


def test_a_teacher_no_better_than_chance_gives_no_scale():
    with pytest.raises(InputError, match="no better than random"):
        curves_of([run_of("fresh", 1, [2, 2, 2], best=1)])


def test_tuning_sums_a_points_runs():
    runs = [
        run_of("fresh", 1, [v] * 3) | {"epsilon": e} for e, v in ((0, 9), (1, 6), (0, 1), (1, 6))
    ]

    assert best_points(runs) == {"fresh": (0.1, 1)}


def test_the_gridworlds_blocks_join_into_a_model_with_the_same_values():
    world = offshift.make_world(GRIDWORLD, 0.9, kwargs={"size": 5})
    policy = world.solve()

    task = task_in(world, policy, restarts=False)

    assert len(list(world.blocks())) > 1
    assert task.truth == pytest.approx(offshift.evaluate(world, policy).value)
    with pytest.raises(InputError, match="more than 2,000,000 states"):
        one_model(offshift.make_world(GRIDWORLD, 0.9, kwargs={"size": 7}))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"environments": {"taxi": {"target": "best"}}}, "taxi.target: .*should be optimal"),
        ({"environments": {"taxi": {"target": "dqn"}}}, "dqn is the Gridworld's"),
        ({"environments": {"taxi": {"target": "sac@noisy"}}}, "sac is not one of"),
        ({"environments": {"taxi": {"target": "cql@few"}}}, "few is not among"),
        ({"fine_tuning": {"targets": ["teacher@2"]}}, "should be optimal"),
        ({"fine_tuning": {"targets": ["a/p.npz", "b/p.npz"]}}, "different names"),
        ({"fine_tuning": {"learner": "planning"}}, "not a built-in network"),
        ({"fine_tuning": {"rows": 300_000}}, "replay must hold"),
        ({"fine_tuning": {"envs": ["frozenlake_restarting"]}}, "restarts"),
    ],
)
def test_a_bad_choice_is_named(changes, message):
    with pytest.raises(InputError, match=message):
        study(changes)


def test_every_kind_of_target_is_found_among_the_results(finished):
    files, lake = (
        TargetFiles(study({}), str(finished.results)),
        offshift.make_world("FrozenLake-v1"),
    )
    scores = pd.read_csv(finished.results / "tables/compare.csv").set_index("learner")

    def value(target):
        policy = load_target(lake, target, files.made_by("frozenlake", target))
        return offshift.evaluate(lake, policy).value

    assert value("teacher") == pytest.approx(scores["value"]["teacher"]) == value("teacher@1")
    assert value("teacher@0") < value("teacher")
    assert value("bcq@noisy") == pytest.approx(scores["value"]["bcq"].iloc[1])
    with pytest.raises(InputError, match="the target bcq@expert: that learner skips"):
        value("bcq@expert")
    with pytest.raises(InputError, match="is for another world"):
        value(files.made_by("gridworld4", "dqn")[0])


def test_ope_values_the_gridworlds_dqn_and_follows_a_policy_file(built):
    lake = offshift.make_world("FrozenLake-v1")
    Exploring(lake.solve(), 0.5).save(built.root / "mine.npz")
    settings = [
        "environments={frozenlake_still: {target: mine.npz}}",
        "ope={envs: [gridworld4, frozenlake_still], variants: [], error_datasets: 0}",
    ]

    built.run("results/quick/tables/ope.csv", "--config", *settings)

    truths = pd.read_csv(built.results / "tables/ope.csv").groupby("env")["truth"].first()
    dqn = offshift.load_policy(built.results / "gridworld/4x4/seed1/fast/dqn.weights.npz")
    board = offshift.make_world(GRIDWORLD, 0.9)
    assert truths["gridworld4"] == pytest.approx(offshift.evaluate(board, dqn).value, abs=1e-3)
    assert set(load_task(built.results / "targets/frozenlake_still.npz").target.flat) == {
        1 / 8,
        5 / 8,
    }
    lake.solve().save(built.root / "mine.npz")
    planned = built.planned("results/quick/tables/ope.csv", "--config", *settings)
    assert planned["choose_target"] == 1 and "build_world" not in planned


def test_the_quick_presets_learner_start_is_reported(finished):
    table = pd.read_csv(finished.results / "tables/fine_tuning.csv")

    assert list(table["start"]) == ["fresh", "fitted_q_replay", "learner"]
    assert (
        "Does the warm start help a network too?" in (finished.results / "report.html").read_text()
    )
