"""Rank state–action pairs by how much more rows of them would settle."""

import numpy as np
import pandas as pd

from offshift.assessment.advantages import ActionValues, LoggedPairs
from offshift.estimators.dice import Dice
from offshift.readers.policy_files import labelled
from offshift.readers.user_log import UserLog

SHOWN = 10
# The logistic curve with this slope is within 0.01 of the normal distribution function.
_NORMAL_SLOPE = 1.702


def most_wanted_pairs(log: UserLog, dice: Dice) -> pd.DataFrame:
    """List the pairs that carry most of the doubt about a policy, with their share of it.

    A pair's doubt is the policy's visits to its state, times the standard error of its Q, times
    the chance that it matters: the policy takes the action, or the action is the better one.
    """
    counts = log.model.counts
    pairs = LoggedPairs(log.model)
    values = ActionValues(pairs, log.model.behavior, dice.gamma)
    # If all rows are worth the same, only the counts can rank the pairs.
    varies = values.spread > 1e-9 * np.abs(values.q).max()
    error = np.full(counts.shape, values.spread if varies else 1.0)
    error[counts > 0] = np.sqrt(values.variance if varies else 1 / (pairs.rows + 1))
    lead = (dice.q_table - dice.values[:-1, None]) / error
    better = (1 + np.tanh(_NORMAL_SLOPE * lead / 2)) / 2
    doubt = dice.visits[:-1, None] * error * (dice.policy + (1 - dice.policy) * better)

    share = doubt / doubt.sum()
    # Rounding keeps ties in the labels' order, whatever the solver's last digits.
    ranks = -share.round(12).ravel()
    cut = np.partition(ranks, min(SHOWN, len(ranks)) - 1)[:SHOWN].max()
    leading = np.flatnonzero((ranks <= cut) & (ranks < 0))
    leading = leading[np.argsort(ranks[leading], kind="stable")[:SHOWN]]
    return labelled(log, np.unravel_index(leading, counts.shape), rows=counts, share=share)
