"""Everything that an assessment says, as plain data for the terminal, JSON and the page."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from offshift.assessment.coverage import log_coverage
from offshift.assessment.evaluation import behavior_estimates, estimate_row, target_estimates
from offshift.assessment.findings import findings
from offshift.assessment.improvement import Improvement
from offshift.assessment.more_data import SHOWN, most_wanted_pairs
from offshift.estimators.dice import Dice
from offshift.estimators.estimate import reward_limits
from offshift.files import stamp
from offshift.mdp.model import Flags
from offshift.readers.policy_files import UserPolicy, labelled
from offshift.readers.user_log import UserLog
from offshift.settings.logs import Question

_READ_BACK = (
    "This is the improved policy, which was chosen on this log, so it has the same held-out value."
)


def summarize(
    log: UserLog, question: Question, improvement: Improvement, target: UserPolicy | None
) -> dict[str, Any]:
    gamma, model = question.gamma, log.model
    changed = (improvement.policy != model.behavior).any(axis=1)
    estimates = {"behavior": behavior_estimates(log, gamma)}
    dice = Dice(model, target.probabilities if target else improvement.policy, gamma)
    if target and changed.any() and np.allclose(dice.policy, improvement.policy, atol=1e-3):
        held_out = improvement.estimate
        estimates["target"] = {"dice": replace(held_out, notes=(*held_out.notes, _READ_BACK))}
    elif target:
        estimates["target"] = target_estimates(log, dice)
    estimates["improved"] = {"dice": improvement.estimate}
    rows = [
        estimate_row(policy, estimator, estimate)
        for policy, by_estimator in estimates.items()
        for estimator, estimate in by_estimator.items()
    ]
    coverage = log_coverage(log)
    return {
        **stamp(question.model_dump(mode="json")),
        "log": log.name,
        "gamma": gamma,
        "transitions": len(log.rows),
        "findings": findings(log, coverage, rows, int(changed.sum())),
        "estimates": rows,
        "coverage": coverage,
        "changed_states": int(changed.sum()),
        "changes": _main_changes(log, improvement, changed).to_dict("records"),
        "more_data": most_wanted_pairs(log, dice).to_dict("records"),
        "assumptions": [
            *log.assumptions,
            *(target.assumptions if target else []),
            *_range_note(log),
            "The state is taken to hold all that affects the action, reward and next state.",
        ],
    }


def _main_changes(log: UserLog, improvement: Improvement, changed: Flags) -> pd.DataFrame:
    """List the changes that would have altered most logged decisions."""
    counts = log.model.counts
    state = np.flatnonzero(changed)
    action = improvement.policy[state].argmax(axis=1)
    altered = counts[state].sum(axis=1) - counts[state, action]
    main = np.argsort(-altered, kind="stable")[:SHOWN]
    return labelled(log, (state[main], action[main]), rows=counts, logged=log.model.behavior)


def _range_note(log: UserLog) -> list[str]:
    if log.reward_range:
        return []
    lowest, highest = reward_limits(log.model.mdp)
    return [
        f"Rewards are taken to lie from {lowest:g} to {highest:g}: those seen, and 0. "
        "If others are possible, pass --reward-range."
    ]
