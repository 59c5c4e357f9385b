"""How much of its states and actions a log has tried."""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from offshift.mdp.model import Flags
from offshift.readers.user_log import UserLog

ROW_BINS = (0, 1, 2, 5, 20, 100, 1000)
# Numbers spread more thinly than this are identifiers rather than a numbering with gaps.
SPARSEST_NUMBERING = 20


def live_states(log: UserLog) -> Flags:
    """Mark the states in which an action was, or could have been, taken."""
    mdp = log.model.mdp
    live = log.model.counts.any(axis=1) | (mdp.start > 0)
    live[mdp.next_state[~mdp.terminated]] = True
    return np.asarray(live)


def log_coverage(log: UserLog) -> dict[str, Any]:
    live = live_states(log)
    counts = log.model.counts[live]
    never_left = log.states[live & ~log.model.counts.any(axis=1)]
    in_bin, _ = np.histogram(counts, [*ROW_BINS, np.inf])
    names = [f"{a}–{b - 1}" if b - a > 1 else f"{a}" for a, b in pairwise(ROW_BINS)]
    return {
        "states": len(counts),
        "actions": len(log.actions),
        "pairs": counts.size,
        "pairs_tried": int(np.count_nonzero(counts)),
        "median_rows": float(np.median(counts[counts > 0])),
        "states_with_a_choice": int((np.count_nonzero(counts, axis=1) > 1).sum()),
        "states_without_rows": len(never_left),
        "examples_without_rows": never_left[:3].tolist(),
        "skipped_state_numbers": _skipped_numbers(log.states),
        "pairs_by_rows": dict(zip([*names, f"{ROW_BINS[-1]}+"], in_bin.tolist(), strict=True)),
    }


def _skipped_numbers(states: pd.Index) -> int:
    """Count the gaps in a numbering of states: they may be states that the log never met."""
    if not states.str.fullmatch(r"[0-9]{1,9}").all():
        return 0
    numbers = states.astype("int64")
    span = int(numbers.max() - numbers.min()) + 1
    return max(span - len(states), 0) if span <= SPARSEST_NUMBERING * len(states) else 0
