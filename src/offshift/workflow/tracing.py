"""Which of the user's files a job opens that its plan could not foresee.

An import statement does not show the class behind a Gymnasium entry point, or a map that this
class reads. Python's audit hook does.
"""

import os
import sys
from importlib.util import source_from_cache
from pathlib import Path
from typing import Any

from offshift.workflow.places import is_installed
from offshift.workflow.records import Plan, current_digest


class OpenedFiles:
    """Notes every file that Python opens from now on."""

    def __init__(self) -> None:
        self._read: set[str] = set()
        self._written: set[str] = set()
        sys.addaudithook(self._note)

    def unplanned(
        self, plan: Plan, *, planned_at: float, started_at: float
    ) -> dict[str, str | None]:
        """Digests by path. A file that changed under the job gets None, which matches nothing."""
        code = set(map(Path, plan.code_files))
        foreseen = code | {Path(path).absolute() for path in [*plan.reads, *plan.writes]}
        found = {
            file: current_digest(file) if file.stat().st_ctime <= started_at else None
            for file in self._own_files()
            if foreseen.isdisjoint([file, *file.parents])
        }
        # Code that was edited after the run began may not be the code that the plan names.
        edited = [file for file in code if not file.exists() or file.stat().st_ctime >= planned_at]
        found |= {file: current_digest(file) for file in edited}
        return {_from_here(file): found[file] for file in sorted(found)}

    def _note(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and not isinstance(arguments[0], int):
            reading = arguments[2] & os.O_ACCMODE == os.O_RDONLY
            (self._read if reading else self._written).add(os.fsdecode(arguments[0]))

    def _own_files(self) -> set[Path]:
        """Modules that are not installed, and data beside them or in the working folder."""
        # Most are libraries' modules, and testing the text first saves making thousands of paths.
        names = [name for name in self._read - self._written if "/site-packages/" not in name]
        opened = {Path(_source_of(name)).absolute() for name in names}
        opened = {file for file in opened if not is_installed(file) and file.is_file()}
        modules = {file for file in opened if file.suffix == ".py"}
        folders = {Path.cwd(), *(module.parent for module in modules)}
        return modules | {file for file in opened if any(_shows(file, top) for top in folders)}


def _source_of(name: str) -> str:
    try:
        return source_from_cache(name) if name.endswith(".pyc") else name
    except ValueError:
        return name


def _shows(file: Path, folder: Path) -> bool:
    """Hidden folders hold caches, which come and go."""
    return file.is_relative_to(folder) and not any(
        part.startswith(".") and part != ".." for part in file.relative_to(folder).parts
    )


def _from_here(file: Path) -> str:
    return str(file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file)
