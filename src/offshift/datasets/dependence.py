"""Test whether an outcome depends on something more than the group that its row is in."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from offshift.mdp.model import Flags, Floats, Numbers

# A table holds the commonest groups, up to this many cells.
MOST_CELLS = 2_000_000
FEWEST_GROUP_ROWS = 8
FEWEST_CELL_ROWS = 3


@dataclass(frozen=True)
class Table:
    """An outcome's power sums by group and column. The null is that columns are alike in a group.

    Attributes:
        sums: Sums of the outcome's powers 0 to 4, (5, groups, columns).
        is_label: Each group is one label of a categorical outcome, which is 1 or 0.
        inflation: How much rows of one episode resemble each other, as a factor on variances.
    """

    sums: Floats
    is_label: bool = False
    inflation: float = 1.0

    def between(self, first: int, end: int) -> "Table":
        return Table(self.sums[:, :, first:end], self.is_label, self.inflation)

    def overall(self) -> float:
        """The p-value for any difference between the columns."""
        if self.sums.shape[2] < 2:
            return 1.0
        deviance, freedom = self._deviances(self.sums, of_partition=True)
        return _smallest(chdtrc(freedom.sum(axis=1), deviance.sum(axis=1)))

    def best_split(self) -> tuple[int, float]:
        """The column from which on the outcome differs most clearly, and its p-value."""
        if self.sums.shape[2] < 2:
            return 0, 1.0
        deviance, freedom = self._deviances(self.sums[:2].cumsum(axis=2)[:, :, :-1])
        # Far in the tail p-values round to 0, so the cube root's normal approximation ranks them.
        spread = 2 / (9 * np.maximum(freedom, 1e-9))
        z = (np.cbrt(deviance / np.maximum(freedom, 1e-9)) - 1 + spread) / np.sqrt(spread)
        best = np.where(freedom > 0, z, -np.inf).max(axis=0).argmax()
        return int(best) + 1, _smallest(chdtrc(freedom, deviance))

    def _deviances(self, parts: Floats, *, of_partition: bool = False) -> tuple[Floats, Floats]:
        """Compare each part with the rest: group by group, and then with the groups pooled."""
        rows, *powers = self.sums.sum(axis=2, keepdims=True)
        mean, square, cube, fourth = powers / np.maximum(rows, 1)
        variance = square - mean**2
        variance[variance <= 1e-12 * square] = 0
        kurtic = fourth - 4 * mean * cube + 6 * mean**2 * square - 3 * mean**4
        jump = np.maximum(kurtic - 3 * variance**2, 0)

        share = parts[0] / np.maximum(rows, 1)
        excess = (parts[1] - parts[0] * mean) * (variance > 0)
        size = parts[0] * (1 - share) * rows / np.maximum(rows - 1, 1)
        noise, jumps = size * variance * self.inflation, size * jump
        # A cell in which a rare outcome is not expected even once would only dilute the test.
        usable = (np.minimum(parts[0], rows - parts[0]) >= FEWEST_CELL_ROWS) & (noise**2 > jumps)
        # Cells that sum to a known total overlap, as in Pearson's test.
        counted = usable * (1 - mean if self.is_label else 1.0) * (1 - share * of_partition)
        deviance = [(counted * _deviance(excess, noise, jumps)).sum(axis=0)]
        freedom = [counted.sum(axis=0)]
        if not self.is_label:
            noise = noise.sum(axis=0)
            counted = (noise > 0) * (1 - of_partition * parts[0].sum(axis=0) / max(rows.sum(), 1))
            deviance.append(counted * _deviance(excess.sum(axis=0), noise, jumps.sum(axis=0)))
            freedom.append(counted)
        return np.array(deviance), np.array(freedom)


def of_numbers(
    group: Numbers,
    column: Numbers,
    outcome: Numbers,
    count: Numbers | None = None,
    episode: Numbers | None = None,
) -> Table:
    """Tabulate a number. Given each row's episode, allow for a likeness within episodes."""
    width = int(column.max(initial=0)) + 1
    kept, group = _commonest(group, count, width)
    cell, size = group * width + column[kept], (int(group.max(initial=-1)) + 1) * width
    term = np.ones(len(group)) if count is None else count[kept].astype(np.float64)
    raw = outcome[kept]
    outcome = raw - (np.bincount(group, term * raw) / np.bincount(group, term))[group]
    # What is left of a constant is rounding.
    outcome[np.abs(outcome) <= 1e-9 * np.abs(raw)] = 0
    outcome /= np.abs(outcome).max(initial=0) or 1
    inflation = 1.0
    if episode is not None and outcome.any():
        by_episode = np.bincount(episode[kept], outcome)
        inflation = max(float(by_episode @ by_episode / (outcome @ outcome)), 1.0)
    sums = []
    for _ in range(5):
        sums.append(np.bincount(cell, term, size).reshape(-1, width))
        term = term * outcome
    return Table(np.array(sums, dtype=np.float64), inflation=inflation)


def of_labels(
    group: Numbers, column: Numbers, outcome: Numbers, count: Numbers | None = None
) -> Table:
    """Tabulate a label, such as the next state."""
    width, labels = int(column.max(initial=0)) + 1, int(outcome.max(initial=0)) + 1
    kept, group = _commonest(group, count, width)
    column, count = column[kept], None if count is None else count[kept]
    size = (int(group.max(initial=-1)) + 1) * width
    rows = np.bincount(group * width + column, count, size).reshape(-1, width)
    keys, label = np.unique(group * labels + outcome[kept], return_inverse=True)
    kept, place = _commonest(label, count, width)
    parent = np.zeros(int(place.max(initial=-1)) + 1, dtype=np.intp)
    parent[place] = keys[label[kept]] // labels
    count = None if count is None else count[kept]
    hits = np.bincount(place * width + column[kept], count, len(parent) * width)
    return Table(np.array([rows[parent], *[hits.reshape(-1, width)] * 4], float), is_label=True)


def above_average(group: Numbers, number: Numbers) -> Numbers:
    """Make two columns of a number: 1 where it exceeds its group's mean."""
    mean = np.bincount(group, number) / np.maximum(np.bincount(group), 1)
    return (number - mean[group] > 1e-9 * np.abs(number)).astype(np.intp)


def _commonest(group: Numbers, count: Numbers | None, width: int) -> tuple[Flags, Numbers]:
    """Mark the rows of the groups that fit in a table, and number those groups anew."""
    rows = np.bincount(group, count)
    fewest, room = FEWEST_GROUP_ROWS, MOST_CELLS // width
    if len(rows) > room:
        fewest = max(fewest, np.partition(rows, -room)[-room])
    chosen = rows >= fewest
    # Groups that tie for the last place are all taken, within reason.
    chosen &= np.cumsum(chosen) <= 2 * room
    kept = chosen[group]
    return kept, (np.cumsum(chosen) - 1)[group[kept]]


def _deviance(excess: Floats, variance: Floats, fourth_cumulant: Floats) -> Floats:
    """z², lowered by Bennett's bound where a few large outcomes make up the variance."""
    variance = np.where(variance > 0, variance, np.inf)
    u = np.maximum(np.abs(excess) * np.sqrt(fourth_cumulant / variance) / variance, 1e-4)
    return np.asarray(excess**2 / variance * 2 * ((1 + u) * np.log1p(u) - u) / u**2)


def _smallest(p_values: Floats) -> float:
    """Bonferroni's correction. A test with nothing to go on is NaN or 0 of 0, and is left out."""
    tested = p_values[np.isfinite(p_values)]
    return float(min(tested.min(initial=1.0) * max(len(tested), 1), 1.0))
