import re

import pandas as pd
import pytest
from scipy import stats

from offshift.display.spread import over_seeds
from offshift.report.gridworld_sections import gridworld_sections
from offshift.report.side_sections import side_sections
from offshift.studies.gridworld.methods import learners, references
from offshift.studies.gridworld.paper_tables import paper_tables
from offshift.studies.gridworld.score_figures import plot_methods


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


def scores_of(*runs):
    """Each run is a model, a dataset, a target and a win rate for each seed."""
    rows = [
        {"model": model, "dataset": dataset, "target": target, "seed": seed, "win_rate": rate}
        for model, dataset, target, rates in [("optimal", None, None, [1]), *runs]
        for seed, rate in enumerate(rates)
    ]
    return pd.DataFrame(rows).assign(size=4, env="custom", acr=1, ael=2, rmse=0.5)


@pytest.mark.parametrize(
    ("first", "second", "shown"),
    [("uniform", "non_uniform", "non-uniform"), ("sweep_A", "my_log", "my_log")],
)
def test_the_cost_of_a_dataset_is_worked_out_under_any_names(first, second, shown):
    # The first leads by 10, 20 and 30 points: a mean of 20, ± 4.303 * 10 / sqrt(3) = 24.84.
    scores = scores_of(
        ("forest", first, "bellman", [0.9, 0.9, 0.9]),
        ("forest", second, "bellman", [0.8, 0.7, 0.6]),
        ("forest", "rich", "bellman", [0.95, 0.95, 0.95]),
    )

    (section,) = gridworld_sections({"gridworld": scores})

    (answer,) = section.answers
    assert f"{shown} data costs 20.00 points (95% interval -4.84 to 44.84)" in answer
    assert "rich data gains 5.00 points" in answer
    assert f"forest wins 90.00% from {first} data" in answer


def test_every_learner_is_in_the_answers_and_the_figure(tmp_path):
    scores = scores_of(("fqi", "log", None, [0.5, 0.6]), ("my_own", "log", None, [0.7, 0.8]))

    data, learned = gridworld_sections({"gridworld": scores})
    plot_methods(tmp_path / "learners.svg", learners(scores), references(scores))

    assert "no value model was fitted" in data.answers[0]
    assert learned.answers == [
        "From log data on the 4×4 board, my_own wins 75.00% and FQI 55.00%. That puts my_own "
        "ahead of FQI by 20.00 points (95% interval 20.00 to 20.00)."
    ]
    # Matplotlib names each text that it draws in a comment.
    drawn = re.findall("<!-- (.*) -->", (tmp_path / "learners.svg").read_text())
    assert {"FQI", "my_own", "log", "55.00%", "75.00%"} <= set(drawn)


def test_a_column_with_only_published_figures_is_not_shown():
    scores = scores_of(("forest", "uniform", "q_current", [0.9]))

    fourth = paper_tables(scores)[-1]

    assert fourth.rows == [["4×4", "– [92.4]", "– [92.8]", "100.000"]]
    assert fourth.for_readers().header == ["Board", "Optimal"]


def test_the_side_studies_answer_for_a_single_dataset():
    runs = scores_of(("mlp", "mine", "bellman", [0.5, 0.9]))[1:].assign(seed=1, published=None)
    results = {
        "ablation": runs.assign(step=["paper", "ours"]),
        "sweep": runs.assign(point=["batch=1", "batch=2"]),
        "data_size": runs.assign(
            dataset=["uniform", "log"], epsilon=[None, 0.3], dataset_rows=1000
        ),
    }

    ablation, sweep, data_size = side_sections(results)

    assert (
        "mine data, the ablation's first step wins 50.00%, and its last 90" in ablation.answers[0]
    )
    assert sweep.tables[0].for_readers().rows == [["batch=1", "50.00"], ["batch=2", "90.00"]]
    assert data_size.tables[0].header == ["Board", "Rows", "uniform", "log, ε = 0.3"]
    assert data_size.tables[0].rows == [["4×4", "1,000", "50.00", "90.00"]]


def test_a_fit_worse_than_the_mean_is_marked_in_the_tables_and_the_report(finished, built):
    built.run("all", "--config", "models={mlp: {learning_rate: 10}}")

    scores = pd.read_csv(built.results / "tables/gridworld.csv").dropna(subset="target")
    assert scores["failed"].tolist() == (scores["r2"] < 0).tolist()
    assert set(scores.query("failed == True")["model"]) == {"mlp"}
    for file in ("tables/paper_tables.md", "report.html"):
        assert "(1 of 1 failed)" in (built.results / file).read_text()
        assert "failed" not in (finished.results / file).read_text()
    assert "fits in gridworld.csv failed (MLP)" in (built.results / "report.html").read_text()
