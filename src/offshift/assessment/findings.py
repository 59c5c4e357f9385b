"""The first lines of an assessment: what the log shows, and what limits that."""

import numpy as np
import pandas as pd

from offshift.assessment.comparisons import MOST_TIMES_THE_DATA
from offshift.assessment.text import Summary, interval_text, main_estimates, number
from offshift.display.labels import plain
from offshift.files import Row
from offshift.readers.labels import quoted
from offshift.readers.user_log import UserLog

# From here on, what the log does not show has a visible part in a value.
NOTABLY_UNSUPPORTED = 0.01
FEW_ROWS = 5


def findings(log: UserLog, summary: Summary, notes: list[str]) -> list[str]:
    """Give the verdicts first, the most useful leading, then what limits them."""
    main = {row["policy"]: row for row in main_estimates(summary)}
    gains = {row["policy"]: row for row in summary["comparisons"]}
    brought = [name for name in gains if name not in ("improved", "rule")]
    a_target_wins = any(gains[name]["verdict"] == "better" for name in brought)
    blind = _cannot_tell(log, summary["coverage"])
    improved: list[str | None] = [
        blind or _improved(summary, gains["improved"], main, a_target_wins)
    ]
    if "rule" in gains and summary["rule"]:
        improved.append(_target(summary, gains["rule"], main["rule"]))
    targets = [_ranking(summary), *(_target(summary, gains[n], main[n]) for n in brought)]
    leads = a_target_wins and gains["improved"]["verdict"] != "better"
    failed = [check["message"] for check in summary["checks"] if not check["passed"]]
    lines = [
        *(targets + improved if leads else improved + targets),
        _learned(summary["learners"]),
        *failed,
        _other_estimator(main) if failed and not log.measured else None,
        None if log.measured else _untried(summary["coverage"]),
        *notes,
        *log.warnings,
        _no_success(log),
        None if log.measured else _dead_ends(summary["coverage"], main),
    ]
    return [line for line in lines if line]


def _cannot_tell(log: UserLog, coverage: Row) -> str | None:
    rewards, cannot = log.rows.reward, "This log cannot tell one policy from another"
    if np.ptp(rewards) == 0 and not (rewards[0] and 0 < log.rows.terminated.mean() < 1):
        if rewards[0] and not log.rows.terminated.any():
            return f"{cannot}: every reward is {rewards[0]:g} and no episode terminates."
        return f"{cannot}: every reward is {rewards[0]:g}. A rare one may have been missed."
    if not coverage["states_with_a_choice"]:
        return f"{cannot}: it never shows two different actions in one state."
    return None


def _improved(summary: Summary, gain: Row, main: dict[str, Row], a_target_wins: bool) -> str:
    if not summary["changed_states"]:
        if a_target_wins:
            return "A search of all the actions, which needs more evidence, adds no change."
        return (
            "The data is not enough to improve on the logged behaviour: no action is clearly "
            "better than it. Keep the behaviour."
        )
    change = f"in {summary['changed_states']:,} of {summary['coverage']['states']:,} states"
    if "changed_share" in summary:
        change = f"in {summary['changed_share']:.0%} of rows"
    ours, theirs = (number(main[name]["value"]) for name in ("improved", "behavior"))
    worth = f"{ours} against the behaviour's {theirs}"
    if gain["verdict"] == "better":
        return (
            f"The data supports a better policy. It differs {change}, and is worth {worth}: "
            f"{_gain(gain)}."
        )
    subject = f"The improved policy, which differs {change},"
    if gain["verdict"] == "worse":
        return f"{subject} did worse on rows that did not choose it: {worth}. Do not adopt it."
    if gain["verdict"] == "withheld":
        return f"{subject} gets no verdict: {gain['reason']}."
    to_settle = _to_settle(summary, gain, main["improved"])
    return f"{subject} is not confirmed: it shows {_gain(gain)}. {to_settle}"


def _target(summary: Summary, gain: Row, estimate: Row) -> str:
    name = {"target": "target policy", "rule": "short rule"}.get(
        gain["policy"], f"policy {gain['policy']!r}"
    )
    if gain["verdict"] == "withheld":
        return f"The {name} gets no verdict: {gain['reason']}."
    if gain["verdict"] == "unclear":
        return (
            f"The log cannot tell the {name} from the logged behaviour: {_gain(gain)}. "
            f"{_to_settle(summary, gain, estimate)}"
        ).rstrip()
    return f"The {name} is {gain['verdict']} than the logged behaviour: {_gain(gain)}."


def _learned(contest: Row | None) -> str | None:
    if not contest:
        return None
    gain, estimate = contest["comparison"], contest["estimate"]
    verdict = {
        "withheld": f"It gets no verdict: {gain['reason']}.",
        "unclear": f"They cannot tell it from the logged behaviour: {_gain(gain)}.",
    }.get(gain["verdict"], f"It is {gain['verdict']} than the logged behaviour: {_gain(gain)}.")
    return (
        f"Of the learners, {plain(contest['pick'])} did best. On rows that neither trained nor "
        f"picked it, it is worth {number(estimate['value'])} ({interval_text(estimate)}). {verdict}"
    )


def _gain(gain: Row) -> str:
    return f"a gain of {number(gain['gain'])} ({interval_text(gain)})"


def _to_settle(summary: Summary, gain: Row, estimate: Row) -> str:
    more = gain["more_episodes"]
    if more is None:
        return ""
    line = f"About {more:,} more episodes would settle it"
    if more >= MOST_TIMES_THE_DATA * summary["episodes"]:
        line = f"A gain so small would take over {more:,} more episodes to settle"
    if estimate["unsupported"] >= NOTABLY_UNSUPPORTED:
        line += (
            ", if they go where the policy does: it leaves the logged data with probability "
            f"{estimate['unsupported']:.0%}"
        )
    return f"{line}."


def _ranking(summary: Summary) -> str | None:
    if not (lead := summary["lead"]):
        return None
    first, second = summary["ranking"][:2]
    clearly = "clearly" if lead["verdict"] == "better" else "but not clearly,"
    return (
        f"Your policies rank, best first: {', '.join(map(repr, summary['ranking']))}. {first!r} is "
        f"ahead of {second!r}, {clearly} by {number(lead['gain'])} ({interval_text(lead)})."
    )


def _other_estimator(main: dict[str, Row]) -> str | None:
    if main["behavior"]["estimator"] == "dice":
        return None
    return "So values come from whole episodes, by an estimator that does not rest on the state."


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
    if coverage["median_rows"] < FEW_ROWS and not coverage["deterministic"]:
        return f"The data is thin: half of the tried pairs have under {FEW_ROWS} rows."
    return None


def _no_success(log: UserLog) -> str | None:
    rows = log.rows
    if rows.reward.max() > 0 or not rows.reward.any() or rows.terminated.any():
        return None
    return (
        "No reward is positive. If the task has a goal that pays, the log never reaches it, and "
        "cannot tell a policy that does from one that does not."
    )


def _dead_ends(coverage: Row, main: dict[str, Row]) -> str | None:
    if main["behavior"]["unsupported"] < NOTABLY_UNSUPPORTED or not coverage["states_without_rows"]:
        return None
    examples = quoted(pd.Index(coverage["examples_without_rows"]))
    return (
        f"States that play enters but never acts in: {coverage['states_without_rows']:,}, such as "
        f"{examples}. What follows them is unknown; if they end an episode, pass --terminal-states."
    )
