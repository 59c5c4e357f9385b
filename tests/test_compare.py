import shutil

import numpy as np
import pandas as pd
import pytest
import yaml
from checkout import REPOSITORY
from scipy import stats
from test_config import study

import offshift
from offshift.errors import InputError
from offshift.report.compare_sections import learner_answers
from offshift.settings.networks import Offline, Online
from offshift.studies.compare import summaries
from offshift.studies.compare.selection import normalized_estimates, selection_table


def scores_of(*rows, optimal=12, teacher=12):
    """Each row is (dataset, learner, seed, value). Random play is worth 2."""
    references = {"optimal": optimal, "teacher": teacher, "random": 2}
    seeds = {row[2] for row in rows}
    rows += tuple((None, n, seed, v) for n, v in references.items() if v for seed in seeds)
    names = ("dataset", "learner", "seed", "value")
    return summaries.normalized_scores([dict(zip(names, r, strict=True), env="e") for r in rows])


@pytest.mark.parametrize(
    ("optimal", "teacher", "expected"), [(12, 7, 0.25), (None, 7, 0.5), (None, 1, np.nan)]
)
def test_scores_run_from_random_to_the_optimum_or_else_the_teacher(optimal, teacher, expected):
    scores = scores_of(("d", "a", 1, 4.5), optimal=optimal, teacher=teacher)

    np.testing.assert_equal(scores["normalized"][0], expected)


@pytest.mark.parametrize(
    ("optimal", "teacher", "warning"),
    [(12, 12, None), (12, 7, "scores only 0.50"), (None, 1, "nothing beat random play")],
)
def test_a_poor_teacher_is_the_first_answer(optimal, teacher, warning):
    scores = scores_of(("d", "a", 1, 4.5), optimal=optimal, teacher=teacher)
    tables = {
        "compare": scores,
        "compare_summary": summaries.interquartile_means(scores),
        "compare_differences": summaries.paired_differences(scores),
    }

    assert (warning or "scores are a 0.25") in next(learner_answers(tables))


def test_the_interquartile_mean_drops_a_quarter_at_each_end():
    found = summaries.stratified_iqm([np.array([[0.0, 1, 2, 3]]), np.array([[4.0, 9, 50, 60]])])

    assert (found["iqm"], found["runs"]) == ((2 + 3 + 4 + 9) / 4, 8)
    assert np.isnan(found["low"])


def test_its_interval_is_scipys_bootstrap_of_each_world_apart():
    worlds = [np.random.default_rng(seed).normal(seed, size=(12, 1)) for seed in range(3)]

    found = summaries.stratified_iqm(worlds)

    theirs = stats.bootstrap(
        [world[:, 0] for world in worlds],
        lambda *parts, axis: stats.trim_mean(np.concatenate(parts, axis), 0.25, axis),
        method="percentile",
        rng=0,
    )
    assert (found["low"], found["high"]) == pytest.approx(theirs.confidence_interval, abs=0.04)


def test_differences_are_paired_by_seed_and_use_only_shared_runs():
    first, second = np.array([5.0, 9, 12]), np.array([4.0, 7, 11.5])
    rows = [("d", n, s, v[s]) for n, v in (("a", first), ("b", second)) for s in range(3)]

    found = summaries.paired_differences(scores_of(*rows, ("only_a", "a", 0, 2))).iloc[0]

    theirs = stats.ttest_rel(first / 10, second / 10).confidence_interval()
    assert (found["first"], found["second"], found["mean"]) == ("a", "b", pytest.approx(0.35 / 3))
    assert (found["low"], found["high"]) == pytest.approx(theirs)


def test_selection_by_hand():
    labels = {"env": "e", "dataset": "d", "estimator": "x", "seed": 1}
    rows = [
        labels
        | {"value": value, "low": value - doubt, "high": value + doubt, "informative": doubt < 2}
        | dict.fromkeys(["truth", "truth_low", "truth_high"], truth)
        for value, doubt, truth in [(3, 1.5, 2), (6, 1.5, 12), (9, 1.5, 7), (9, 4, 9)]
    ]

    found = selection_table(normalized_estimates(rows, scores_of(("d", "a", 1, 0)))).iloc[0]

    # Errors of 1, -6, 2 and 0, on a span of 10. The two picks are worth 8, against the best's 12.
    assert found["rmse"] == pytest.approx((41 / 4) ** 0.5 / 10)
    assert (found["coverage"], found["regret"]) == pytest.approx((0.5, 0.4))
    # The highest lower bound is the third's, and one of the three informative intervals holds.
    assert found["regret_by_bound"] == pytest.approx(0.5)
    assert (found["informative"], found["informative_coverage"]) == pytest.approx((3 / 4, 1 / 3))
    assert found["spearman"] == pytest.approx(stats.spearmanr([3, 6, 9, 9], [2, 12, 7, 9])[0])


