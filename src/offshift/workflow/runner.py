"""Run one rule's script: `python -P runner.py PARENT_PID LOG`, with the job on standard input.

Snakemake's `script:` costs six times as much a job, reruns on a time stamp and does not log.
"""

import gc
import json
import os
import resource
import runpy
import sys
import threading
import time
import traceback
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import SimpleNamespace
from typing import Any


def main() -> int:
    # Collections during imports take a tenth of a short job.
    gc.set_threshold(200_000)
    threading.Thread(target=_end_with, args=[int(sys.argv[1])], daemon=True).start()
    _import_package()
    from offshift.errors import InputError

    plan, files = map(json.loads, sys.stdin)
    terminal = os.fdopen(os.dup(2), "w", buffering=1)
    try:
        _run(plan, files, Path(sys.argv[2]))
    except InputError as error:
        message = f"error: {error}"
    except Exception:
        message = traceback.format_exc()
    else:
        return 0
    print(message, file=terminal)
    print(message, file=sys.stderr)
    return 1


def _run(plan: dict[str, Any], files: dict[str, Any], log_path: Path) -> None:
    from offshift.errors import InputError
    from offshift.workflow.job import Job

    try:
        with log_path.open("w", encoding="utf-8") as log:
            os.dup2(log.fileno(), 1)
            os.dup2(log.fileno(), 2)
            print(json.dumps(plan), file=log)
    except OSError as error:
        raise InputError(f"{log_path}: cannot be written: {error.strerror}") from error
    # A config may name modules in the user's folder. They must not shadow a library.
    sys.path.append(str(Path.cwd()))
    names = {kind: SimpleNamespace(**files[kind]) for kind in ("input", "output", "wildcards")}
    script = runpy.run_path(str(Path(files["scripts"], f"{plan['script']}.py")))
    script["main"](Job(**names, settings=plan["settings"], script=plan["script"]))
    print(f"cpu_s={time.process_time():.2f} peak_mb={_peak_megabytes():.0f}", flush=True)


def _import_package() -> None:
    """Load the very code that was fingerprinted, even in a conda environment that lacks it."""
    spec = spec_from_file_location("offshift", Path(__file__).parents[1] / "__init__.py")
    assert spec is not None and spec.loader is not None
    sys.modules["offshift"] = package = module_from_spec(spec)
    spec.loader.exec_module(package)


def _end_with(parent: int) -> None:
    """A job that outlived a killed run could overwrite the next run's files."""
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)


def _peak_megabytes() -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 2**20


if __name__ == "__main__":
    # Tearing PyTorch down takes longer than many jobs do. Every file is closed by now.
    os._exit(main())
