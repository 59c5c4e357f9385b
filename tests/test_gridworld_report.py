import pandas as pd
import pytest
from scipy import stats

from offshift.report.paper_tables import paper_tables
from offshift.report.spread import over_seeds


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
