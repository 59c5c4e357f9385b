"""The policies that a user brings: tables, saved policies and functions."""

import os
import pkgutil
import sys
from collections.abc import Callable, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from offshift.assessment.advice import Advice, is_advice, load_advice
from offshift.errors import InputError
from offshift.mdp.build import SUM_TOLERANCE
from offshift.mdp.model import Floats, Indices
from offshift.readers.labels import spell_labels, typed
from offshift.readers.policy_files import (
    UserPolicy,
    label_places,
    read_policy,
    strange_actions_note,
)
from offshift.readers.user_log import UserLog
from offshift.settings.logs import LogFormat, is_function_name

OURS = ("behavior", "improved", "rule")


def named_policies(policy: Any) -> dict[str, Any]:
    """One policy is `target`. Several go by their keys, or by their files' or functions' names."""
    if isinstance(policy, Mapping):
        named = [(str(name), each) for name, each in policy.items()]
    elif isinstance(policy, list | tuple) and len(policy) != 1:
        named = [(_own_name(each, number), each) for number, each in enumerate(policy, start=1)]
        names = [name for name, _ in named]
        # Files called policy.csv in two folders are told apart by the folders.
        named = [
            (f"{Path(each).resolve().parent.name}/{name}", each)
            if isinstance(each, str | os.PathLike) and (names.count(name) > 1 or name in OURS)
            else (name, each)
            for name, each in named
        ]
    else:
        only = policy[0] if isinstance(policy, list | tuple) else policy
        named = [] if only is None else [("target", only)]
    names = [*OURS, *(name for name, _ in named)]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise InputError(f"The name {twice!r} is taken by another policy. Give each its own.")
    return dict(named)


def read_target(source: Any, log: UserLog, form: LogFormat) -> UserPolicy:
    name = str(source) if isinstance(source, str | os.PathLike) else _own_name(source, 1)
    if is_function_name(source):
        source = _imported(source)
    elif isinstance(source, str | os.PathLike) and Path(source).suffix.lower() == ".npz":
        from offshift.learners.policy_file import load_policy

        source = load_advice(source) if is_advice(source) else load_policy(source)
    if isinstance(source, Advice):
        if source.names.learned_from and source.names.learned_from == log.fingerprint:
            raise InputError(
                f"{name} was learned from this log, which would flatter it. Its fair value is in "
                "the assessment that made it. Judge it on another log."
            )
        policy = _from_function(name, source.probabilities, log, source.steps)
        changes = _at_rows(source.changed, log, source.steps)
        return replace(policy, unchanged=lambda *where: ~changes(*where).to_numpy())
    if hasattr(source, "on_frame"):
        return _from_function(name, lambda frame: _of_stored(source, frame, name), log, 1)
    if isinstance(source, str | os.PathLike | pd.DataFrame):
        return read_policy(source, log, form)
    if not callable(source):
        raise InputError(f"A policy is a table, a saved policy or a function, not {type(source)}.")
    return _from_function(name, source, log, _steps_needed(source, log))


def _own_name(source: Any, number: int) -> str:
    if is_function_name(source):
        return str(source).rpartition(":")[2]
    if isinstance(source, str | os.PathLike):
        return Path(Path(source).name.removesuffix(".gz")).stem
    name = getattr(source, "__name__", "<") if callable(source) else "<"
    return f"policy {number}" if name.startswith("<") else name


def _imported(name: str) -> Any:
    # Unlike `python`, an installed command does not look for modules in the working folder.
    sys.path.append(str(Path.cwd()))
    try:
        return pkgutil.resolve_name(name)
    except Exception as error:
        raise InputError(f"{name} is no file, and cannot be imported: {error!r}") from error
    finally:
        sys.path.pop()


