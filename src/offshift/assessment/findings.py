"""The first lines of an assessment: whether the data is enough, and what it shows."""

import numpy as np
import pandas as pd

from offshift.files import Row
from offshift.readers.labels import quoted
from offshift.readers.user_log import UserLog

# From here on, what the log does not show has a visible part in a value.
NOTABLY_UNSUPPORTED = 0.01
FEW_ROWS = 5


def findings(log: UserLog, coverage: Row, estimates: list[Row], changed_states: int) -> list[str]:
    """Give the verdict first, then what limits it."""
    main = {row["policy"]: row for row in estimates if row["estimator"] == "dice"}
    lines = [
        _verdict(log, coverage, main, changed_states),
        _untried(coverage),
        *log.warnings,
        _no_success(log),
        _target(main),
        _dead_ends(coverage, main),
        _disagreement(estimates, main),
    ]
    return [line for line in lines if line]


def _verdict(log: UserLog, coverage: Row, main: dict[str, Row], changed_states: int) -> str:
    rewards = log.model.mdp.reward
    cannot_tell = "This log cannot tell one policy from another"
    if np.ptp(rewards) == 0 and not (rewards[0] and log.rows.terminated.any()):
        return f"{cannot_tell}: every reward is {rewards[0]:g}" + (
            " and no episode terminates." if rewards[0] else ". A rare one may have been missed."
        )
    if not coverage["states_with_a_choice"]:
        return f"{cannot_tell}: it never shows two different actions in one state."
    if not changed_states:
        return (
            "The data is not enough to improve on the logged behaviour: no action is clearly "
            "better than it. Keep the behaviour; the improved policy only copies its frequencies."
        )
    behavior, improved = main["behavior"], main["improved"]
    change = f"in {changed_states:,} of {coverage['states']:,} states"
    worth = f"{improved['value']:.4g} against the behaviour's {behavior['value']:.4g}"
    if _above(improved, behavior):
        return f"The data supports a better policy. It differs {change}, and is worth {worth}."
    if _above(behavior, improved):
        return f"Keep the logged behaviour: a change {change} did worse on held-out rows, {worth}."
    return (
        "The data is not enough to confirm a gain: it cannot tell the improved policy, which "
        f"differs {change}, from the logged behaviour. It is worth {worth}, but their intervals "
        "overlap."
    )


def _untried(coverage: Row) -> str | None:
    tried, pairs, skipped = (coverage[k] for k in ("pairs_tried", "pairs", "skipped_state_numbers"))
    numbered = pairs + skipped * coverage["actions"]
    if 2 * tried < pairs:
        return f"Most state–action pairs are untried: the log shows {tried:,} of {pairs:,}."
    if skipped >= coverage["states"] / 2:
        return (
            f"{'Most' if 2 * tried < numbered else 'Many'} state–action pairs may be untried: the "
            f"states' numbering skips {skipped:,} numbers, and if those are states too, the log "
            f"shows {tried:,} of {numbered:,} pairs."
        )
    if coverage["median_rows"] < FEW_ROWS:
        return f"The data is thin: half of the tried pairs have under {FEW_ROWS} rows."
    return None


def _no_success(log: UserLog) -> str | None:
    mdp = log.model.mdp
    if mdp.reward.max() > 0 or not mdp.reward.any() or mdp.terminated.any():
        return None
    return (
        "No reward is positive. If the task has a goal that pays, the log never reaches it, and "
        "cannot tell a policy that does from one that does not."
    )


def _target(main: dict[str, Row]) -> str | None:
    if "target" not in main:
        return None
    target, behavior = main["target"], main["behavior"]
    if not target["informative"]:
        line = "The log cannot say what the target policy is worth"
    elif _above(target, behavior):
        line = "The target policy is better than the logged behaviour"
    elif _above(behavior, target):
        line = "The target policy is worse than the logged behaviour"
    else:
        line = "The log cannot tell the target policy from the logged behaviour"
    if target["unsupported"] >= NOTABLY_UNSUPPORTED:
        line += f": it leaves the logged data with probability {target['unsupported']:.0%}"
    return f"{line}."


def _dead_ends(coverage: Row, main: dict[str, Row]) -> str | None:
    if main["behavior"]["unsupported"] < NOTABLY_UNSUPPORTED or not coverage["states_without_rows"]:
        return None
    examples = quoted(pd.Index(coverage["examples_without_rows"]))
    return (
        f"States that play enters but never acts in: {coverage['states_without_rows']:,}, such as "
        f"{examples}. What follows them is unknown; if they end an episode, pass --terminal-states."
    )


def _disagreement(estimates: list[Row], main: dict[str, Row]) -> str | None:
    for row in estimates:
        model = main[row["policy"]]
        # Plain and weighted sampling are too unsteady over long episodes to accuse the model.
        steady = row["estimator"] in ("behavior_average", "doubly_robust")
        if steady and (_above(row, model) or _above(model, row)):
            return (
                f"The {row['estimator']} estimate for the {row['policy']} policy contradicts the "
                "main one. The state may leave out something that affects rewards or actions."
            )
    return None


def _above(first: Row, second: Row) -> bool:
    """Whether one interval lies wholly above the other, by more than rounding."""
    if first["low"] is None or second["high"] is None:
        return False
    return bool(first["low"] - second["high"] > 1e-9 * abs(first["low"]))
