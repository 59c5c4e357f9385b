"""What the report says and tabulates of choosing a policy from logs."""

from collections.abc import Iterator

import pandas as pd

from offshift.display.labels import listed, plain
from offshift.report.section import Results, Section, means_table

_COLUMNS = {
    "rmse": ("RMSE", 1, 2),
    "coverage": ("Intervals that hold, %", 100, 0),
    "informative": ("Informative, %", 100, 0),
    "informative_coverage": ("Informative ones that hold, %", 100, 0),
    "spearman": ("Rank correlation", 1, 2),
    "regret": ("Regret by the estimate", 1, 2),
    "regret_by_bound": ("Regret by the lower bound", 1, 2),
}


def selection_sections(results: Results) -> Iterator[Section]:
    if "selection" not in results:
        return
    table = means_table(
        "Choosing a policy from logs",
        "Each estimator values the learners' policies and the teacher's stages, from a log that "
        "none was trained on. RMSE and regret are normalised.",
        results["selection"],
        {"env": "World", "dataset": "Dataset", "estimator": "Estimator"},
        _COLUMNS,
    )
    caption = (
        "Each estimate of the pooled policies, against its true value. A hollow mark is one that "
        "the estimator itself calls uninformative."
    )
    yield Section(
        "selection",
        "Can logs alone pick the best policy?",
        list(_answers(results["selection"]))
        or ["No estimator could rank the policies from these logs."],
        {"selection": caption},
        [table],
    )


def _answers(selection: pd.DataFrame) -> Iterator[str]:
    for estimator, pools in selection.dropna(subset="regret").groupby("estimator", sort=False):
        means = pools.groupby("dataset", sort=False)[["regret", "regret_by_bound"]].mean()
        losses = listed(f"{loss:.2f} from {plain(name)}" for name, loss in means["regret"].items())
        answer = (
            f"In {listed(map(plain, pools['env'].unique()))}, picking the policy that "
            f"{plain(estimator)} values highest loses, of the normalised score, {losses} logs."
        )
        if means["regret_by_bound"].notna().all():
            by_bound = listed(f"{loss:.2f}" for loss in means["regret_by_bound"])
            answer += f" Picking by its lower bound loses {by_bound}."
        yield answer
