"""The short rule in words, and what drives the improved policy's changes."""

from typing import Any

import numpy as np
import pandas as pd

from offshift.datasets.encoding import IS_MISSING, IS_NUMBER
from offshift.datasets.features import Feature
from offshift.datasets.measured_log import MeasuredLog
from offshift.estimators.measured_models import MeasuredModels
from offshift.learners.measured_improvement import LEAST_CHANCE, Adviser, joint_opinion
from offshift.learners.safe_improvement import KEEP
from offshift.learners.short_rule import Condition, Line
from offshift.mdp.model import Indices
from offshift.readers.labels import typed
from offshift.readers.user_log import UserLog

SAMPLE_ROWS = 2000
MOST_SHUFFLED, SHOWN = 60, 10


def describe(
    log: UserLog,
    shared: MeasuredModels,
    advisers: list[Adviser],
    choice: Indices,
    lines: list[Line],
) -> dict[str, Any]:
    points = shared.log
    chosen, mass = choice[points.here], points.mass
    options = (shared.held_chances >= LEAST_CHANCE / points.n_actions) & ~shared.absent
    with_a_choice = float(np.average(options.sum(axis=1) > 1, weights=mass))
    plain = points.encoding.plain(points.values[points.here[points.sample(10 * SAMPLE_ROWS)]])
    return {
        "coverage": {
            "features": len(log.state_columns),
            "states": len(log.states),
            "actions": len(log.actions),
            "states_with_a_choice": len(np.unique(log.rows.state[options.sum(axis=1) > 1])),
            "rows_with_a_choice": with_a_choice,
            "by_action": [
                {
                    "action": label,
                    "share": float(np.average(log.rows.action == action, weights=mass)),
                    "absent": float(np.average(shared.absent[:, action], weights=mass)),
                    "advised": float(np.average(chosen == action, weights=mass)),
                }
                for action, label in enumerate(typed(log.actions).tolist())
            ],
        },
        "changed_states": len(np.unique(log.rows.state[chosen != KEEP])),
        "changed_share": float(np.average(chosen != KEEP, weights=mass)),
        "changes": [],
        "more_data": [],
        "rule": [
            {
                "condition": _condition(log, points, line),
                "advice": "keep the behaviour"
                if line.action == KEEP
                else repr(log.actions[line.action]),
                "share": float(line.covers(plain).mean()),
            }
            for line in lines
        ],
        "drivers": _drivers(log, points, advisers) if (chosen != KEEP).any() else [],
        "assumptions": [],
    }


def rule_tables(
    log: UserLog, points: MeasuredLog, lines: list[Line], advisers: list[Adviser]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """`policy.csv` and `q_table.csv`, in which each line of the rule is a state."""
    rows = points.sample(10 * SAMPLE_ROWS)
    inputs = points.inputs[points.here[rows]]
    q = np.mean([each.model.q(each.model.basis(inputs)) for each in advisers], axis=0)
    plain = points.encoding.plain(points.values)
    policies, values = [], []
    for line in lines:
        covered = line.covers(plain)[points.here]
        taken = np.bincount(log.rows.action[covered], points.mass[covered], points.n_actions)
        counts = np.bincount(
            log.rows.action[covered],
            None if log.rows.count is None else log.rows.count[covered],
            points.n_actions,
        )
        pairs = pd.DataFrame({"state": _condition(log, points, line), "action": typed(log.actions)})
        shares = (
            taken / taken.sum()
            if line.action == KEEP
            else 1.0 * (np.arange(len(taken)) == line.action)
        )
        policies.append(pairs.assign(probability=shares, changed=line.action != KEEP)[shares > 0])
        values.append(pairs.assign(q=q[covered[rows]].mean(axis=0), rows=counts.astype(np.int64)))
    return pd.concat(policies, ignore_index=True), pd.concat(values, ignore_index=True)


def _drivers(log: UserLog, points: MeasuredLog, advisers: list[Adviser]) -> list[dict[str, Any]]:
    """Shuffle each feature in turn, and see how much of the expected gain is lost."""
    at = points.here[points.sample(SAMPLE_ROWS)]
    inputs, legal = points.inputs[at], points.legal[at]
    numbers = _numbers(log)

    def opinion(inputs: np.ndarray) -> Any:
        return joint_opinion([adviser.opinion(inputs, legal) for adviser in advisers])

    real = opinion(inputs)
    advantage = np.pad(real.advantage, ((0, 0), (0, 1)))
    gain = advantage[np.arange(len(at)), real.choice()].sum()
    names = np.array([number.name for number in numbers])[points.encoding.source]
    if len(set(names)) > MOST_SHUFFLED:
        names = np.array([name.partition("[")[0] for name in names])
    order, losses = np.random.default_rng(0).permutation(len(at)), {}
    for name in list(dict.fromkeys(names))[: 5 * MOST_SHUFFLED]:
        choice = opinion(np.where(names == name, inputs[order], inputs)).choice()
        losses[str(name)] = float(1 - advantage[np.arange(len(at)), choice].sum() / (gain or 1))
    leading = sorted(losses, key=losses.__getitem__, reverse=True)[:SHOWN]
    return [{"feature": name, "share": max(losses[name], 0.0)} for name in leading]


def _numbers(log: UserLog) -> list[Feature]:
    assert log.features
    return [*log.features.numbers(), Feature(log.step_column)]


def _condition(log: UserLog, points: MeasuredLog, line: Line) -> str:
    """Of two bounds on one side of a number, only the tighter is said."""
    latest = {(condition.input, condition.above): condition for condition in line.conditions}
    return " and ".join(_said(log, points, each) for each in latest.values()) or "always"


def _said(log: UserLog, points: MeasuredLog, condition: Condition) -> str:
    numbers = _numbers(log)
    source, level = points.encoding.source[condition.input], points.encoding.level[condition.input]
    name, negation = numbers[source].name, "" if condition.above else "not "
    if level == IS_MISSING:
        return f"{name} is {negation}missing"
    if level != IS_NUMBER:
        return f"{name} is {negation}{(numbers[source].levels or [])[level]!r}"
    threshold = condition.threshold + (source == len(numbers) - 1) * (log.first_step or 0)
    said = f"{name} {'>' if condition.above else '≤'} {threshold + 0.0:.12g}"
    has_gaps = np.isnan(points.values[:, source]).any()
    return f"({said} or missing)" if has_gaps and condition.or_missing else said
