"""Find which of a log's columns plays which role."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count, takewhile

import pandas as pd

from offshift.errors import InputError
from offshift.readers.labels import quoted
from offshift.readers.table_files import WantedColumns, plain_name
from offshift.readers.user_tables import TableSource, UserTable, read_columns
from offshift.settings.logs import LogFormat

USUAL_NAMES: dict[str, list[str]] = {
    "state": ["state", "s", "obs", "observation", "observations", "states", "state_id"],
    "action": ["action", "a", "act", "actions", "action_id"],
    "reward": ["reward", "r", "rew", "rewards"],
    "cost": ["cost", "costs"],
    "next_state": [
        *["next_state", "sp", "s'", "s2", "ns", "s_next", "next_s", "s_prime", "state_next"],
        *["next_obs", "obs_next", "next_observation", "next_observations", "next_states"],
        *["new_state", "next_state_id", "new_obs"],
    ],
    "episode": [
        *["episode", "ep", "episode_id", "episodes", "eps_id"],
        *["trajectory", "trajectory_id", "traj"],
    ],
    "step": ["step", "t", "time_step", "step_id"],
    "terminated": ["terminated", "terminal", "terminals", "terminations", "is_terminal"],
    "truncated": ["truncated", "timeout", "timeouts", "truncations", "is_truncated"],
    "done": ["done", "dones", "is_done"],
    "behavior_prob": ["behavior_prob", "behaviour_prob", "propensity", "pscore", "action_prob"],
    "legal_actions": ["legal_actions", "available_actions", "valid_actions", "action_mask"],
    "count": ["count"],
    "weight": ["weight", "sample_weight"],
    "start_state": ["start_state"],
}
FLAGS = ("terminated", "truncated", "done")
_MAY_BE_SEVERAL = ("state", "action", "next_state", "episode", "start_state")
# These names mean something else in many logs, so they count only where a log has one step.
_ONE_STEP_ONLY = ("count", "weight", "probability")
_NUMBERED = r"(next|start)?(state|obs|observation)\d+"


@dataclass(frozen=True)
class Roles:
    """A log's table, and each role's columns: several may make one label.

    Attributes:
        twins: For the state's columns that have one, the column of their next values.
        unasked: Columns that may have a role if the log has one step and no episode column.
    """

    table: UserTable
    parts: dict[str, list[str]]
    twins: dict[str, str]
    unasked: dict[str, list[str]]
    wanted: WantedColumns

    def missing(self, role: str) -> InputError:
        if role not in self.wanted.spellings:
            return InputError(f"No column is left to be the {role}. Name it with --column.")
        problem = self.wanted.explain_missing(role, self.table.cells.whole_header)
        return InputError(f"{self.table.name}: {problem}")


def find_roles(source: TableSource, form: LogFormat, frame_name: str) -> Roles:
    declared = {str(role): names for role, names in form.columns.items()}
    for role, names in declared.items():
        if len(names) > 1 and role not in _MAY_BE_SEVERAL:
            raise InputError(f"{role} must be one column, not {len(names)}.")
    if form.features:
        declared["state"] = list(dict.fromkeys([*declared.get("state", []), *form.features]))
    own_names = declared.get("state", [])
    usual = USUAL_NAMES | {"propensity": ["propensity_score"], "probability": ["probability"]}
    wanted, parts = _wanted(usual, declared)
    if form.features and "next_state" not in declared:
        del parts["next_state"]
    nexts = {f"next {name}": [f"next_{name}", f"{name}_next"] for name in own_names}
    table = read_columns(source, wanted.with_optional(nexts), frame_name)
    parts = {role: names for role, names in parts.items() if names and names[0] in table}
    twins = {f"state {name}": f"next {name}" for name in own_names if f"next {name}" in table}
    if "state" not in parts and "state" not in declared:
        parts |= _numbered_columns(table)
    if twins and len(twins) == len(own_names) and "next_state" not in declared:
        parts["next_state"] = list(twins.values())
    if "behavior_prob" not in declared and "propensity" in parts:
        parts.setdefault("behavior_prob", parts["propensity"])
    parts.pop("propensity", None)
    if "cost" in declared and "reward" in declared:
        raise InputError("Name a reward or a cost, not both.")
    parts.pop("reward" if "cost" in declared else "cost" if "reward" in parts else "", None)
    unasked = {r: parts.pop(r) for r in _ONE_STEP_ONLY if r in parts and r not in declared}
    if "probability" in unasked and "behavior_prob" not in parts | declared:
        unasked["behavior_prob"] = unasked["probability"]
    unasked.pop("probability", None)
    roles = Roles(table, parts, twins, unasked, wanted)
    if "action" not in parts:
        raise roles.missing("action")
    if "reward" not in parts and "cost" not in parts:
        raise roles.missing("reward")
    if "state" in parts and "start_state" in parts and "start_state" not in declared:
        same_form = len(parts["start_state"]) == len(parts["state"]) and not form.features
        if not same_form or "episode" in parts or form.start_states:
            del parts["start_state"]
    for role in ("next_state", "start_state"):
        if role in parts and len(parts[role]) != len(parts.get("state", [])):
            if "state" not in parts:
                raise roles.missing("state")
            raise InputError(f"{table.name}: name the {role}'s columns as you did the state's.")
    return roles


def columns_notes(table: UserTable, parts: Mapping[str, Sequence[str]]) -> list[str]:
    """Say which columns went by other names, and which were not used."""
    headers = table.cells.headers
    renamed = [
        f"{quoted(pd.Index([headers[part] for part in names]), 8)} as {role}"
        for role, names in parts.items()
        if [plain_name(headers[part]) for part in names] != [plain_name(role)]
    ]
    notes = [f"Columns were read as follows: {'; '.join(renamed)}."] if renamed else []
    used = {"", *(headers[part] for names in parts.values() for part in names)}
    if unused := [name for name in table.cells.whole_header if name not in used]:
        notes.append(f"Columns not used: {quoted(pd.Index(unused), 8)}. --column gives one a role.")
    return notes


def _wanted(
    usual: Mapping[str, Sequence[str]], declared: Mapping[str, Sequence[str]]
) -> tuple[WantedColumns, dict[str, list[str]]]:
    # The step may well be one of the features, and still count the steps.
    taken = {plain_name(name) for names in declared.values() for name in names} - {"step"}
    taken |= {plain_name(n) for role, names in declared.items() if role != "state" for n in names}
    spellings: dict[str, list[str]] = {}
    parts: dict[str, list[str]] = {}
    for role, names in usual.items():
        parts[role] = []
        if role in declared:
            parts[role] = [f"{role} {name}" for name in declared[role]]
            spellings |= {f"{role} {name}": [name] for name in declared[role]}
        elif free := [name for name in names if plain_name(name) not in taken]:
            parts[role], spellings[role] = [role], free
    needed = [
        part for role in parts if role in declared or role == "action" for part in parts[role]
    ]
    advice = "Name other columns with --column ROLE=NAME."
    return WantedColumns(spellings, needed, advice, _NUMBERED), parts


def _numbered_columns(table: UserTable) -> dict[str, list[str]]:
    """Take `state_0`, `state_1` and so on as one state, and likewise its next and start."""
    for stem in ("state", "obs", "observation"):
        first = 0 if f"{stem}0" in table else 1
        names = list(takewhile(table.__contains__, (f"{stem}{n}" for n in count(first))))
        if names:
            roles = {"state": "", "next_state": "next", "start_state": "start"}
            return {
                role: [prefix + name for name in names]
                for role, prefix in roles.items()
                if all(prefix + name in table for name in names)
            }
    return {}
