"""What the report says and tabulates of the main Gridworld study."""

from collections.abc import Iterator
from itertools import combinations

import pandas as pd

from offshift.display.labels import board_name, listed, plain
from offshift.display.tables import Table, select
from offshift.report.section import Results, Section, means_table
from offshift.report.win_rates import by_dataset, lead, mean_wins, points, ranking, with_boards
from offshift.studies.gridworld.methods import learners, references, value_models
from offshift.studies.gridworld.paper_tables import learner_table, paper_tables

_DOTS = "Bars are 95% intervals over seeds, and the dashed line is the best possible."


def gridworld_sections(results: Results) -> Iterator[Section]:
    if "gridworld" not in results:
        return
    scores = results["gridworld"]
    yield _data(scores)
    if len(learners(scores)):
        yield _learners(scores)
    if "coverage" in results:
        yield _coverage(with_boards(results["coverage"]))


def _data(scores: pd.DataFrame) -> Section:
    fits = with_boards(value_models(scores))
    answers = [_data_answer(size, board) for size, board in scores.groupby("size", sort=False)]
    if fits["model"].nunique() > 1:
        answers.append(f"Over all boards and datasets, {ranking(mean_wins(fits, 'model'))}.")
    summary = by_dataset(
        "Value models",
        "A seed's two targets are averaged.",
        fits,
        {"board": "Board", "model": "Model"},
    )
    return Section(
        "data",
        "How much does the distribution of the data matter?",
        answers,
        {
            "value_models": f"Each value model's exact win rate, over both targets. {_DOTS}",
            "predictions": "Predicted against actual values, on a sample of the fitted rows.",
            "board": "A layout that the learned policies find hard, with each one's moves.",
            "learning_curves": "The teachers' training. Early points count only short games.",
        },
        [summary, *paper_tables(scores)],
    )


def _data_answer(size: int, scores: pd.DataFrame) -> str:
    """The best model's loss or gain on each dataset, against the first that the config lists."""
    ceiling = mean_wins(references(scores), "model")
    limits = f"The best possible is {ceiling['optimal']:.2%}"
    limits += f", and the teacher wins {ceiling['dqn']:.2%}." if "dqn" in ceiling else "."
    fits, where = value_models(scores), f"On the {board_name(size)} Gridworld"
    if fits.empty:
        return f"{where}, no value model was fitted. {limits}"
    model = mean_wins(fits, "model").idxmax()
    runs = select(fits, model=model)
    wins = mean_wins(runs, "dataset")
    rates = listed(f"{rate:.2%} from {plain(name)} data" for name, rate in wins.items())
    first, *others = wins.index
    if not others:
        return f"{where}, {plain(model)} wins {rates}. {limits}"
    effects = listed(
        f"{plain(name)} data costs {points(lead(runs, 'dataset', first, name))}"
        if wins[name] <= wins[first]
        else f"{plain(name)} data gains {points(lead(runs, 'dataset', name, first))}"
        for name in others
    )
    return f"{where}, {effects}: {plain(model)} wins {rates}. {limits}"


def _learners(scores: pd.DataFrame) -> Section:
    answers, differences = [], []
    for (size, dataset), runs in learners(scores).groupby(["size", "dataset"], sort=False):
        wins, board = mean_wins(runs, "model"), board_name(size)
        order = wins.sort_values(ascending=False).index
        gaps = {pair: points(lead(runs, "model", *pair)) for pair in combinations(order, 2)}
        differences += [[board, dataset, *pair, gap] for pair, gap in gaps.items()]
        answer = f"From {plain(dataset)} data on the {board} board, {ranking(wins)}."
        if leads := [f"{plain(name)} by {gaps[order[0], name]}" for name in order[1:]]:
            answer += f" That puts {plain(order[0])} ahead of {listed(leads)}."
        answers.append(answer)
    paired = Table(
        "Differences between learners",
        "Of the exact win rate, paired by seed.",
        ["Board", "Dataset", "First", "Second", "First minus second"],
        differences,
        labels=4,
    )
    return Section(
        "learners",
        "Which learner does best from the Gridworld's transitions alone?",
        answers,
        {"learners": f"Each learner's exact win rate. {_DOTS}"},
        [learner_table(scores), paired],
    )


def _coverage(coverage: pd.DataFrame) -> Section:
    shares = coverage.groupby(["dataset", "board"], sort=False)["state_share"].mean()
    parts = [
        f"{plain(name)} data shows "
        + listed(f"{share:.1%} at {board}" for board, share in shares[name].items())
        for name in coverage["dataset"].unique()
    ]
    table = means_table(
        "Coverage",
        "The share of states, of state–action pairs and of the optimal policy's moves that each "
        "dataset shows.",
        coverage,
        {"board": "Board", "dataset": "Dataset"},
        {
            "rows": ("Rows", 1, 0),
            "state_share": ("States, %", 100, 1),
            "pair_share": ("Pairs, %", 100, 1),
            "entropy_bits": ("Entropy, bits", 1, 1),
            "optimal_pairs_covered": ("Optimal play, %", 100, 1),
        },
    )
    return Section(
        "coverage",
        "How much of the Gridworld does each dataset cover?",
        [f"Of all the states, {'; '.join(parts)}."],
        {"visitation": "Where each dataset's rows lie, on the first board and seed."},
        [table],
    )
