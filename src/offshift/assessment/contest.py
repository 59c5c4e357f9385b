"""Try the built-in learners on a log, and value the best.

Whichever of several estimates is highest has probably been lucky. So one part of the log trains,
a second picks, and only a third, which had no say, gives the winner's value and its interval.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from offshift.assessment.advice import Advice
from offshift.assessment.analysis import Announce, analyse
from offshift.assessment.comparisons import comparison, estimate_row
from offshift.assessment.learned import Learned, learn
from offshift.datasets.transitions import Transitions
from offshift.datasets.units import Units
from offshift.errors import InputError
from offshift.files import Row
from offshift.mdp.model import Floats
from offshift.parquet import take
from offshift.readers.user_log import UserLog

# Twentieths of the log that train, pick and value.
PARTS = (8, 5, 7)
FEWEST_ROWS = 200
# With fewer episodes than this, they are dealt in pieces.
FEWEST_EPISODES = 60


def try_learners(
    log: UserLog, gamma: float | None, names: Sequence[str], announce: Announce
) -> tuple[Advice, Row]:
    """The policy with the highest lower bound, and the summary's entry on the contest."""
    if (rows := len(log.rows) if log.rows.count is None else log.rows.count.sum()) < FEWEST_ROWS:
        raise InputError(f"{log.name}: learners need {FEWEST_ROWS} rows, and it has {rows:.0f}.")
    parts = training, picking, valuing = deal(log)
    judge = analyse(picking, gamma, announce)
    learned: dict[str, Learned] = {}
    candidates, skipped = [], {}
    for name in names:
        announce(f"trying {name}")
        try:
            learned[name] = learn(name, training, log, judge.gamma)
            found = judge.appraise(learned[name].policy_on(picking), None).valuations
            candidates.append(estimate_row(name, *next(iter(found.items()))))
        except InputError as refusal:
            skipped[name] = str(refusal)
    if not candidates:
        reasons = " ".join(f"{name}: {reason}" for name, reason in skipped.items())
        raise InputError(f"{log.name}: no learner can be used. {reasons}")
    candidates.sort(key=_merit, reverse=True)
    pick = candidates[0]["policy"]
    announce(f"valuing {pick}")
    judge = analyse(valuing, gamma, announce)
    estimator, value = next(
        iter(judge.appraise(learned[pick].policy_on(valuing), None).valuations.items())
    )
    return learned[pick].advice, {
        "pick": pick,
        "estimate": estimate_row(pick, estimator, value),
        "comparison": comparison(pick, value, judge.behavior.main),
        "candidates": candidates,
        "skipped": skipped,
        "rows": [len(part.rows) for part in parts],
    }


def deal(log: UserLog) -> list[UserLog]:
    """The log's three parts, at random."""
    rows, units = log.rows, Units(log.rows)
    # A rare reward that one part misses is still known to be possible.
    seen = float(rows.reward.min()), float(rows.reward.max())
    log = replace(log, reward_range=log.reward_range or seen)
    shares = np.add.reduceat(units.folds(sum(PARTS)), np.cumsum([0, *PARTS[:-1]]))
    if len(units.episode_copies) == len(units) or units.episode_copies.sum() >= FEWEST_EPISODES:
        first_unit = units.episode.searchsorted(units.episode)
        return [replace(log, rows=_share_of(rows, s[first_unit][units.of_row])) for s in shares]
    # A part may then hold no episode's start, so all are given the whole log's.
    starts = np.bincount(rows.state, rows.mass * (rows.step == 0), len(log.states))
    start = starts / starts.sum() if log.start is None else log.start
    cut = np.append(np.diff(units.of_row) > 0, True) & ~rows.terminated
    rows = replace(rows, episode=units.of_row, truncated=rows.truncated | cut)
    return [
        replace(log, rows=_share_of(rows, share[units.of_row]), start=start, whole_episodes=False)
        for share in shares
    ]


def _share_of(rows: Transitions, share: Floats) -> Transitions:
    kept = share > 0
    columns = take(rows.columns(), kept)
    if rows.count is not None:
        columns["count"] = np.rint(columns["count"] * share[kept])
    columns["episode"] = np.unique(columns["episode"], return_inverse=True)[1]
    return Transitions(**columns)


def _merit(estimate: Row) -> tuple[bool, float, float]:
    low = -np.inf if estimate["low"] is None else estimate["low"]
    return estimate["informative"], low, estimate["value"]
