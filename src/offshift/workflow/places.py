"""Where the workflow's own files are."""

import os
from pathlib import Path

PACKAGE = Path(__file__).parents[1]
# The wheel carries the workflow inside the package. In a checkout it is the repository's root.
ROOT = PACKAGE / "bundle" if (PACKAGE / "bundle").is_dir() else PACKAGE.parents[1]
RUNNER = PACKAGE / "workflow" / "runner.py"
_STANDARD_LIBRARY = Path(os.__file__).parent


def locate(path: str | Path) -> Path:
    """A user's path. The examples lie beside the Snakefile, which an install keeps elsewhere."""
    path = Path(path).expanduser()
    is_example = path.parts[:1] == ("examples",) and not path.exists()
    return ROOT / path if is_example and (ROOT / path).exists() else path


def script_file(name: str) -> Path:
    """One of ours, by its stem, or a user's, by its path."""
    return Path(name).absolute() if name.endswith(".py") else ROOT / "scripts" / f"{name}.py"


def is_installed(path: Path) -> bool:
    """Whether a path lies among Python's own modules or those that pip installed."""
    return path.is_relative_to(_STANDARD_LIBRARY) or any(
        part in ("site-packages", "dist-packages") for part in path.parts
    )
