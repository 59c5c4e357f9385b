"""Rank state–action pairs by how much more rows of them would settle."""

import numpy as np
import pandas as pd

from offshift.datasets.step_model import StepModel
from offshift.estimators.step_dice import StepDice, with_layers
from offshift.learners.advantages import ActionValues, Evidence
from offshift.learners.safe_improvement import ALMOST_ONE
from offshift.mdp.model import Flags
from offshift.readers.policy_files import labelled
from offshift.readers.user_log import UserLog

SHOWN = 10
# The logistic curve with this slope is within 0.01 of the normal distribution function.
_NORMAL_SLOPE = 1.702


def most_wanted_pairs(log: UserLog, dice: StepDice, allowed: Flags) -> pd.DataFrame:
    """List the pairs that carry most of the doubt about a policy, with their share of it.

    A pair's doubt is the policy's visits to its state, times the standard error of its Q, times
    the chance that it matters: the policy takes the action, or the action is the better one.
    """
    model = dice.model if dice.model.gamma < 1 else StepModel(dice.model.outcomes, ALMOST_ONE)
    evidence = Evidence(model)
    values = ActionValues(evidence, with_layers(dice.setting.behavior.policy, len(evidence.rows)))
    error = np.where(evidence.supported, np.sqrt(values.variance), values.spread[:, :, None])
    # If all rows are worth the same, only the counts can rank the pairs.
    least = 1e-9 * (np.abs(values.q).max() or 1) / np.sqrt(evidence.rows + 1)
    error = with_layers(np.where(error > 1e3 * least, error, least), dice.layers)[:, :, :-1]
    lead = (dice.q[:, :, :-1] - dice.values[:, :, None]) / error
    better = (1 + np.tanh(_NORMAL_SLOPE * lead / 2)) / 2
    policy = (
        dice.policy[:, :, :-1]
        + dice.policy[:, :, -1:] * with_layers(evidence.share, dice.layers)[:, :, :-1]
    )
    doubt = (dice.visits[:, :, None] * error * (policy + (1 - policy) * better)).sum(
        axis=0
    ) * allowed

    share = doubt / (doubt.sum() or 1)
    # Rounding keeps ties in the labels' order, whatever the solver's last digits.
    ranks = -share.round(9).ravel()
    cut = np.partition(ranks, min(SHOWN, len(ranks)) - 1)[:SHOWN].max()
    leading = np.flatnonzero((ranks <= cut) & (ranks < 0))
    pairs = np.unravel_index(
        leading[np.argsort(ranks[leading], kind="stable")[:SHOWN]], share.shape
    )
    return labelled(log, *pairs, rows=log.counts[pairs], share=share[pairs])
