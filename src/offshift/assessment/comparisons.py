"""Each policy's gain over the behaviour, and the verdict on it."""

from dataclasses import asdict
from math import ceil, floor, log10
from statistics import NormalDist

import numpy as np

from offshift.estimators.estimate import MOST_UNSUPPORTED, Estimate, Range, Z
from offshift.estimators.valuation import Valuation
from offshift.files import Row

# "Would settle it" means with this chance, if the gain is as estimated.
POWER = 0.8
MOST_TIMES_THE_DATA = 100


def comparison(policy: str, valuation: Valuation, behavior: Valuation) -> Row:
    """An entry of the summary's `comparisons`."""
    gain = valuation.over(behavior)
    low, high = (0.0, 0.0) if valuation.point is behavior.point else gain_interval(gain)
    tie = 1e-9 * abs(behavior.value)
    reason = gain.doubt
    if gain.possible[0] == gain.possible[1]:
        reason = "the log shows no reward"
    elif low <= tie and high >= -tie and valuation.unsupported > MOST_UNSUPPORTED:
        reason = f"it leaves the logged data with probability {valuation.unsupported:.0%}"
    verdict = "better" if low > tie else "worse" if high < -tie else "unclear"
    row = {"policy": policy, "gain": gain.value, **_ends((low, high))}
    row |= {"verdict": "withheld" if reason else verdict, "reason": reason, "more_episodes": None}
    if row["verdict"] == "unclear" and low < high:
        row["more_episodes"] = _more_episodes(gain)
    return row


def gain_interval(gain: Valuation) -> Range:
    if gain.possible[0] == gain.possible[1]:
        return -np.inf, np.inf
    widest = gain.possible[1] - gain.possible[0]
    low, high = gain.interval()
    return min(max(low, -widest), gain.value), max(min(high, widest), gain.value)


def estimate_row(policy: str, estimator: str, found: Valuation | Estimate) -> Row:
    """An entry of the summary's `estimates`."""
    estimate = found if isinstance(found, Estimate) else found.estimate()
    whole = sampling = estimate.low, estimate.high
    if isinstance(found, Valuation) and found.possible[0] < found.possible[1]:
        sampling = tuple(np.clip(found.sampling_interval(), *whole).tolist())
    row = asdict(estimate) | _ends(whole) | _ends(sampling, "sampling_")
    return {"policy": policy, "estimator": estimator, **row, "notes": list(estimate.notes)}


def _ends(interval: Range, prefix: str = "") -> Row:
    """JSON has no infinity, so an unbounded end is None."""
    named = zip(("low", "high"), interval, strict=True)
    return {prefix + name: float(end) if np.isfinite(end) else None for name, end in named}


def _more_episodes(gain: Valuation) -> int:
    """The margin shrinks with the root of the episodes, until it is well within the gain."""
    episodes = float(gain.units.episode_copies.sum())
    low, high = gain.sampling_interval()
    margin = (gain.value - low if gain.value > 0 else high - gain.value) + gain.allowance
    needed = margin * (1 + NormalDist().inv_cdf(POWER) / Z)
    times = min((needed / gain.value) ** 2 if gain.value else np.inf, MOST_TIMES_THE_DATA + 1)
    # Where the luck of the rows is not what is in doubt, as many again is a first guess.
    more = episodes * max(times - 1, 1)
    unit = 10 ** max(floor(log10(more)) - 1, 0)
    return int(ceil(more / unit) * unit)
