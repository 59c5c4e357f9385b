"""The results folder: where it is, and which run may write to it."""

import json
import os
import shutil
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from errno import ENOLCK, ENOSYS, ENOTSUP
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock, SoftFileLock, Timeout

from offshift.errors import InputError
from offshift.workflow.fingerprint import digest
from offshift.workflow.records import STATE, Plan

# How often a job on a cluster looks for its run.
_LOOK_SECONDS = 1


def results_folder(base: str, presets: Sequence[str | Path], overrides: Mapping[str, Any]) -> str:
    """A preset writes under its own name, unless it or the command line names a folder."""
    names = [
        Path(file).stem for file in presets if Path(file).resolve() != Path("config.yaml").resolve()
    ]
    folder = Path(base) if "results" in overrides or not names else Path(base, names[-1])
    return folder.as_posix()


class RunFolder:
    """The plans of one run's jobs. Removing it stops those jobs, wherever they are."""

    def __init__(self, results: str, run: str) -> None:
        self._results = results
        self.path = Path(results, STATE, f"run-{run}")

    def claim(self) -> None:
        """Keep other runs out of the results, and stop the jobs that a killed one left behind."""
        self._created = [folder for folder in self.path.parents if not folder.exists()]
        try:
            self._lock = _lock(self._results)
            abandoned = list(self.path.parent.glob("run-*"))
            for folder in abandoned:
                shutil.rmtree(folder, ignore_errors=True)
            self.path.mkdir()
        except OSError as error:
            raise InputError(f"{self._results}: cannot be written: {error.strerror}") from None
        self._claimed_at = self.path.stat().st_ctime
        if abandoned:
            time.sleep(2 * _LOOK_SECONDS)

    def release(self) -> None:
        shutil.rmtree(self.path, ignore_errors=True)
        # A run that was refused before any job leaves no empty folders.
        if self._created and not self.path.with_name("records").exists():
            self.path.with_name("lock").unlink(missing_ok=True)
        self._lock.release()
        with suppress(OSError):
            for folder in self._created:
                folder.rmdir()

    def plan_file(self, first_output: str) -> Path:
        return self.path / f"{digest([first_output])}.json"

    def add(self, plan: Plan) -> None:
        stored = {"plan": asdict(plan), "planned_at": self._claimed_at}
        try:
            self.plan_file(plan.writes[0]).write_text(json.dumps(stored))
        except OSError as error:
            raise InputError(f"{self._results}: cannot be written: {error.strerror}") from None

    def failures(self) -> list[dict[str, str]]:
        """The `cause` and `log` of each job that began and did not finish, earliest first."""
        files = sorted(self.path.glob("*.failed"), key=os.path.getmtime)
        return [json.loads(text) for file in files if (text := file.read_text())]

    def follow(self) -> None:
        """In a job on a cluster: end as soon as the run does, without touching any output."""
        if not self.path.exists():
            raise InputError("The run that submitted this job has ended.")
        threading.Thread(target=self._exit_when_gone, daemon=True).start()

    def _exit_when_gone(self) -> None:
        while self.path.exists():
            time.sleep(_LOOK_SECONDS)
        os._exit(1)


def _lock(results: str) -> BaseFileLock:
    """Unlike Snakemake's lock, a kill releases this one."""
    lock: BaseFileLock = FileLock(Path(results, STATE, "lock"), fallback_to_soft=False)
    advice = "Wait for it, or stop it."
    try:
        try:
            lock.acquire(blocking=False)
        except OSError as error:
            if error.errno not in (ENOLCK, ENOSYS, ENOTSUP):
                raise
            # Without flock, a file names the holder. Only its own host can tell that it has died.
            lock = SoftFileLock(Path(results, STATE, "holder"))
            advice += f" If it was killed on another machine, delete {lock.lock_file}."
            lock.acquire(timeout=1)
    except Timeout:
        raise InputError(f"Another run is using {Path(results).absolute()}. {advice}") from None
    return lock
