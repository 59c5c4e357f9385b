"""What each result was made from, kept with the results under `.offshift/records/`.

A record holds a result's own digest, its job's recipe, and the digest of every file that the job
read. Those that are results have records of their own, and so on all the way up.
"""

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from offshift.errors import InputError
from offshift.files import write_json
from offshift.workflow.fingerprint import file_digest
from offshift.workflow.places import PACKAGE

STATE = ".offshift"
# Stand for the results folder and this package, so that records hold wherever those are.
_RESULTS, _PACKAGE = "{results}/", "{package}/"

Names = dict[str, str | list[str]]


@dataclass(frozen=True)
class Plan:
    """One job, as the run that planned it saw it."""

    results: str
    script: str
    code: str
    code_files: dict[str, str]
    settings: dict[str, Any]
    wildcards: dict[str, str]
    input: Names
    output: Names
    user_files: list[str]

    @property
    def reads(self) -> list[str]:
        return [*_paths(self.input), *self.user_files]

    @property
    def writes(self) -> list[str]:
        return _paths(self.output)

    def is_result(self, path: str) -> bool:
        return path.startswith(f"{self.results}/")

    def has_record(self, path: str) -> bool:
        return self.is_result(path) and self._record_of(path).exists()

    def record(self, read: Mapping[str, str | None], wrote: Mapping[str, str]) -> None:
        """Vouch for the finished outputs, given the digests of what the job read and wrote."""
        made_from = {self._portable(path): found for path, found in read.items()}
        for output in self.writes:
            content = wrote.get(output) or file_digest(output)
            record = {"content": content, **self._recipe(), "read": made_from}
            write_json(self._record_of(output), record)

    def why_stale(self) -> str | None:
        """What has changed since the outputs were made, or None if they are current."""
        return next(filter(None, map(self._why_stale, self.writes)), None)

    def _why_stale(self, output: str) -> str | None:
        if not Path(output).exists():
            return f"{output} is missing"
        try:
            record = json.loads(self._record_of(output).read_bytes())
        except (OSError, ValueError):
            return f"{output} has no record of what made it"
        for part, value in self._recipe().items():
            # As text, because the order of keys can decide the order of columns.
            if json.dumps(record.get(part)) != json.dumps(value):
                return f"{output} was made with other {part}"
        if record["content"] != current_digest(output):
            return f"{output} has changed since it was made"
        for portable, recorded in record["read"].items():
            path = portable.replace(_RESULTS, f"{self.results}/", 1).replace(
                _PACKAGE, f"{PACKAGE}/"
            )
            if recorded is None or recorded != current_digest(path):
                return f"{output} was made from another {path}"
        return None

    def _recipe(self) -> dict[str, Any]:
        files = {
            f"{kind}.{name}": [self._portable(path) for path in _paths({name: paths})]
            for kind, names in (("input", self.input), ("output", self.output))
            for name, paths in names.items()
        }
        return {
            "code": f"{self.script} {self.code}",
            "settings": self.settings,
            "wildcards": dict(sorted(self.wildcards.items())),
            "files": files,
        }

    def _portable(self, path: str) -> str:
        if (whole := Path(path).absolute()).is_relative_to(PACKAGE):
            return f"{_PACKAGE}{whole.relative_to(PACKAGE)}"
        inside = self.is_result(path) and path not in self.user_files
        return _RESULTS + path.removeprefix(f"{self.results}/") if inside else path

    def _record_of(self, output: str) -> Path:
        place = Path(output).relative_to(self.results)
        return Path(self.results, STATE, "records", f"{place}.json")


def first_stale(plans: Iterable[Plan]) -> str | None:
    """Why some job's outputs are not what its code, as it now stands, would give."""
    code: dict[str, str] = {}
    for plan in plans:
        if reason := plan.why_stale():
            return reason
        code |= plan.code_files
    edited = (file for file, planned in code.items() if current_digest(file) != planned)
    return next((f"{os.path.relpath(file)} was edited during the run" for file in edited), None)


def current_digest(path: str | Path) -> str | None:
    """None for a file that is gone, or that cannot be read."""
    try:
        return file_digest(path)
    except InputError:
        return None


def _paths(names: Mapping[str, str | Iterable[str]]) -> list[str]:
    return [path for some in names.values() for path in ([some] if isinstance(some, str) else some)]
