"""Where an assessment's files go, without ever replacing a file of the user's."""

import json
from collections.abc import Sequence
from pathlib import Path

from offshift.errors import InputError

FILES = ("policy.csv", "policy.npz", "q_table.csv", "report.html", "summary.json")
LEARNED = "learned.npz"


def files_of(learners: Sequence[str]) -> list[str]:
    return [*FILES, LEARNED] if learners else list(FILES)


def refuse_overwriting_inputs(folder: Path, files: list[str], inputs: list[Path]) -> None:
    for path in inputs:
        if path.exists() and any(path.samefile(old) for old in _present(folder, files)):
            raise InputError(
                f"{path}: this input would be overwritten by the results. "
                "Copy it elsewhere, or choose another output folder."
            )


def refuse_foreign_files(folder: Path, files: list[str]) -> None:
    """Only the files of an earlier assessment may be replaced."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: a file, not a folder. Choose another output folder.")
    earlier = _earlier_files(folder)
    if foreign := [path for path in _present(folder, files) if path.name not in earlier]:
        raise InputError(
            f"{foreign[0]}: not from an earlier assessment, and it would be overwritten. "
            "Move it, or choose another output folder."
        )


def _present(folder: Path, files: list[str]) -> list[Path]:
    return [folder / name for name in files if (folder / name).exists()]


def _earlier_files(folder: Path) -> list[str]:
    try:
        summary = json.loads((folder / "summary.json").read_bytes())
    except (OSError, ValueError):
        return []
    if not isinstance(summary, dict) or not {"format_version", "estimates"} <= summary.keys():
        return []
    # A summary with no list of files is from before there was a policy.npz.
    return list(summary.get("files", {*FILES} - {"policy.npz"}))
