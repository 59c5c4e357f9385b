"""Catch what would silently change a log's answer: misspelt labels, padding, dropped rows."""

import re
from difflib import SequenceMatcher

import numpy as np

from offshift.datasets.step_model import ratio
from offshift.mdp.model import Flags
from offshift.readers.episodes import Episodes, before
from offshift.readers.labels import NUMBER, likeness, quoted
from offshift.readers.log_columns import Codes, LogColumns

# Last rows differ from the rest if their mean is this many standard errors away.
DIFFERENT = 4.0
ALIKE = 0.75
MOST_COMPARED = 1000


def refuse_rows(log: LogColumns, episodes: Episodes, bad: Flags, role: str, problem: str) -> None:
    """Refuse rows that are marked in playing order."""
    if bad.any():
        in_file = np.zeros_like(bad)
        in_file[episodes.order] = bad
        log.table.refuse(in_file, log.column(role), problem)


def refuse_misspelt_next_states(log: LogColumns, episodes: Episodes) -> None:
    """A label that is never a state, where the following row shows what was meant."""
    assert log.next_state is not None
    next_state, following = log.next_state[episodes.order], np.roll(log.state[episodes.order], -1)
    is_state = np.bincount(log.state, minlength=len(log.states)) > 0
    strange = np.flatnonzero(episodes.broken & ~is_state[next_state])
    chained = episodes.continues.sum()
    # A missing row also breaks the chain, but as often at a well-known state.
    only_cause = chained > 4 * episodes.broken.sum() and len(strange) == episodes.broken.sum()
    certain = only_cause and log.episode is not None and is_state.mean() > 0.5
    for row in strange[:MOST_COMPARED]:
        written, meant = log.states[next_state[row]], log.states[following[row]]
        if certain or _alike(written, meant):
            problem = (
                f"is never a state, and the next row's state is {meant[:60]!r}. "
                "Spell them alike or, if they do differ, pass --exact-labels."
            )
            bad = episodes.broken & (next_state == next_state[row])
            refuse_rows(log, episodes, bad & (np.arange(len(bad)) >= row), "next_state", problem)


def refuse_padding(log: LogColumns, episodes: Episodes, acts: Flags, terminated: Flags) -> None:
    """Rows that carry on from a terminal state would pass for new starts."""
    order = episodes.order
    state = log.state[order]
    goes_on = before(terminated) & acts
    if log.episode is not None:
        goes_on &= np.append(False, np.diff(log.episode[order]) == 0)
    elif log.next_state is None or log.step is not None or terminated.all():
        return
    if log.next_state is not None:
        next_state = log.next_state[order]
        goes_on &= state == np.roll(next_state, 1)
        if log.episode is None:
            # With no episode column, only a state that never moves on is surely no start.
            goes_on &= ~np.isin(state, state[next_state != state])
    if goes_on.any():
        goes_on &= ~np.isin(state, state[episodes.first & ~goes_on])
    problem = "goes on after its episode has terminated. Remove such rows, or pass --start-states."
    refuse_rows(log, episodes, goes_on, "state", problem)


def last_rows_differ(
    state: Codes, action: Codes, reward: np.ndarray, rows: tuple[Flags, Flags], slack: float
) -> bool:
    """Whether rows that would be dropped earn otherwise than the kept rows of their pairs."""
    kept, lost = rows
    if not lost.any():
        return False
    pair = state.astype(np.intp) * (action.max() + 1) + action
    sizes = np.bincount(pair[kept], minlength=pair.max() + 1)
    mean = ratio(np.bincount(pair[kept], reward[kept], len(sizes)), sizes)
    known, slack = sizes[pair] > 1, slack + 1e-9 * np.abs(reward[kept]).max()
    within, overall = reward - mean[pair], reward - reward[kept].mean()
    if _stands_out(within[lost & known], within[kept & known], slack):
        return True
    # A new pair has only the whole log to compare with. If all pay nothing, nothing is lost.
    new = lost & ~known
    return bool(reward[new].any()) and _stands_out(overall[new], overall[kept], slack)


def stray_labels(log: LogColumns) -> list[str]:
    """Point out labels that look like slips. They are kept as they are."""
    notes = []
    for what, labels in (("states", log.states), ("actions", log.actions))[log.measured :]:
        words = labels[~labels.str.fullmatch(NUMBER)]
        alike = words[likeness(words).duplicated(keep=False)]
        if len(alike):
            notes.append(f"The {what} {quoted(alike, 4)} look alike, but were kept apart.")
        elif 0 < len(words) <= 2 < len(labels) - len(words):
            notes.append(f"The {what} are numbers, except {quoted(words)}, kept as a label.")
    return notes


def _stands_out(ours: np.ndarray, theirs: np.ndarray, slack: float) -> bool:
    """Compare the means, and then the sizes, since wins and losses can cancel."""
    if not len(ours):
        return False
    chance = 1 / len(ours) + 1 / len(theirs)
    allowed = slack + DIFFERENT * theirs.std() * chance**0.5 + 2 * np.abs(theirs).max() * chance
    # Residuals from a mean of few rows are smaller in the rows that made it.
    larger = np.abs(ours).mean() - 2 * np.abs(theirs).mean()
    return bool(max(abs(ours.mean() - theirs.mean()), larger) > allowed)


def _alike(first: str, second: str) -> bool:
    """Words with a letter or two wrong. Labels that differ in their digits are different."""
    if re.findall(r"\d+", first) != re.findall(r"\d+", second) or abs(len(first) - len(second)) > 1:
        return False
    return len(first) < 100 and SequenceMatcher(None, first, second).ratio() >= ALIKE
