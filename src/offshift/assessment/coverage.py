"""How much of its states and actions a log has tried."""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from offshift.mdp.model import Flags
from offshift.readers.user_log import UserLog

WELL_TRIED = 10
ROW_BINS = (0, 1, 2, 5, 20, 100, 1000)
# Numbers spread more thinly than this are identifiers rather than a numbering with gaps.
SPARSEST_NUMBERING = 20


def live_states(log: UserLog) -> Flags:
    """Mark the states in which an action was, or could have been, taken."""
    live = np.asarray(log.counts.any(axis=1) | (log.start is not None and log.start > 0))
    live[log.rows.next_state[~log.rows.terminated]] = True
    return live


def allowed_actions(log: UserLog) -> tuple[Flags, list[str]]:
    """Mark each state's actions, and say so if that had to be inferred.

    Where the behaviour has often tried each of several actions and never another, or keeps to
    actions that are never offered beside it, that other one is taken not to be on offer.
    """
    if log.legal is not None or log.every_action_is_legal:
        return np.ones(log.shape, dtype=bool) if log.legal is None else log.legal, []
    tried = log.counts > 0
    settled = (~tried | (log.counts >= WELL_TRIED)).all(axis=1) & tried.any(axis=1)
    choices = tried[tried.sum(axis=1) > 1]
    forced = ~choices.any(axis=0)[tried.argmax(axis=1)] & (len(choices) > 0)
    allowed = tried | ~(settled & ((tried.sum(axis=1) > 1) | forced))[:, None]
    note = (
        f"{(~allowed).sum():,} actions were taken as not on offer in states that try each of "
        "their others often. If every action is always legal, pass --actions."
    )
    return allowed, [] if allowed.all() else [note]


def log_coverage(log: UserLog, allowed: Flags) -> dict[str, Any]:
    live = live_states(log)
    counts = log.counts[live[:, None] & allowed]
    never_left = log.states[live & ~log.counts.any(axis=1)]
    in_bin, _ = np.histogram(counts, [*ROW_BINS, np.inf])
    names = [f"{a}–{b - 1}" if b - a > 1 else f"{a}" for a, b in pairwise(ROW_BINS)]
    return {
        "states": int(live.sum()),
        "actions": len(log.actions),
        "pairs": counts.size,
        "pairs_tried": int(np.count_nonzero(counts)),
        "median_rows": float(np.median(counts[counts > 0])),
        "states_with_a_choice": int((np.count_nonzero(log.counts, axis=1) > 1).sum()),
        "states_without_rows": len(never_left),
        "examples_without_rows": never_left[:3].tolist(),
        "skipped_state_numbers": _skipped_numbers(log.states),
        "deterministic": log.deterministic,
        "pairs_by_rows": dict(zip([*names, f"{ROW_BINS[-1]}+"], in_bin.tolist(), strict=True)),
    }


def _skipped_numbers(states: pd.Index) -> int:
    """Count the gaps in a numbering of states: they may be states that the log never met."""
    if not states.str.fullmatch(r"[0-9]{1,9}").all():
        return 0
    numbers = states.astype("int64")
    span = int(numbers.max() - numbers.min()) + 1
    return max(span - len(states), 0) if span <= SPARSEST_NUMBERING * len(states) else 0