def test_the_config_and_python_have_the_same_defaults():
    assert (study({}).compare.teacher, study({}).compare.training) == (Online(), Offline())


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"compare": {"learners": ["sac"]}}, "compare.learners: 'sac' is not one of bc"),
        ({"compare": {"estimators": ["magic"]}}, "compare.estimators: 'magic'"),
        ({"compare": {"envs": ["frozenlake_restarting"]}}, "compare.envs: 'frozenlake_rest"),
        ({"compare": {"datasets": ["non_uniform"]}, "run": ["compare"]}, "compare.datasets: "),
        ({"compare": {"datasets": ["noisy"], "estimate_on": ["mixed"]}}, "estimate_on: none"),
        ({"gridworld": {"datasets": ["noisy"]}}, "gridworld.datasets: 'noisy'"),
        ({"learners": {"mine": {"function": "fit"}}}, "learners.mine.function: 'fit' is neither"),
        ({"learners": {"mine": {"arguments": {}}}}, "learners.mine.function: Field required"),
        ({"datasets": {"mixed": {"shares": {"uniform": 1}}}}, "datasets.mixed.shares"),
    ],
)
def test_a_bad_choice_is_named(changes, message):
    with pytest.raises(InputError, match=message):
        study(changes)


def test_the_quick_presets_policies_are_worth_what_the_table_says(finished):
    table = pd.read_csv(finished.results / "tables/compare.csv").query("learner == 'bcq'")
    world = offshift.make_world("FrozenLake-v1")

    for row in table.itertuples():
        file = finished.results / f"compare/frozenlake/seed1/learners/bcq/{row.dataset}.policy.npz"
        assert offshift.evaluate(world, offshift.load_policy(file)).value == pytest.approx(
            row.value
        )
    assert list(table["dataset"]) == ["uniform", "noisy"]
    assert "Learner × dataset on FrozenLake" in (finished.results / "report.html").read_text()


def test_a_users_world_learner_and_estimator_reach_the_tables_and_rerun(fresh):
    shutil.copy(REPOSITORY / "examples/torch_learner.py", fresh.root)
    shutil.copy(REPOSITORY / "tests/own_worlds.py", fresh.root)
    config = {
        "run": ["compare"],
        "seeds": [1],
        "environments": {"hall": {"gymnasium": "own_worlds:Corridor-v0", "gamma": 0.9}},
        "learners": {"top": {"function": "torch_learner:fit", "arguments": {"updates": 100}}},
        "estimators": {"capped": {"function": "torch_learner:estimate"}},
        "compare": {
            "envs": ["hall"],
            "datasets": ["uniform", "random"],
            "learners": ["top"],
            "estimators": ["capped"],
            "rows": 3000,
            "teacher": {"duration": 400, "hidden": [16], "learning_rate": 0.02, "games": 4},
        },
    }
    (fresh.root / "configs/own.yaml").write_text(yaml.safe_dump(config))

    fresh.run(
        "results/own/tables/selection.csv", "results/own/tables/compare_skipped.csv", preset="own"
    )

    def table(name):
        return pd.read_csv(fresh.root / f"results/own/tables/{name}.csv")

    scores = table("compare").set_index("learner")
    assert list(scores.index) == ["teacher", "random", "behavior", "top"]
    assert (scores["value"]["top"], scores["normalized"]["top"]) == pytest.approx((-2.71, 1))
    estimate = table("selection_estimates").set_index("policy").loc["top"]
    assert estimate["value"] == pytest.approx(-2.71, abs=0.6)
    assert table("selection")["regret"].tolist() == [0]
    assert table("compare_skipped")["dataset"].tolist() == ["uniform"]

    fresh.append("torch_learner.py")
    planned = fresh.planned(preset="own")
    assert planned["compare_learner"] == 1 and "compare_teacher" not in planned
