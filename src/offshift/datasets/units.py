"""The independent parts of a log: what variances are summed over, and folds are made of."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from offshift.datasets.transitions import Transitions
from offshift.mdp.model import Floats, Indices, Numbers

# An episode is cut into pieces if it holds more than this share of the rows.
LARGEST_SHARE = 0.01

Colours = NDArray[np.uint64]


class Units:
    """Episodes, or pieces of those that are too long to leave enough of them.

    Whatever is drawn here follows what the rows hold. Renaming labels or reordering episodes
    changes nothing, while logs that differ at all are dealt differently.

    Attributes:
        of_row: Each row's unit.
        episode: Each unit's episode.
        copies: How many independent repeats each unit stands for.
    """

    def __init__(self, rows: Transitions, marks: Floats | float = 0.0) -> None:
        """`marks` are any further numbers that tell rows apart."""
        self._rows, self._marks = rows, marks
        opens = np.append(True, rows.episode[1:] != rows.episode[:-1])
        firsts = np.flatnonzero(opens)
        lengths = np.diff(firsts, append=len(rows))
        total = len(rows) if rows.count is None else rows.count.sum()
        longest = max(int(LARGEST_SHARE * total), 1)
        pieces = opens
        if lengths.max() > longest:
            pieces = (np.arange(len(rows)) - np.repeat(firsts, lengths)) % longest == 0
        self.of_row = np.cumsum(pieces) - 1
        self.firsts = np.flatnonzero(pieces)
        self.episode = np.cumsum(opens[self.firsts]) - 1
        self.copies = np.ones(len(self.firsts)) if rows.count is None else rows.count[self.firsts]
        self.episode_copies = self.copies[opens[self.firsts]]

    def __len__(self) -> int:
        return len(self.firsts)

    def total(self, per_row: Floats) -> Floats:
        return np.add.reduceat(per_row, self.firsts)

    def rng(self) -> np.random.Generator:
        return np.random.default_rng(int(self._colours[0].sum()))

    def shuffled(self) -> Indices:
        """Each unit's place in a random order."""
        return np.asarray(self.rng().permutation(len(self))[_ranks(self._colours[0])])

    def folds(self, number: int) -> list[Floats]:
        """Deal the units at random. Give, for each fold, the share of each unit that it holds."""
        rank, rng = _ranks(self._colours[0]), self.rng()
        if (self.copies == 1).all():
            fold = self.shuffled() % number
            return [(fold == each).astype(np.float32) for each in range(number)]
        in_order = self.copies[np.argsort(rank)].astype(np.int64)
        return list(rng.multinomial(in_order, [1 / number] * number)[rank].T / self.copies)

    def state_ranks(self, n_states: int) -> Indices:
        """A numbering of the states that does not depend on their names."""
        colours = self._colours[1]
        return _ranks(np.pad(colours, (0, n_states - len(colours))))

    @cached_property
    def _colours(self) -> tuple[Colours, Colours]:
        """Hash units and states by what surrounds them (one round of colour refinement)."""
        rows = self._rows
        own = np.zeros(len(rows), dtype=np.uint64)
        for numbers in (rows.reward + self._marks, rows.behavior_prob, rows.weight):
            if numbers is not None:
                own = _mixed(own + numbers.astype(np.float64).view(np.uint64))
        own = _mixed(own + (2 * rows.step + rows.terminated).astype(np.uint64))
        n_states = int(max(rows.state.max(), rows.next_state.max())) + 1
        of_action = _summed(rows.action, own, int(rows.action.max()) + 1)
        own = _mixed(own + of_action[rows.action])
        of_state = _summed(rows.state, own, n_states)
        own = _mixed(own + of_state[rows.state])
        of_state += _summed(rows.next_state, own, n_states)
        of_unit = np.add.reduceat(own, self.firsts) + self.copies.astype(np.uint64)
        return _mixed(of_unit), of_state


def _mixed(bits: Colours) -> Colours:
    """The multiplier is 2⁶⁴ over the golden ratio, as in Fibonacci hashing."""
    bits = (bits ^ (bits >> np.uint64(31))) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(1)
    return bits ^ (bits >> np.uint64(29))


def _summed(label: Numbers, colours: Colours, size: int) -> Colours:
    total = np.zeros(size, dtype=np.uint64)
    np.add.at(total, label, colours)
    return _mixed(total)


def _ranks(colours: Colours) -> Indices:
    ranks = np.empty(len(colours), dtype=np.intp)
    ranks[np.argsort(colours, kind="stable")] = np.arange(len(colours))
    return ranks
