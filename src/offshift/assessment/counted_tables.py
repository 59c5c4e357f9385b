"""The improved policy and its Q table, in the user's labels."""

import numpy as np
import pandas as pd

from offshift.assessment.coverage import live_states
from offshift.assessment.more_data import SHOWN
from offshift.estimators.step_dice import StepDice, with_layers
from offshift.learners.safe_improvement import KEEP
from offshift.mdp.model import Floats, Indices
from offshift.readers.policy_files import labelled
from offshift.readers.user_log import UserLog

# As a share of the largest Q: small, but not lost in single precision.
UNTRIED_MARGIN = 1e-6
# A table repeats its last step for the log's later ones, up to this many entries.
MOST_REPEATED = 1_000_000


def policy_table(log: UserLog, choice: Indices, behavior: Floats) -> pd.DataFrame:
    if len(choice) > 1:
        logged = min(int(log.rows.step.max()) + 1, MOST_REPEATED // behavior.size)
        choice = with_layers(choice, max(len(choice), logged))
    chosen = choice[:, :, None] == np.arange(len(log.actions))
    policy = np.where(choice[:, :, None] == KEEP, behavior, chosen).transpose(1, 0, 2)
    state, step, action = places = np.nonzero(policy)
    changed = choice[step, state] != KEEP
    table = labelled(log, state, action, probability=policy[places], changed=changed)
    return _with_steps(table, log, step, len(choice))


def q_table(log: UserLog, dice: StepDice) -> pd.DataFrame:
    """Q at the first step that play can be in each state. An untried action never comes first."""
    supported = dice.supported[:, :, :-1]
    step = np.where(
        dice.visits.any(axis=0),
        (dice.visits > 0).argmax(axis=0),
        supported.any(axis=2).argmax(axis=0),
    )
    states = np.arange(len(step))
    q, tried = dice.q[step, states, :-1], supported[step, states]
    best_tried = np.where(tried, q, -np.inf).max(axis=1, keepdims=True)
    margin = UNTRIED_MARGIN * (np.abs(q).max() or 1)
    q = np.where(tried, q, np.where(np.isinf(best_tried), 0.0, np.minimum(q, best_tried - margin)))
    listed = live_states(log)[:, None] & (np.ones_like(tried) if log.legal is None else log.legal)
    return labelled(log, *np.nonzero(listed), q=q[listed], rows=log.counts[listed])


def main_changes(log: UserLog, choice: Indices) -> pd.DataFrame:
    """List the changes that would have altered most logged decisions."""
    rows, n_actions = log.rows, len(log.actions)
    step = np.minimum(rows.step, len(choice) - 1)
    chosen = choice[step, rows.state]
    altered = np.flatnonzero((chosen != KEEP) & (chosen != rows.action))
    pair = rows.state[altered].astype(np.intp) * n_actions + chosen[altered]
    times = np.bincount(pair, None if rows.count is None else rows.count[altered])
    state, action = np.divmod(
        np.argsort(-times, kind="stable")[: min(SHOWN, np.count_nonzero(times))], n_actions
    )
    counts = log.counts[state, action]
    table = labelled(log, state, action, rows=counts, logged=counts / log.counts[state].sum(axis=1))
    if len(choice) > 1:
        steps = [
            np.flatnonzero(choice[:, s] == a) + (log.first_step or 0)
            for s, a in zip(state, action, strict=True)
        ]
        table["steps"] = [_runs(each) for each in steps]
    return table


def _with_steps(table: pd.DataFrame, log: UserLog, step: Indices, layers: int) -> pd.DataFrame:
    return table.assign(step=step + (log.first_step or 0)) if layers > 1 else table


def _runs(steps: Indices) -> str:
    runs = np.split(steps, np.flatnonzero(np.diff(steps) > 1) + 1)
    return ", ".join(f"{run[0]}–{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
