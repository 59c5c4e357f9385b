"""A few lines that a person can read, and that earn most of what an improved policy does."""

from dataclasses import dataclass

import numpy as np

from offshift.learners.measured_improvement import LEAST_CHANCE, Opinion
from offshift.learners.safe_improvement import KEEP
from offshift.mdp.model import Flags, Floats, Indices

MOST_LINES, DEPTH = 6, 3
# A line must cover this share of the rows, and a split must add this share of the best gain.
SMALLEST_LINE, SMALLEST_GAIN = 0.03, 0.03
CUTS = 30
# An action is not advised for a line if the behaviour shuns it in over this share of its rows.
MOST_SHUNNED = 0.02


@dataclass(frozen=True)
class Condition:
    """An input is above a threshold, or else not. A missing number goes with the median."""

    input: int
    threshold: float
    above: bool
    or_missing: bool

    def holds(self, plain: Floats) -> Flags:
        column = plain[:, self.input]
        fits = (column > self.threshold) == self.above
        return np.where(np.isnan(column), self.or_missing, fits)


@dataclass(frozen=True)
class Line:
    conditions: tuple[Condition, ...]
    action: int

    def covers(self, plain: Floats) -> Flags:
        covered = np.ones(len(plain), dtype=bool)
        for condition in self.conditions:
            covered &= condition.holds(plain)
        return covered


def rule_choice(lines: list[Line], plain: Floats, legal: Flags) -> Indices:
    choice = np.full(len(plain), KEEP)
    for line in lines:
        choice[line.covers(plain) & legal[:, line.action]] = line.action
    return choice


def fit_rule(plain: Floats, opinion: Opinion, legal: Flags) -> list[Line]:
    """Grow a tree best split first, for the gain that the opinion expects.

    A classification tree would spend its few lines on being right where little is at stake.
    """
    shunned = legal & (opinion.behavior < LEAST_CHANCE / legal.shape[1])
    gains = np.where(legal & ~shunned, opinion.advantage, 0)
    # The columns to sum: each action's gain, and how far it is over the limit of shunned rows.
    scores = np.c_[gains, shunned - MOST_SHUNNED]
    least = SMALLEST_GAIN * np.maximum(gains.max(axis=1), 0).sum()
    medians = np.nanmedian(plain, axis=0)
    filled = np.where(np.isnan(plain), medians, plain)
    leaves: dict[tuple[Condition, ...], Indices] = {(): np.arange(len(plain))}
    while len(leaves) < MOST_LINES:
        splits = [
            (*_best_split(filled[rows], scores[rows], SMALLEST_LINE * len(plain)), path)
            for path, rows in leaves.items()
            if len(path) < DEPTH
        ]
        gain, feature, threshold, path = max(
            splits, key=lambda split: split[0], default=(0, 0, 0, ())
        )
        if gain <= least:
            break
        rows = leaves.pop(path)
        for above in (False, True):
            condition = Condition(
                feature, threshold, above, (medians[feature] > threshold) == above
            )
            leaves[(*path, condition)] = rows[condition.holds(plain[rows])]
    lines = []
    for path in sorted(leaves, key=lambda path: [condition.above for condition in path]):
        worth = _worth(scores[leaves[path]].sum(axis=0))
        lines.append(Line(path, int(worth.argmax()) if worth.max() > least / 3 else KEEP))
    return lines


def _worth(sums: Floats) -> Floats:
    gains, over = np.split(sums, 2, axis=-1)
    return np.asarray(np.where(over > 0, 0, np.maximum(gains, 0)))


def _best_split(values: Floats, scores: Floats, fewest: float) -> tuple[float, int, float]:
    total = scores.sum(axis=0)
    best = 0.0, 0, 0.0
    for feature, column in enumerate(values.T):
        order = np.argsort(column, kind="stable")
        ranked = column[order]
        cuts = ranked[np.linspace(0, len(ranked) - 1, CUTS).astype(np.intp)]
        # Round thresholds are easier to read, and two digits of the range lose nothing.
        digits = 1 - int(np.floor(np.log10(np.ptp(cuts[1:-1]) or np.ptp(cuts) or 1)))
        cuts = np.unique(np.round(cuts, digits))
        below = np.searchsorted(ranked, cuts, "right")
        fair = (below >= fewest) & (len(ranked) - below >= fewest)
        if fair.any():
            left = np.cumsum(scores[order], axis=0)[below[fair] - 1]
            gain = _worth(left).max(axis=1) + _worth(total - left).max(axis=1) - _worth(total).max()
            best = max(best, (float(gain.max()), feature, float(cuts[fair][gain.argmax()])))
    return best
