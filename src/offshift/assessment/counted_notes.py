"""What an analysis of counted states has to say about steps and a deterministic world."""

import numpy as np

from offshift.datasets.phases import Phases
from offshift.datasets.step_model import Outcomes
from offshift.errors import InputError
from offshift.readers.user_log import UserLog


def phase_notes(phases: Phases, log: UserLog) -> list[str]:
    parts = {"rewards": phases.reward, "endings": phases.ending, "moves": phases.move}
    changing = [name for name, cuts in parts.items() if cuts]
    pooled = [name for name in ("rewards", "moves") if name not in changing]
    notes = []
    if phases.horizon and phases.horizon > 1:
        notes.append(
            f"Episodes end after {phases.horizon:,} steps, and values count the steps left."
        )
    if changing:
        cuts = sorted({cut + (log.first_step or 0) for cuts in parts.values() for cut in cuts})
        where = ", ".join(map(str, cuts[:6])) + (" and later" if len(cuts) > 6 else "")
        notes.append(
            f"{' and '.join(changing).capitalize()} depend on the step, and are modelled so: "
            f"they change at step {where}."
        )
    if notes and pooled:
        notes.append(
            f"{' and '.join(pooled).capitalize()} show no change, and are pooled over steps."
        )
    return [" ".join(notes)] if notes else []


def refuse_random_outcomes(log: UserLog, outcomes: Outcomes) -> None:
    rows = log.rows
    pair = rows.state.astype(np.intp) * len(log.actions) + rows.action
    open_ended = rows.step != (outcomes.phases.horizon or 0) - 1
    for what, outcome, among in (
        ("reward", rows.reward, slice(None)),
        ("next state or ending", np.where(rows.terminated, -1, rows.next_state), open_ended),
    ):
        any_one = np.zeros(log.counts.size)
        any_one[pair[among]] = outcome[among]
        if (differs := ~np.isclose(any_one[pair[among]], outcome[among], 1e-6, 0)).any():
            state, action = divmod(pair[among][differs.argmax()], len(log.actions))
            raise InputError(
                f"{log.name}: the world is not deterministic. Action {log.actions[action][:60]!r} "
                f"in state {log.states[state][:60]!r} has more than one {what}. "
                "Leave out --deterministic."
            )
