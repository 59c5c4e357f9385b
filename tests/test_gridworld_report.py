import pandas as pd
import pytest
from scipy import stats

from offshift.display.spread import over_seeds
from offshift.report.study_answers import answers
from offshift.studies.gridworld.paper_tables import paper_tables


def test_intervals_come_from_seeds_not_games():
    scores = [0, 0, 0, 1, 1]
    table = pd.DataFrame({"model": "mlp", "win_rate": scores, "games": 150})

    (row,) = over_seeds(table, ["model"], "win_rate").itertuples()

    assert (row.low, row.high) == pytest.approx(stats.ttest_1samp(scores, 0).confidence_interval())
    assert row.high - row.low > 1


def test_the_papers_tables_set_each_published_figure_beside_ours():
    fit = {"size": 4, "env": "custom", "dataset": "uniform", "model": "mlp", "acr": 1, "ael": 2}
    scores = pd.DataFrame(
        [
            fit | {"target": "q_current", "win_rate": 0.90, "rmse": 0.5},
            fit | {"target": "q_current", "win_rate": 0.92, "rmse": 0.5},
            fit | {"target": "q_current", "win_rate": 0.94, "rmse": 0.5},
            fit | {"target": "bellman", "win_rate": 0.8, "rmse": 0.5},
            fit | {"dataset": None, "model": "dqn", "win_rate": 0.95},
            fit | {"dataset": None, "model": "optimal", "win_rate": 0.99524},
        ]
    )

    second, third, fourth = paper_tables(scores)

    assert second.rows[1] == [
        "mlp",
        "uniform",
        "bellman",
        "80.00 [88.3]",
        "1.00 [6.01]",
        "2.00 [2.88]",
        "0.50",
    ]
    assert third.rows == [
        ["uniform", "custom", "4×4", "mlp", "92.00 ± 2.00 [92.4]", "80.00 [88.3]"]
    ]
    assert "| 4×4 | 92.00 ± 2.00 [92.4] | 95.00 [92.8] | 99.524 |" in fourth.markdown()


def test_the_answers_are_worked_out_from_the_tables():
    # Uniform leads by 10, 20 and 30 points: a mean of 20, ± 4.303 * 10 / sqrt(3) = 24.84.
    wins = {"uniform": [0.9, 0.9, 0.9], "non_uniform": [0.8, 0.7, 0.6]}
    fits = [
        {"model": "mlp", "dataset": name, "target": "bellman", "seed": seed, "win_rate": rate}
        for name, rates in wins.items()
        for seed, rate in enumerate(rates)
    ]
    scores = pd.DataFrame([*fits, {"model": "optimal", "win_rate": 1}]).assign(size=4, env="custom")
    starts = pd.DataFrame({"env": "lake", "init": ["zeros", "random", "dice"], "regret": [8, 4, 1]})

    gridworld, warm_start = answers({"gridworld": scores, "warm_start": starts})

    assert "costs 20.00 points (95% interval -4.84 to 44.84): mlp wins 90.00%" in gridworld
    assert "saves 75% of the regret of the best start that uses no data (random)" in warm_start


def test_a_fit_worse_than_the_mean_is_marked_in_the_tables_and_the_report(finished, built):
    built.run("all", "--config", "models={mlp: {learning_rate: 10}}")

    scores = pd.read_csv(built.results / "tables/gridworld.csv").dropna(subset="target")
    assert scores["failed"].tolist() == (scores["r2"] < 0).tolist()
    assert set(scores.query("failed == True")["model"]) == {"mlp"}
    for file in ("tables/paper_tables.md", "report.html"):
        assert "(1 of 1 failed)" in (built.results / file).read_text()
        assert "failed" not in (finished.results / file).read_text()
    assert "fits in gridworld.csv failed (mlp)" in (built.results / "report.html").read_text()