def _of_stored(policy: Any, frame: pd.DataFrame, name: str) -> Floats:
    """A stored policy knows no column names: it takes one number, or an observation in order."""
    try:
        if frame.shape[1] == 1 and np.ndim(frame.iloc[0, 0]) == 0 and policy.observer.n_states:
            return np.asarray(policy.on_frame({"state": frame.iloc[:, 0]}))
        return np.asarray(policy(np.column_stack([np.stack(frame[name]) for name in frame])))
    except InputError as error:
        raise InputError(f"{name} does not fit the log's states. {error}") from None


def _steps_needed(function: Callable[[pd.DataFrame], Any], log: UserLog) -> int:
    """A function gets the step only if it asks, since a fitted model refuses extra columns."""
    try:
        function(log.state_frame().iloc[log.rows.state[:1]].reset_index(drop=True))
    except (KeyError, AttributeError) as error:
        if "step" in str(error) and log.first_step is not None:
            return int(log.rows.step.max()) + 2
    except Exception:
        # It will fail again when it is asked in earnest, with a message.
        return 1
    return 1


def _at_rows(function: Callable[[pd.DataFrame], Any], log: UserLog, steps: int) -> Any:
    every_state = log.state_frame()

    def call(states: Indices, at_steps: Indices) -> Any:
        frame = every_state.iloc[states].reset_index(drop=True)
        return function(frame.assign(step=at_steps + (log.first_step or 0)) if steps > 1 else frame)

    return call


def _from_function(
    name: str, function: Callable[[pd.DataFrame], Any], log: UserLog, steps: int
) -> UserPolicy:
    call = _at_rows(function, log, steps)
    notes: list[str] = []

    def at(states: Indices, at_steps: Indices) -> Floats:
        with _blaming(name):
            answer = call(states, at_steps)
        labels, shares = _as_shares(answer, len(states), log, name)
        places = label_places(labels, log.actions)
        notes[:] = strange_actions_note(labels[(places < 0) & (shares > 0).any(axis=0)], log)
        return np.asarray(shares @ (places[:, None] == np.arange(len(log.actions))))

    return UserPolicy(name, at, steps, assumptions=notes)


@contextmanager
def _blaming(name: str) -> Any:
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"The policy {name} failed on the log's states: {error!r}") from error


def _as_shares(answer: Any, rows: int, log: UserLog, name: str) -> tuple[pd.Index, Floats]:
    """Give the actions that a function's answer names, and each row's probabilities for them."""
    values = np.asarray(answer.detach().cpu() if hasattr(answer, "detach") else answer)
    is_table = isinstance(answer, pd.DataFrame) and list(answer.columns) != ["action"]
    if values.shape in ((rows,), (rows, 1)) and not is_table:
        if values.dtype == bool and "True" not in log.actions:
            values = values.astype(np.int64)
        codes, labels = pd.factorize(values.ravel())
        if len(labels) > max(10 * len(log.actions), 100) or (codes < 0).any():
            raise InputError(
                f"The policy {name} must return one of the log's actions for each row."
            )
        return pd.Index(spell_labels(labels)), np.eye(len(labels))[codes]
    if values.ndim != 2 or len(values) != rows or values.dtype.kind not in "biuf":
        raise InputError(
            f"The policy {name} returned shape {values.shape} for {rows} rows. It must return an "
            "action for each, or a row of probabilities."
        )
    labels, numbers = log.actions, typed(log.actions)
    if is_table:
        labels = pd.Index(spell_labels(answer.columns))
    elif numbers.dtype.kind == "i" and numbers.min() >= 0 and numbers.max() < values.shape[1]:
        labels = pd.Index(np.arange(values.shape[1])).astype("str")
    totals = values.sum(axis=1, keepdims=True, dtype=np.float64)
    if (
        len(labels) != values.shape[1]
        or (values < 0).any()
        or (abs(totals - 1) > SUM_TOLERANCE).any()
    ):
        raise InputError(
            f"The policy {name} must give probabilities that sum to 1, one for each of the "
            f"{len(labels)} actions in sorted order, or in a DataFrame with the actions as columns."
        )
    return labels, np.asarray(values / totals)
