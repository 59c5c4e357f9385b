"""What a rule tells its script: the settings of one job."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from offshift.workflow.places import locate

# Snakemake's own type, which this package does not import.
Wildcards = Any
# The settings that one job gets.
JobSettings = dict[str, Any]


class UserFile:
    """A file or folder that the config's `key` names. Among settings, the script gets its path.

    The job reruns when its content changes, and waits for any rule that makes it.
    """

    def __init__(self, path: str | Path, key: str, advice: str = "") -> None:
        self.path = locate(path)
        self.missing = f"{key}: there is no file {self.path}. {advice}".strip()


def as_json(settings: Mapping[str, Any]) -> tuple[JobSettings, list[UserFile]]:
    """Settings in JSON's own types, and the user's files among them."""
    files = []

    def path_of(file: UserFile) -> str:
        files.append(file)
        return str(file.path)

    return to_jsonable_python(settings, fallback=path_of), files
