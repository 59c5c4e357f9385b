"""What a study ran on."""

import platform
from importlib import metadata

_LIBRARIES = (
    "gymnasium",
    "matplotlib",
    "minigrid",
    "numba",
    "numpy",
    "pandas",
    "pyarrow",
    "pydantic",
    "scikit-learn",
    "scipy",
    "torch",
)


def versions() -> dict[str, str]:
    """Of Python and of the libraries that jobs use, in this environment."""
    return {"python": platform.python_version()} | {
        name: metadata.version(name) for name in _LIBRARIES
    }


def driver_versions() -> dict[str, str]:
    """Of what starts the jobs, which a conda environment need not hold."""
    return {name: metadata.version(name) for name in ("offshift", "snakemake")}
