"""Lay a user's policy out over a counted model's steps, states and actions."""

import numpy as np

from offshift.errors import InputError
from offshift.estimators.step_dice import Setting, with_layers
from offshift.mdp.model import Floats
from offshift.readers.labels import quoted
from offshift.readers.policy_files import UserPolicy
from offshift.readers.user_log import UserLog

# A file's probabilities are the log's frequencies if they agree this closely.
ROUNDED = 2e-3


def tabulated(policy: UserPolicy, log: UserLog, setting: Setting) -> Floats:
    """The last action keeps the behaviour: in states with no rows, and those marked unchanged."""
    model, has_rows = setting.model, log.counts.sum(axis=1) > 0
    layers = model.layers(policy.steps) if policy.steps > 1 else 1
    live = np.flatnonzero(has_rows)
    where = np.tile(live, layers), np.repeat(np.arange(layers), len(live))
    listed = policy.at(*where).reshape(layers, len(live), -1)
    table = np.zeros((layers, *model.shape))
    table[:, :, -1] = ~has_rows
    table[:, live, :-1] = np.nan_to_num(listed)
    if policy.unchanged:
        as_logged = np.abs(listed - log.frequencies[live]).max(axis=2) < ROUNDED
        step, place = np.nonzero(policy.unchanged(*where).reshape(layers, -1) & as_logged)
        table[step, live[place]] = np.arange(model.shape[1]) == model.shape[1] - 1

    def refuse(bad: np.ndarray, problem: str) -> None:
        if bad.any():
            reached = setting.reached(table)
            if (states := (with_layers(bad, len(reached)) & reached).any(axis=0)).any():
                where = quoted(log.states[states])
                raise InputError(f"{policy.name}: the policy reaches state {where}, {problem}.")

    omitted = np.zeros(table.shape[:2], dtype=bool)
    omitted[:, live] = np.isnan(listed[:, :, 0])
    known = f"its states are {policy.known_states}"
    refuse(omitted, f"but has no row for it; {known}. Add a row for each state reached")
    if log.legal is not None:
        illegal = (table[:, :, :-1] * ~log.legal).sum(axis=2) > 0
        refuse(illegal, "and takes an action there that the log does not list as legal")
    return table
