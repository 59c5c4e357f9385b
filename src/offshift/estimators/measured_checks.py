"""Test whether the step, or an episode's past, predicts what a measured state leaves unexplained.

A fitted model is never exact, and with enough rows anything predicts its error a little. So an
effect must be sizeable as well as significant.
"""

import numpy as np
from scipy.special import chdtrc

from offshift.datasets.phases import column_starts, phase_of
from offshift.estimators.measured_models import MeasuredModels
from offshift.estimators.measured_values import MeasuredValues
from offshift.estimators.propensities import recent_sum
from offshift.estimators.sufficiency import EARLIER_REWARDS, Leak
from offshift.mdp.model import Floats

LEVEL = 0.002
MOST_ROWS = 100_000
MOST_STEP_GROUPS = 12
# The least that an effect must explain: of the errors' variance, and of the returns'.
STEP_SHARES, PAST_SHARES = (0.002, 0.0005), (0.01, 0.0015)


def depends_on_the_step(shared: MeasuredModels, behavior: MeasuredValues) -> bool:
    rows = shared.log.rows
    firsts = column_starts(rows.step, rows.count)
    if len(firsts) > MOST_STEP_GROUPS:
        firsts = np.union1d(
            firsts[:4], firsts[np.linspace(0, len(firsts) - 1, MOST_STEP_GROUPS - 3).astype(int)]
        )
    tested = np.arange(min(len(rows), MOST_ROWS))
    group = phase_of(tuple(firsts[1:]), rows.step[tested])
    marks = {"step": 1.0 * (group[:, None] == np.arange(1, len(firsts)))}
    return bool(_effects(shared, behavior, tested, marks, STEP_SHARES))


def find_measured_leak(shared: MeasuredModels, behavior: MeasuredValues) -> Leak | None:
    rows = shared.log.rows
    tested = np.flatnonzero(rows.episode[1:] == rows.episode[:-1])[:MOST_ROWS] + 1
    so_far = recent_sum(rows, np.ones(len(rows)))[tested - 1, None]
    past = {
        EARLIER_REWARDS: np.c_[
            recent_sum(rows, rows.reward)[tested - 1, None] / so_far, rows.reward[tested - 1]
        ],
        "the previous action": 1.0
        * (rows.action[tested - 1, None] == np.arange(1, shared.log.n_actions)),
        # Its value would not do: that holds the same model's errors as this row's.
        "the previous state": behavior.errors[tested - 1, None],
        "earlier propensities": recent_sum(rows, np.log(shared.balance))[tested - 1, None] / so_far,
    }
    effects = _effects(shared, behavior, tested, past, PAST_SHARES)
    cause = min(effects, key=effects.__getitem__, default=None)
    return Leak(cause, "what follows", effects[cause]) if cause else None


def _effects(
    shared: MeasuredModels,
    behavior: MeasuredValues,
    tested: np.ndarray,
    causes: dict[str, Floats],
    shares: tuple[float, float],
) -> dict[str, float]:
    """Give the p-value of each cause that has an effect, beyond that of the state's features."""
    log = shared.log
    if len(tested) < 200:
        return {}
    known = shared.of_behavior[0].basis(log.inputs[log.here[tested]]).astype(np.float64)
    known = np.c_[known, log.rows.action[tested, None] == np.arange(1, log.n_actions)]
    inverse = np.linalg.pinv(known.T @ known, hermitian=True)

    def unexplained(columns: Floats) -> Floats:
        return np.asarray(columns - known @ (inverse @ (known.T @ columns)))

    errors, unit = unexplained(behavior.own_errors[tested]), log.units.of_row[tested]
    least = max(shares[0] * errors.var(), shares[1] * log.returns.var())
    effects = {}
    for cause, columns in causes.items():
        if not columns.size:
            continue
        columns = unexplained(columns)
        scores = np.column_stack([np.bincount(unit, column * errors) for column in columns.T])
        total = scores.sum(axis=0)
        explained = total @ np.linalg.pinv(columns.T @ columns, 1e-9) @ total / len(tested)
        p_value = chdtrc(len(total), total @ np.linalg.pinv(scores.T @ scores, 1e-9) @ total)
        if explained > least and p_value < LEVEL:
            effects[cause] = float(p_value)
    return effects
