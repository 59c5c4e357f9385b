"""The working folder: where results go, and who may write them."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from offshift.errors import InputError

_STATE = Path(".snakemake")
_held: list[FileLock] = []


def results_folder(base: str, presets: Sequence[str | Path], overrides: Mapping[str, Any]) -> str:
    """A preset writes under its own name, unless it or the command line names a folder."""
    names = [
        Path(file).stem for file in presets if Path(file).resolve() != Path("config.yaml").resolve()
    ]
    folder = Path(base) if "results" in overrides or not names else Path(base, names[-1])
    return folder.as_posix()


def claim_folder() -> None:
    """Hold the folder until this process ends. Unlike Snakemake's lock, a kill releases it."""
    lock = FileLock(_STATE / "offshift.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise InputError(f"Another run is using {Path.cwd()}. Wait for it, or stop it.") from None
    _held.append(lock)


def history_marker() -> str:
    """An input for the rules that have no other. It is as old as Snakemake's records.

    Without its records, Snakemake would trust results whatever settings made them. The marker is
    then newer than those results, so they are rebuilt.
    """
    marker = _STATE / "offshift.history"
    if not marker.exists():
        _STATE.mkdir(exist_ok=True)
        marker.touch()
    return marker.as_posix()
