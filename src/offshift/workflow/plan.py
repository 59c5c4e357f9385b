"""Turn a rule's settings and files into the params of its command."""

import json
import sys
from collections.abc import Callable, Mapping
from typing import Any

from pydantic_core import to_jsonable_python

from offshift.workflow.fingerprint import code_digest
from offshift.workflow.places import PACKAGE, ROOT

SCRIPTS = ROOT / "scripts"
RUNNER = PACKAGE / "workflow" / "runner.py"

# Snakemake's own types, which this package does not import.
Wildcards = Any
Files = Any
# The settings that one job gets.
JobSettings = dict[str, Any]


def job(
    script: str, settings: Callable[[Wildcards], Mapping[str, Any]] | None = None, **fixed: Any
) -> Callable[[Wildcards], str]:
    """The param that Snakemake tracks: a job reruns when its settings or its code change.

    Args:
        script: A file of `scripts/`, without its suffix.
        settings: Gives the settings that depend on the wildcards.
        fixed: The settings that do not.
    """

    def plan(wildcards: Wildcards) -> str:
        chosen = to_jsonable_python({**fixed, **(settings(wildcards) if settings else {})})
        code = code_digest(SCRIPTS / f"{script}.py")
        return json.dumps({"script": script, "code": code, "settings": chosen})

    return plan


def files(wildcards: Wildcards, input: Files, output: Files) -> dict[str, str]:
    """The param that says where things are. Snakemake does not track one that takes `input`."""
    names = {
        "scripts": str(SCRIPTS),
        "wildcards": dict(wildcards.items()),
        "input": dict(input.items()),
        "output": dict(output.items()),
    }
    return {"python": sys.executable, "runner": str(RUNNER), "names": json.dumps(names)}


def command(*, conda: bool) -> str:
    """The shell command of every rule. Standard input has no length limit, unlike arguments."""
    python = "python" if conda else "{params.files[python]:q}"
    return (
        f"exec {python} -P {{params.files[runner]:q}} $PPID {{log:q}}"
        " < <(printf '%s\\n' {params.job:q} {params.files[names]:q})"
    )
