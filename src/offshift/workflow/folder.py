"""Keep a working folder to one run at a time."""

from pathlib import Path

from filelock import FileLock, Timeout

from offshift.errors import InputError

_held: list[FileLock] = []


def claim_folder() -> None:
    """Hold the folder until this process ends. Unlike Snakemake's lock, a kill releases it."""
    lock = FileLock(Path(".snakemake", "offshift.lock"))
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise InputError(f"Another run is using {Path.cwd()}. Wait for it, or stop it.") from None
    _held.append(lock)
