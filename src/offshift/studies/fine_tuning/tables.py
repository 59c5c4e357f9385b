"""From the runs' curves to regret, steps to near the best and early drops, over seeds."""

import numpy as np
import pandas as pd

from offshift.display.spread import over_seeds
from offshift.errors import InputError
from offshift.files import Row

SCENARIO = ["env", "target"]
KEYS = [*SCENARIO, "start"]
# The starts that fit nothing to the log.
CONTROLS = ("fresh", "fresh_replay")
NEAR_BEST = 0.95
EARLY_SHARE = 0.25
_WITH_INTERVALS = ("regret", "saved", "saved_over_replay", "steps_to_near_best", "drop")
_MEANS = ("reached", "start_value", "final_value", "target_value", "learning_rate", "epsilon")


def curves_of(runs: list[Row]) -> pd.DataFrame:
    """A row for each checkpoint. `normalized` is 0 for random play, and 1 for the best."""
    curves = pd.DataFrame(runs).explode(["steps", "values"]).rename(columns={"values": "value"})
    curves = curves.astype({"steps": int, "value": float})
    span = curves["best"] - curves["random"]
    if not (span > 0).all():
        raise InputError(
            f"fine_tuning: on {curves['env'][span <= 0].iloc[0]}, the teacher is no better than "
            "random play. Raise compare.teacher.duration."
        )
    return curves.assign(
        checkpoint=curves.groupby([*KEYS, "seed"]).cumcount(),
        normalized=(curves["value"] - curves["random"]) / span,
        target_value=(curves["target_value"] - curves["random"]) / span,
    ).reset_index(drop=True)


def run_measures(curves: pd.DataFrame) -> pd.DataFrame:
    """A row for each run. `saved` is the fresh network's regret less its own, on the same seed."""
    groups = curves.groupby([*KEYS, "seed"], sort=False)
    runs = groups.apply(_measures).reset_index()
    for name, control in zip(("saved", "saved_over_replay"), CONTROLS, strict=True):
        theirs = runs["regret"].where(runs["start"] == control)
        paired = theirs.groupby([runs[key] for key in (*SCENARIO, "seed")]).transform("max")
        runs[name] = paired - runs["regret"]
    return runs


def summary(runs: pd.DataFrame) -> pd.DataFrame:
    """Means over seeds, with 95% Student intervals."""
    groups = runs.groupby(KEYS, sort=False)
    table = groups.size().reset_index(name="seeds")
    for name in _WITH_INTERVALS:
        found = over_seeds(runs, KEYS, name)
        table[[name, f"{name}_low", f"{name}_high"]] = found[["mean", "low", "high"]].to_numpy()
    return table.join(groups[list(_MEANS)].mean().reset_index(drop=True))


def _measures(run: pd.DataFrame) -> pd.Series:
    steps, score = run["steps"].to_numpy(), run["normalized"].to_numpy()
    near = steps[score >= NEAR_BEST]
    return pd.Series(
        {
            "regret": np.trapezoid(1 - score, steps) / steps[-1],
            "steps_to_near_best": near[0] if len(near) else np.nan,
            "reached": float(len(near) > 0),
            "drop": score[0] - score[steps <= EARLY_SHARE * steps[-1]].min(),
            "start_value": score[0],
            "final_value": score[-1],
            **run[["target_value", "learning_rate", "epsilon"]].iloc[0],
        }
    )
