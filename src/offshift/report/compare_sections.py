"""What the report says and tabulates of the `compare` study."""

from collections.abc import Iterator, Mapping

import pandas as pd

from offshift.display.spread import mean_and_sd
from offshift.display.tables import Table
from offshift.studies.compare.summaries import learned

Tables = Mapping[str, pd.DataFrame]
# A teacher below this normalised score is no expert.
_GOOD_TEACHER = 0.95


def compare_answers(tables: Tables) -> Iterator[str]:
    scores, gaps = tables["compare"], tables["compare_differences"]
    for env, runs in scores[scores["learner"] == "teacher"].groupby("env", sort=False):
        if runs["normalized"].isna().any():
            yield f"On {env}, nothing beat random play, so its scores cannot be normalised."
        elif (worst := runs["normalized"].min()) < _GOOD_TEACHER:
            yield (
                f"On {env}, a teacher scores only {worst:.2f}, so its data is not an expert's. "
                "Raise compare.teacher.duration."
            )
    overall = tables["compare_summary"].query("dataset.isna()").sort_values("iqm", ascending=False)
    if len(overall):
        ranking = ", ".join(f"{row.learner} {row.iqm:z.2f}" for row in overall.itertuples())
        yield f"Over all worlds and datasets, the interquartile mean scores are {ranking}."
    if len(overall) > 1:
        first, second = overall["learner"].iloc[:2]
        if gap := _gap(gaps, "learner", first, second):
            yield f"Run for run, {first} minus {second} is {gap}."
    by_dataset = learned(scores).groupby("dataset")["normalized"].mean().sort_values()
    if len(by_dataset) > 1:
        worst, best = by_dataset.index[[0, -1]]
        if gap := _gap(gaps, "dataset", best, worst):
            yield f"Learners do best on {best} data and worst on {worst}: the gap is {gap}."
    if "selection" in tables:
        picks = tables["selection"].dropna(subset="regret")
        for estimator, pools in picks.groupby("estimator", sort=False):
            regret, worlds = pools["regret"].mean(), ", ".join(pools["env"].unique())
            yield (
                f"Choosing a policy by {estimator}, from logs alone, loses {regret:.2f} of the "
                f"normalised score on average, in {worlds}."
            )


def compare_tables(tables: Tables) -> Iterator[Table]:
    scores = tables["compare"]
    for env, world in scores.groupby("env", sort=False):
        yield _world(env, world)
    yield _interquartile_means(tables["compare_summary"])
    yield _differences(tables["compare_differences"])
    yield _datasets(tables["compare_datasets"])
    if "selection" in tables:
        yield _selection(tables["selection"])
    yield _skipped(tables["compare_skipped"])


def _world(env: str, scores: pd.DataFrame) -> Table:
    references = scores[scores["dataset"].isna()].groupby("learner", sort=False)
    values = "; ".join(
        f"{name} {runs['value'].mean():.4g} (task return {runs['task_return'].mean():.4g})"
        for name, runs in references
    )
    how = "exact" if scores["exact"].all() else "sampled"
    runs = scores.dropna(subset="dataset")
    datasets = list(runs["dataset"].unique())
    return Table(
        f"Learner × dataset on {env}",
        f"Normalised score, {how}: mean ± standard deviation over seeds. Values: {values}.",
        ["Learner", *datasets],
        [
            [name, *(mean_and_sd(own.loc[own["dataset"] == d, "normalized"]) for d in datasets)]
            for name, own in runs.groupby("learner", sort=False)
        ],
    )


def _interquartile_means(summary: pd.DataFrame) -> Table:
    summary = summary.assign(dataset=summary["dataset"].fillna("all datasets"))
    learners = list(summary["learner"].unique())
    cells = {
        (r.dataset, r.learner): _with_interval(r.iqm, r.low, r.high) for r in summary.itertuples()
    }
    return Table(
        "Interquartile means",
        "Of the normalised score over worlds and seeds, with a 95% bootstrap interval that draws "
        "seeds within each world. With few seeds such intervals are too narrow.",
        ["Dataset", *learners],
        [
            [dataset, *(cells.get((dataset, name), "–") for name in learners)]
            for dataset in summary["dataset"].unique()
        ],
    )


def _differences(gaps: pd.DataFrame) -> Table:
    return Table(
        "Paired differences",
        "Of the normalised score, on the runs that both share, with a 95% Student interval over "
        "seeds. compare_differences.csv has them for each world, dataset and learner.",
        ["First", "Second", "First minus second"],
        [
            [row.first, row.second, _with_interval(row.mean, row.low, row.high)]
            for row in _pooled(gaps).itertuples()
        ],
        labels=2,
    )


def _datasets(datasets: pd.DataFrame) -> Table:
    columns = {
        "episodes": ("Episodes", 1, 0),
        "normalized": ("Normalised return", 1, 2),
        "pairs": ("Pairs", 1, 0),
        "relative_pairs": ("Pairs over the replay's", 1, 2),
        "teacher_pairs_covered": ("Teacher's play covered, %", 100, 0),
    }
    return _over_seeds(
        "Datasets",
        "What each dataset's behaviour is worth, and its distinct state–action pairs.",
        datasets,
        {"env": "World", "dataset": "Dataset"},
        columns,
    )


def _selection(selection: pd.DataFrame) -> Table:
    columns = {
        "rmse": ("RMSE", 1, 2),
        "coverage": ("Intervals that hold, %", 100, 0),
        "informative": ("Informative, %", 100, 0),
        "spearman": ("Rank correlation", 1, 2),
        "regret": ("Regret", 1, 2),
    }
    return _over_seeds(
        "Choosing a policy from logs",
        "Each estimator values the learners' policies and the teacher's stages, from a log that "
        "none was trained on. RMSE and regret are normalised.",
        selection,
        {"env": "World", "dataset": "Dataset", "estimator": "Estimator"},
        columns,
    )


def _over_seeds(
    title: str,
    note: str,
    table: pd.DataFrame,
    labels: dict[str, str],
    columns: dict[str, tuple[str, int, int]],
) -> Table:
    """`columns` gives each one's heading, scale and digits."""
    return Table(
        title,
        f"{note} Mean ± standard deviation over seeds.",
        [*labels.values(), *(heading for heading, _, _ in columns.values())],
        [
            [*names, *(mean_and_sd(runs[column], *how[1:]) for column, how in columns.items())]
            for names, runs in table.groupby(list(labels), sort=False)
        ],
        labels=len(labels),
    )


def _skipped(skipped: pd.DataFrame) -> Table:
    groups = skipped.fillna({"method": "all"}).groupby(["env", "method", "reason"], sort=False)
    return Table(
        "Left out",
        "Combinations that do not apply.",
        ["World", "Method", "Datasets", "Why"],
        [[env, method, ", ".join(runs["dataset"]), why] for (env, method, why), runs in groups],
        labels=4,
    )


def _pooled(gaps: pd.DataFrame) -> pd.DataFrame:
    return gaps[gaps["env"].isna() & gaps["within"].isna()]


def _gap(gaps: pd.DataFrame, compared: str, first: str, second: str) -> str | None:
    for row in _pooled(gaps).itertuples():
        if (row.compared, row.first, row.second) == (compared, first, second):
            return _with_interval(row.mean, row.low, row.high)
        if (row.compared, row.second, row.first) == (compared, first, second):
            return _with_interval(-row.mean, -row.high, -row.low)
    return None


def _with_interval(value: float, low: float, high: float) -> str:
    return f"{value:z.2f}" + ("" if pd.isna(low) else f" ({low:z.2f} to {high:z.2f})")
