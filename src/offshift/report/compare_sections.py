"""What the report says and tabulates of the `compare` study."""

from collections.abc import Iterator

import pandas as pd

from offshift.display.labels import listed, plain
from offshift.display.spread import mean_and_sd
from offshift.display.tables import MISSING, Table
from offshift.report.section import Results, Section, means_table, with_interval
from offshift.studies.compare.summaries import learned

# A teacher below this normalised score is no expert.
_GOOD_TEACHER = 0.95


def compare_sections(results: Results) -> Iterator[Section]:
    if "compare" not in results:
        return
    scores = results["compare"]
    yield Section(
        "compare",
        "Which learner gets the most out of each dataset?",
        list(learner_answers(results)),
        {
            "compare": "Each learner's mean normalised score, below the behaviour's own. Random "
            "play scores 0, and the optimum, or else the teacher, 1.",
            "compare_summary": "Each learner over all worlds.",
        },
        [
            *(_world(env, world) for env, world in scores.groupby("env", sort=False)),
            _interquartile_means(results["compare_summary"]),
            _differences(results["compare_differences"], "learner"),
            _skipped(results["compare_skipped"]),
        ],
    )
    yield Section(
        "compare_datasets",
        "Which datasets are good to learn from?",
        [_dataset_answer(scores, results["compare_differences"])],
        {"compare_datasets": "Each dataset's return and coverage, world by world."},
        [
            _datasets(results["compare_datasets"]),
            _differences(results["compare_differences"], "dataset"),
        ],
    )


def learner_answers(results: Results) -> Iterator[str]:
    scores, gaps = results["compare"], results["compare_differences"]
    for env, runs in scores[scores["learner"] == "teacher"].groupby("env", sort=False):
        if runs["normalized"].isna().any():
            yield f"On {plain(env)}, nothing beat random play, so its scores cannot be normalised."
        elif (worst := runs["normalized"].min()) < _GOOD_TEACHER:
            yield (
                f"On {plain(env)}, a teacher scores only {worst:.2f}, so its data is not an "
                "expert's. Raise compare.teacher.duration."
            )
    overall = results["compare_summary"].query("dataset.isna()").sort_values("iqm", ascending=False)
    if len(overall):
        ranking = listed(f"{plain(row.learner)} {row.iqm:z.2f}" for row in overall.itertuples())
        yield f"Over all worlds and datasets, the interquartile mean scores are {ranking}."
    if len(overall) > 1:
        first, second = overall["learner"].iloc[:2]
        if gap := _gap(gaps, "learner", first, second):
            yield f"Run for run, {plain(first)} minus {plain(second)} is {gap}."


def _dataset_answer(scores: pd.DataFrame, gaps: pd.DataFrame) -> str:
    means = learned(scores).groupby("dataset")["normalized"].mean().sort_values(ascending=False)
    if means.empty:
        return "No learner has a normalised score, so the datasets cannot be ranked."
    ranking = listed(f"{mean:z.2f} from {plain(name)}" for name, mean in means.items())
    answer = f"Averaged over the worlds that have each, learners score {ranking} data."
    best, worst = means.index[[0, -1]]
    if gap := _gap(gaps, "dataset", best, worst):
        answer += f" Run for run, {plain(best)} minus {plain(worst)} is {gap}."
    return answer


def _world(env: str, scores: pd.DataFrame) -> Table:
    references = scores[scores["dataset"].isna()].groupby("learner", sort=False)
    values = "; ".join(
        f"{name} {runs['value'].mean():.4g} (task return {runs['task_return'].mean():.4g})"
        for name, runs in references
    )
    how = "exact" if scores["exact"].all() else "sampled"
    runs = scores.dropna(subset="dataset")
    datasets = list(runs["dataset"].unique())
    column, score = "normalized", "Normalised score"
    if runs[column].isna().all():
        column, score = "value", "Expected discounted return"
    return Table(
        f"Learner × dataset on {plain(env)}",
        f"{score}, {how}: mean ± standard deviation over seeds. Values: {values}.",
        ["Learner", *datasets],
        [
            [name, *(mean_and_sd(own.loc[own["dataset"] == d, column]) for d in datasets)]
            for name, own in runs.groupby("learner", sort=False)
        ],
    )


def _interquartile_means(summary: pd.DataFrame) -> Table:
    summary = summary.assign(dataset=summary["dataset"].fillna("all datasets"))
    learners = list(summary["learner"].unique())
    cells = {
        (r.dataset, r.learner): with_interval(r.iqm, r.low, r.high) for r in summary.itertuples()
    }
    return Table(
        "Interquartile means",
        "Of the normalised score over worlds and seeds, with a 95% bootstrap interval that draws "
        "seeds within each world. With few seeds such intervals are too narrow.",
        ["Dataset", *learners],
        [
            [dataset, *(cells.get((dataset, name), MISSING) for name in learners)]
            for dataset in summary["dataset"].unique()
        ],
    )


def _differences(gaps: pd.DataFrame, compared: str) -> Table:
    return Table(
        f"Paired differences between {compared}s",
        "Of the normalised score, on the runs that both share, with a 95% Student interval over "
        "seeds. compare_differences.csv has them for each world, dataset and learner.",
        ["First", "Second", "First minus second"],
        [
            [row.first, row.second, with_interval(row.mean, row.low, row.high)]
            for row in _pooled(gaps, compared).itertuples()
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
    return means_table(
        "Datasets",
        "What each dataset's behaviour is worth, and its distinct state–action pairs.",
        datasets,
        {"env": "World", "dataset": "Dataset"},
        columns,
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


def _pooled(gaps: pd.DataFrame, compared: str) -> pd.DataFrame:
    return gaps[gaps["env"].isna() & gaps["within"].isna() & (gaps["compared"] == compared)]


def _gap(gaps: pd.DataFrame, compared: str, first: str, second: str) -> str | None:
    for row in _pooled(gaps, compared).itertuples():
        if (row.first, row.second) == (first, second):
            return with_interval(row.mean, row.low, row.high)
        if (row.second, row.first) == (first, second):
            return with_interval(-row.mean, -row.high, -row.low)
    return None
