"""Tell the episodes that really ended from those whose recording stopped."""

import numpy as np

from offshift.errors import InputError
from offshift.mdp.model import Flags
from offshift.readers.episodes import Episodes
from offshift.readers.log_columns import Codes, LogColumns
from offshift.settings.logs import Ends

_CHOICE = (
    "Say which with --ends: 'terminated' if nothing more could be earned, 'truncated' if "
    "recording stopped, or 'time-limit' if only the longest episodes were cut off."
)


def find_terminations(
    log: LogColumns, episodes: Episodes, next_state: Codes, at_terminal: Flags, ends: Ends | None
) -> tuple[Flags, list[str]]:
    """Mark the rows after which nothing can be earned, in playing order, and say how.

    Args:
        log: The columns, in file order.
        episodes: Their playing order.
        next_state: Where each row leads, or -1 if that is unknown, in playing order.
        at_terminal: Rows that end by a declared terminal state or length, in playing order.
        ends: What the user says of ends that the log does not explain.
    """
    acts = log.action[episodes.order] >= 0
    flags = {name: column[episodes.order] & acts for name, column in log.flags.items()}
    if "terminated" in flags:
        return flags["terminated"] | at_terminal, []
    if "done" in flags and "truncated" in flags:
        note = "Rows that are done and not truncated were taken as terminated."
        return flags["done"] & ~flags["truncated"] | at_terminal, [note]

    unexplained = flags.get("done", episodes.last) & ~at_terminal
    if "truncated" in flags:
        unexplained &= ~flags["truncated"]
    if not unexplained.any():
        return at_terminal, []
    step = episodes.step if log.step is None or not episodes.doubt else log.step[episodes.order]
    longest = unexplained & (step == step[acts].max())
    if ends and episodes.doubt and "done" not in flags:
        raise InputError(f"{log.table.name}: --ends cannot be applied, as {episodes.doubt}.")
    if ends:
        chosen = {"terminated": unexplained, "time-limit": unexplained & ~longest}
        terminated, basis = chosen.get(ends, np.zeros_like(unexplained)), "As declared"
    elif "done" not in flags or (at_terminal.any() and log.next_state is not None):
        if at_terminal.any():
            return at_terminal, [
                "Other episodes were taken as cut off while play could have gone on."
            ]
        return at_terminal, [
            "Nothing marks an episode as terminated, so each is taken as cut off while play "
            "could have gone on. If some really ended, pass --ends, --episode-length or "
            "--terminal-states."
        ]
    else:
        terminated = _resolve_done(log, episodes, next_state, unexplained, longest)
        basis = "The log has only a `done` flag. Judging by where and when they stop"
    cut_off = (unexplained & ~terminated).sum()
    return terminated | at_terminal, [
        f"{basis}, {terminated.sum():,} episodes were taken as terminated and {cut_off:,} as "
        "cut off while play could have gone on."
    ]


def _resolve_done(
    log: LogColumns, episodes: Episodes, lands: Codes, done: Flags, longest: Flags
) -> Flags:
    """A time limit stops episodes at one step, in states from which others go on."""
    ordinary = done
    # Measurements never repeat, so every one of them would look like a state of its own.
    if not log.measured:
        ordinary = done & (np.isin(lands, log.state[log.action >= 0]) | (lands < 0))
        if not ordinary.any():
            return done
        early = done & ~longest
        if early.any() and not (early & ordinary).any() and not episodes.doubt:
            return done & np.isin(lands, lands[early])
    if longest.sum() <= 1 and done.sum() >= 10 and not episodes.doubt:
        # Many ends, and no step at which they gather.
        return done
    doubtful = ordinary & longest if (ordinary & longest).any() else ordinary
    row = log.table.cells.rows[episodes.order[doubtful.argmax()]]
    raise InputError(
        f"{log.table.name}, row {row}, column {log.table.cells.headers[log.parts['done'][0]]!r}: "
        f"this may be a real ending or a time limit (timeout), and the values differ. {_CHOICE}"
    )
