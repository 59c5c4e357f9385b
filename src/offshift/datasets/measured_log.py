"""A log of measured states, dealt into folds and ready for models."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from offshift.datasets.encoding import Encoding
from offshift.datasets.transitions import Transitions
from offshift.datasets.units import Units
from offshift.mdp.model import Flags, Floats, Indices, Numbers

FOLDS = 3
# One unit in this many of those that train a model only tells when to stop.
VALIDATING = 5
MOST_TRAINING_ROWS = 200_000
MOST_ENCODED_ROWS = 50_000


class Fold(NamedTuple):
    """Rows that a model is fitted to, rows that choose among its fits, and rows that it judges."""

    fitting: Indices
    validating: Indices
    held: Indices

    @property
    def training(self) -> Indices:
        return np.append(self.fitting, self.validating)


class MeasuredLog:
    """A point is a state or, where the step matters, a state at a step.

    Attributes:
        state: Each point's state.
        step: Each point's step, or 0 if points do not tell steps apart.
        here: Each row's point.
        there: The point that it leads to. For a row that ends its episode, its own.
        starts: The declared start's points, if any, with their chances in `start_share`.
        values: Each point's measurements, of which the step may be the last.
        legal: The actions that each point allows, (points, actions).
    """

    def __init__(
        self,
        rows: Transitions,
        units: Units,
        values: Floats,
        is_category: Flags,
        n_actions: int,
        gamma: float,
        *,
        by_step: bool = False,
        start: Floats | None = None,
        legal: Flags | None = None,
    ) -> None:
        self.rows, self.units, self.n_actions, self.gamma = rows, units, n_actions, gamma
        self.by_step, self.mass = by_step, rows.mass
        declared = np.flatnonzero(start) if start is not None else np.zeros(0, dtype=np.intp)
        self.start_share = None if start is None else start[declared]
        state = np.concatenate(
            [rows.state, np.where(rows.terminated, rows.state, rows.next_state), declared]
        )
        step = np.concatenate([rows.step, rows.step + ~rows.terminated, 0 * declared]) * by_step
        keys, points = np.unique(step.astype(np.intp) * len(values) + state, return_inverse=True)
        self.step, self.state = np.divmod(keys, len(values))
        self.here, self.there, self.starts = np.split(points, [len(rows), 2 * len(rows)])
        self.values = values[self.state].astype(np.float64, copy=False)
        if by_step:
            self.values = np.column_stack([self.values, self.step])
            is_category = np.append(is_category, False)
        self.legal = np.ones((len(keys), n_actions), bool) if legal is None else legal[self.state]
        sample = self.here[self.sample(MOST_ENCODED_ROWS)]
        self.encoding = Encoding.fitted(self.values[sample], is_category)
        self.inputs = self.encoding.inputs(self.values)
        self.discount = gamma * ~rows.terminated

    def sample(self, most: int) -> Indices:
        """Rows from all over the log."""
        return self._in_random_order[:: -(-len(self.rows) // most)]

    def shares(self, rows: Indices, weights: Numbers) -> NDArray[np.float32]:
        """Each row's weight under its action, and 0 under the others."""
        shares = np.zeros((len(rows), self.n_actions), dtype=np.float32)
        shares[np.arange(len(rows)), self.rows.action[rows]] = weights
        return shares

    @cached_property
    def folds(self) -> list[Fold]:
        rows = self._in_random_order
        turn, fold = np.divmod(self._places[rows], FOLDS)
        folds = []
        for each in range(FOLDS):
            trains = (fold != each) & (np.cumsum(fold != each) <= MOST_TRAINING_ROWS)
            checks = turn % VALIDATING == VALIDATING - 1
            folds.append(
                Fold(rows[trains & ~checks], rows[trains & checks], np.sort(rows[fold == each]))
            )
        return folds

    @cached_property
    def returns(self) -> Floats:
        """What each row's episode earned from that row on, as far as it was recorded."""
        rows = self.rows
        total, factor = rows.reward.astype(np.float64), self.discount * ~rows.truncated
        reach = 1
        # Doubling the reach sums any length in a few passes.
        while reach < len(rows) and factor.max() > 1e-9:
            total[:-reach] += factor[:-reach] * total[reach:]
            factor = factor * np.append(factor[reach:], np.zeros(reach))
            reach *= 2
        return total

    @cached_property
    def _places(self) -> Indices:
        return np.asarray(self.units.shuffled()[self.units.of_row])

    @cached_property
    def _in_random_order(self) -> Indices:
        return np.argsort(self._places, kind="stable")


def split_counts(rows: Transitions) -> Transitions:
    """Deal each one-step row's repeats at random into many rows, so that every fold gets some."""
    if rows.count is None or not rows.terminated.all():
        return rows
    parts = int(np.clip(MOST_ENCODED_ROWS // len(rows), 1, rows.count.max()))
    dealt = np.random.default_rng(0).multinomial(rows.count.astype(np.int64), [1 / parts] * parts)
    source = np.nonzero(dealt)[0]
    columns = {name: column[source] for name, column in rows.columns().items()}
    columns |= {"episode": np.arange(len(source)), "count": dealt[dealt > 0].astype(np.float64)}
    return Transitions(**columns)
