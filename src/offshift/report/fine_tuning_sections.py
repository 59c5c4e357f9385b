"""What the report says and tabulates of the warm start with networks."""

from collections.abc import Iterator

import pandas as pd

from offshift.display.labels import listed, plain, target_name
from offshift.report.section import Results, Section, rows_table, with_interval
from offshift.studies.fine_tuning.tables import CONTROLS, SCENARIO


def fine_tuning_sections(results: Results) -> Iterator[Section]:
    if "fine_tuning" not in results:
        return
    starts = results["fine_tuning"]
    table = rows_table(
        "Warm start with networks",
        "Values are normalised. Regret is the mean gap to the best over a run. Steps are to 0.95, "
        "among the runs that got there. The drop is below the starting policy, in the first "
        "quarter. fine_tuning.csv has an interval for each.",
        starts.assign(target=starts["target"].map(target_name)),
        {"env": "World", "target": "Target", "start": "Start"},
        {
            "regret": ("Regret", "z.3f"),
            "regret_low": ("95% interval from", "z.3f"),
            "regret_high": ("to", "z.3f"),
            "start_value": ("At the start", "z.2f"),
            "drop": ("Early drop", ".2f"),
            "steps_to_near_best": ("Steps", ",.0f"),
            "reached": ("Got there", ".0%"),
        },
    )
    yield Section(
        "fine_tuning",
        "Does the warm start help a network too?",
        [fine_tuning_answer(rows) for _, rows in starts.groupby(SCENARIO, sort=False)],
        {"fine_tuning": "DQN's greedy policy from each start, with 95% intervals over seeds."},
        [table],
    )


def fine_tuning_answer(starts: pd.DataFrame) -> str:
    env, target = starts[SCENARIO].iloc[0]
    starts, subject = (
        starts.set_index("start"),
        f"On {plain(env)}, with logs of {target_name(target)},",
    )
    warm = starts.drop(list(CONTROLS), errors="ignore")
    if warm.empty or "fresh" not in starts.index:
        regrets = (f"{value:z.2f} from {plain(name)}" for name, value in starts["regret"].items())
        return f"{subject} DQN's regret is {listed(regrets)}."
    best = warm.loc[warm["regret"].idxmin()]
    saved = with_interval(best["saved"], best["saved_low"], best["saved_high"])
    controls = (
        f"{starts['regret'][c]:z.2f} from {plain(c)}" for c in CONTROLS if c in starts.index
    )
    return (
        f"{subject} DQN's regret is {listed(controls)}. Of the starts fitted to the log, "
        f"{plain(best.name)} has the least, {best['regret']:z.2f}, which saves {saved}."
    )
