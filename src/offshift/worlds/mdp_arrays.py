"""Read a model from the dense arrays of an npz file, such as ICU-Sepsis."""

from collections.abc import Sequence
from pathlib import Path
from zipfile import BadZipFile
from zlib import error as ZlibError

import numpy as np

from offshift.errors import InputError
from offshift.mdp.build import SUM_TOLERANCE, build_mdp
from offshift.mdp.model import Floats, TabularMDP
from offshift.worlds.declared import Label, declared_start, declared_states

# Each array's own name, then the one that ICU-Sepsis uses.
_NAMES = {
    "transitions": ("transitions", "tx_mat"),
    "rewards": ("rewards", "r_mat"),
    "start": ("start", "d_0"),
    "policy": ("policy", "expert_policy"),
}


def npz_mdp(
    path: str | Path, *, start_states: Sequence[Label] = (), terminal_states: Sequence[Label] = ()
) -> TabularMDP:
    """Read `transitions` (S, A, S), `rewards` (S, A, S) or (S, A), and `start` (S,).

    Args:
        path: The file.
        start_states: If given, play starts uniformly among them, whatever the file says.
        terminal_states: Entering one ends the episode.
    """
    transitions, rewards = _array(path, "transitions"), _array(path, "rewards")
    if transitions.ndim != 3 or transitions.shape[0] != transitions.shape[2]:
        raise InputError(
            f"{path}: transitions must be (states, actions, states), not {transitions.shape}."
        )
    n_states, n_actions, _ = transitions.shape
    if rewards.shape not in (transitions.shape, (n_states, n_actions)):
        raise InputError(
            f"{path}: rewards must be {transitions.shape} or {(n_states, n_actions)}, "
            f"not {rewards.shape}."
        )
    labels = range(n_states)
    outcomes = state, action, next_state = np.nonzero(transitions)
    return build_mdp(
        str(path),
        (n_states, n_actions),
        start=declared_start(path, labels, start_states) if start_states else _array(path, "start"),
        state=state,
        action=action,
        probability=transitions[outcomes],
        reward=rewards[outcomes[: rewards.ndim]],
        next_state=next_state,
        terminated=np.zeros(len(state), dtype=bool),
        terminal=declared_states(path, labels, terminal_states, "terminal_states"),
    )


def npz_policy(path: str | Path, mdp: TabularMDP) -> Floats:
    """Read `policy` (S, A). A row may be all 0 in a state where nobody acts."""
    policy = _array(path, "policy")
    if policy.shape != mdp.shape:
        raise InputError(f"{path}: policy must be {mdp.shape}, not {policy.shape}.")
    acts = mdp.start > 0
    acts[mdp.next_state[~mdp.terminated]] = True
    policy[~acts & ~policy.any(axis=1)] = 1 / mdp.n_actions
    totals = policy.sum(axis=1)
    valid = (policy >= 0).all(axis=1) & (np.abs(totals - 1) <= SUM_TOLERANCE)
    if not valid.all():
        raise InputError(
            f"{path}: policy, state {valid.argmin()}: the probabilities must sum to 1. "
            "If episodes end there, list it in terminal_states."
        )
    return np.asarray(policy / totals[:, None])


def _array(path: str | Path, role: str) -> Floats:
    try:
        with Path(path).open("rb") as file, np.lib.npyio.NpzFile(file) as stored:
            found = [np.array(stored[name], dtype=float) for name in _NAMES[role] if name in stored]
    except (OSError, ValueError, TypeError, EOFError, BadZipFile, ZlibError) as error:
        raise InputError(f"{path}: not a readable npz file of numbers ({error}).") from error
    if not found:
        fix = " Add it, or give start_states." if role == "start" else ""
        raise InputError(f"{path}: no array is named {' or '.join(_NAMES[role])}.{fix}")
    return found[0]
