"""What a job really reads and writes, as Python's audit hook tells it.

An import statement does not show the class behind a Gymnasium entry point, or a map that this
class reads. And a file at an output's path may be the work of a killed run's job.
"""

import math
import os
import sys
from importlib.util import source_from_cache
from pathlib import Path
from typing import Any

from offshift.workflow.fingerprint import file_digest
from offshift.workflow.places import PACKAGE, is_installed
from offshift.workflow.records import Plan, current_digest


class Trace:
    """Notes every file that Python opens from now on, and each output as it is put in place."""

    def __init__(self, plan: Plan, plan_file: Path) -> None:
        self.wrote: dict[str, str] = {}
        self._plan, self._plan_file = plan, plan_file
        self._outputs = {Path(path).absolute(): path for path in plan.writes}
        self._read: set[str] = set()
        self._written: set[str] = set()
        sys.addaudithook(self._note)

    def unplanned(self, *, planned_at: float, started_at: float) -> dict[str, str | None]:
        """Digests by path. A file that changed under the job gets None, which matches nothing."""
        code = set(map(Path, self._plan.code_files))
        foreseen = {*code, *self._outputs, *(Path(path).absolute() for path in self._plan.reads)}
        files = {file for file in self._own_files() if foreseen.isdisjoint([file, *file.parents])}
        # Code that was edited after the run began may not be the code that the plan names.
        files |= {file for file in code if _changed_at(file) >= planned_at}
        return {
            _from_here(file): current_digest(file) if _changed_at(file) <= started_at else None
            for file in sorted(files)
        }

    def _note(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and not isinstance(arguments[0], int):
            reading = arguments[2] & os.O_ACCMODE == os.O_RDONLY
            (self._read if reading else self._written).add(os.fsdecode(arguments[0]))
        elif event == "os.rename":
            source, target = (Path(os.fsdecode(path)).absolute() for path in arguments[:2])
            if target in self._outputs:
                self.wrote[self._outputs[target]] = file_digest(source)
                self.require_plan()

    def require_plan(self) -> None:
        if not self._plan_file.exists():
            sys.exit("The run that started this job has ended.")

    def _own_files(self) -> set[Path]:
        """Modules other than libraries', and data beside them or in the working folder."""
        # Most are libraries' modules, and testing the text first saves making thousands of paths.
        opened = {
            Path(_source_of(name)).absolute()
            for name in self._read - self._written
            if "/site-packages/" not in name or name.startswith(f"{PACKAGE}/")
        }
        opened = {
            file
            for file in opened
            if (file.is_relative_to(PACKAGE) or not is_installed(file)) and file.is_file()
        }
        modules = {file for file in opened if file.suffix == ".py"}
        folders = {Path.cwd(), *(module.parent for module in modules)}
        return modules | {file for file in opened if any(_shows(file, top) for top in folders)}


def _changed_at(path: Path) -> float:
    """When a file, or anything in a folder, last changed."""
    try:
        return max(part.stat().st_ctime for part in [path, *path.rglob("*")])
    except FileNotFoundError:
        return math.inf


def _source_of(name: str) -> str:
    try:
        return source_from_cache(name) if name.endswith(".pyc") else name
    except ValueError:
        return name


def _shows(file: Path, folder: Path) -> bool:
    """Hidden folders and `__pycache__` hold caches, which come and go."""
    return file.is_relative_to(folder) and not any(
        part.startswith((".", "__pycache__")) and part != ".."
        for part in file.relative_to(folder).parts
    )


def _from_here(file: Path) -> str:
    return str(file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file)
