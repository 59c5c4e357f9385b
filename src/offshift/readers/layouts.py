"""Bring the layouts that programs export to one: each row an action with what it earned."""

from dataclasses import replace

import numpy as np
from scipy.special import chdtrc

from offshift.errors import InputError
from offshift.mdp.model import Flags, Indices
from offshift.readers.episodes import before, playing_order
from offshift.readers.log_columns import LogColumns
from offshift.settings.logs import LogFormat

CARRY_OVER_LEVEL = 1e-4


def one_step_reason(
    log: LogColumns, form: LogFormat, gamma: float | None, has_propensities: bool
) -> str | None:
    """Say why each row is taken as a whole episode, if the log does not mark it so itself."""
    if log.next_state is not None or form.episode_length or form.ends or form.terminal_states:
        return None
    if set(log.flags) == {"done"} and log.flags["done"].all():
        return "every row is done"
    if log.flags or form.start_states:
        return None
    if log.episode is not None:
        return "each episode has one row" if log.episode.max() + 1 == len(log.episode) else None
    if log.step is not None and len(np.unique(log.step)) < len(log.step) and np.ptp(log.step):
        return None
    if "state" not in log.parts:
        return "the log has no state column"
    if gamma == 0:
        return "nothing marks episodes, and gamma is 0"
    if (gamma is None or has_propensities) and (log.measured or not _actions_carry_over(log)):
        sign = "the log has propensities" if has_propensities else "gamma was not given"
        return f"nothing marks episodes, and {sign}"
    return None


def settle_final_rows(log: LogColumns, form: LogFormat) -> tuple[LogColumns, list[str]]:
    """Handle rows that hold only an episode's last state, and rewards logged on arrival.

    Afterwards such a row has no action, and it and the row before it have the same flags.
    """
    idle, empty, notes = log.action < 0, np.isnan(log.reward), []
    if idle.any() or empty.any() or form.rewards == "on-arrival":
        order = playing_order(log)
        idle, reward = idle[order], log.reward[order]
        closes = _closing_rows(log, order, idle)
        if _paid_on_arrival(log, form, reward, idle, closes):
            idle, reward = closes, np.where(closes, np.nan, np.roll(reward, -1))
            notes.append("Rewards are logged on arrival: each was given to the row before it.")
        stands_alone = closes & ~before(closes) & (np.isnan(reward) | (reward == 0))
        stands_alone[0] = False
        if log.episode is None and log.step is None:
            flagged = np.any([idle & False, *(flag[order] for flag in log.flags.values())], axis=0)
            stands_alone &= np.isnan(reward) | flagged | before(flagged)
        back = np.argsort(order)
        problem = "names no action. Correct or remove the row."
        log.table.refuse((idle & ~stands_alone)[back], log.column("action"), problem)
        flags = {}
        for name, flag in log.flags.items():
            flag = flag[order] | np.append((flag[order] & idle)[1:], False)
            flags[name] = (flag | before(flag) & idle)[back]
        action = np.where(idle[back], -1, log.action).astype(np.int32)
        log = replace(log, action=action, reward=reward[back], flags=flags)
        unpaid = np.isnan(log.reward) & (action >= 0)
        log.table.refuse(
            unpaid, log.column("reward"), "is not a number. Correct it or remove the row."
        )
    return log, notes


def _closing_rows(log: LogColumns, order: Indices, idle: Flags) -> Flags:
    if log.episode is not None:
        return np.append(np.diff(log.episode[order]) != 0, True)
    closes = idle.copy()
    if log.step is not None:
        closes |= np.append(np.diff(log.step[order]) < 0, False)
    for flag in log.flags.values():
        closes |= flag[order] & ~np.append(idle[1:], False)
    closes[-1] = True
    return closes


def _paid_on_arrival(
    log: LogColumns, form: LogFormat, reward: np.ndarray, idle: Flags, closes: Flags
) -> bool:
    if form.rewards:
        return form.rewards == "on-arrival"
    first, final = reward[~before(~closes)], reward[closes]
    if log.next_state is not None or np.isnan(final).all() or closes.all():
        return False
    if np.isnan(first).all() and (len(first) > 1 or idle[-1]):
        return True
    if not idle[closes].all() or np.nan_to_num(first).any():
        return False
    if not np.nan_to_num(final).any() and np.nan_to_num(reward).any():
        raise InputError(
            f"{log.table.name}: each episode's first reward is 0, and so is that of its last row, "
            "which has no action. A reward may belong to its own row's action or to the one "
            "before. Say which with --rewards with-action or --rewards on-arrival."
        )
    return True


def _actions_carry_over(log: LogColumns) -> bool:
    """Whether the next row's state depends on this row's action, by a G-test within states."""
    state, action, following = log.state[:-1], log.action[:-1], log.state[1:]

    def cells(*labels: np.ndarray) -> tuple[float, int]:
        counts = np.unique(
            np.ravel_multi_index(labels, [x.max() + 1 for x in labels]), return_counts=True
        )[1]
        return float(counts @ np.log(counts)), len(counts)

    if len(state) < 2 or (action < 0).any():
        return len(state) >= 2
    parts = [
        cells(state, action, following),
        cells(state),
        cells(state, action),
        cells(state, following),
    ]
    statistic = 2 * (parts[0][0] + parts[1][0] - parts[2][0] - parts[3][0])
    actions, followers = (
        np.bincount(np.unique(state.astype(np.int64) << 32 | label) >> 32)
        for label in (action, following)
    )
    freedom = np.maximum(actions - 1, 0) @ np.maximum(followers - 1, 0)
    # Thin cells raise the statistic by up to a quarter.
    return bool(freedom and chdtrc(freedom, statistic / 1.25) < CARRY_OVER_LEVEL)
