"""What the report says and tabulates of the warm start."""

from collections.abc import Iterator

import pandas as pd

from offshift.display.labels import listed, plain
from offshift.report.section import Results, Section, rows_table
from offshift.settings.warm_start import UNINFORMED

_LABELS = {"env": "World", "init": "Start"}
_REGRET = {
    "regret": ("Regret", ".4f"),
    "regret_low": ("95% interval from", ".4f"),
    "regret_high": ("to", ".4f"),
}
_REGRET_NOTE = "Regret is the mean gap between the optimal value and the greedy policy's."


def warm_start_sections(results: Results) -> Iterator[Section]:
    if "warm_start" not in results:
        return
    starts = results["warm_start"]
    main = rows_table(
        "Warm start",
        f"{_REGRET_NOTE} Steps are to 95% of optimal, among the runs that got there. Reward "
        "includes exploration.",
        starts,
        _LABELS,
        _REGRET
        | {
            "steps_to_near_optimal": ("Steps", ",.0f"),
            "reached": ("Got there", ".0%"),
            "reward_per_step": ("Reward a step", ".4f"),
        },
    )
    sweep = rows_table(
        "Warm start by the target's quality and the log's size",
        _REGRET_NOTE,
        results["warm_start_sweep"].dropna(subset="transitions"),
        _LABELS,
        {"quality": ("Quality", "g"), "transitions": ("Transitions", ",.0f")} | _REGRET,
    )
    yield Section(
        "warm_start",
        "Does starting online learning from the logs help?",
        [warm_start_answer(env, rows) for env, rows in starts.groupby("env", sort=False)],
        {
            "warm_start": "Q-learning from each starting table, with 95% intervals.",
            "warm_start_sweep": "Regret against the target's quality and the size of the log.",
        },
        [main, sweep],
    )


def warm_start_answer(env: str, starts: pd.DataFrame) -> str:
    regret = starts.set_index("init")["regret"]
    cold = regret.filter(UNINFORMED)
    if "dice" not in regret or not cold.min() > 0:
        parts = (f"{value:.2g} from {plain(init)}" for init, value in regret.sort_values().items())
        return f"With logs from {plain(env)}, Q-learning's regret is {listed(parts)}."
    saved = 1 - regret["dice"] / cold.min()
    return (
        f"With logs from {plain(env)}, starting Q-learning from DICE's table "
        f"{'saves' if saved >= 0 else 'adds'} {abs(saved):.0%} of the regret of the best start "
        f"that uses no data ({cold.idxmin()}): {regret['dice']:.2g} against {cold.min():.2g}."
    )
