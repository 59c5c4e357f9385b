"""Run one rule's script and record what it made: `python -P runner.py PLAN PARENT_PID LOG`.

Snakemake's `script:` costs six times as much a job, reruns on a time stamp and does not log.
"""

import gc
import json
import logging
import os
import resource
import runpy
import sys
import threading
import time
import traceback
from contextlib import suppress
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import SimpleNamespace

# Stands until the job ends, since a job that is killed cannot say so.
_UNFINISHED = "The job was stopped by a signal, a time limit or a lack of memory."


def main(plan_file: str, parent: str, log: str) -> int:
    # Collections during imports take a tenth of a short job.
    gc.set_threshold(200_000)
    threading.Thread(target=_end_with, args=[int(parent)], daemon=True).start()
    _import_package()
    from offshift.errors import InputError

    failure = Path(plan_file).with_suffix(".failed")
    try:
        _explain(failure, _UNFINISHED, log)
        _log_to(Path(log))
        _run(Path(plan_file), started_at=Path(log).stat().st_ctime)
    except InputError as error:
        cause, details = str(error), f"error: {error}"
    except (Exception, SystemExit) as error:
        cause, details = f"{type(error).__name__}: {error}", traceback.format_exc()
    else:
        failure.unlink(missing_ok=True)
        return 0
    _explain(failure, cause, log)
    sys.stdout.flush()
    print(details, file=sys.stderr)
    return 1


def _explain(failure: Path, cause: str, log: str) -> None:
    """Leave the words with which the run will end."""
    with suppress(OSError):
        failure.write_text(json.dumps({"cause": cause, "log": log}))


def _log_to(path: Path) -> None:
    from offshift.errors import InputError

    try:
        with path.open("w") as log:
            os.dup2(log.fileno(), 1)
            os.dup2(log.fileno(), 2)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from error
    # Each line reaches the log at once, so that it can be followed and outlasts a kill.
    sys.stdout = os.fdopen(1, "w", buffering=1, encoding="utf-8", closefd=False)
    logging.getLogger("offshift").addHandler(logging.StreamHandler(sys.stdout))
    logging.getLogger("offshift").setLevel(logging.INFO)


def _run(plan_file: Path, *, started_at: float) -> None:
    from offshift.workflow.fingerprint import file_digest
    from offshift.workflow.job import Job
    from offshift.workflow.places import script_file
    from offshift.workflow.records import Plan
    from offshift.workflow.tracing import Trace

    stored = json.loads(plan_file.read_bytes())
    plan = Plan(**stored["plan"])
    print(json.dumps({"script": plan.script, "code": plan.code, "settings": plan.settings}))
    read = {path: file_digest(path) for path in plan.reads}
    # A config may name modules in the user's folder. They must not shadow a library.
    sys.path.append(str(Path.cwd()))
    trace = Trace(plan, plan_file)
    names = (SimpleNamespace(**names) for names in (plan.input, plan.output, plan.wildcards))
    input, output, wildcards = names
    script = runpy.run_path(str(script_file(plan.script)))
    script["main"](Job(input, output, wildcards, plan.settings, plan.script))
    unplanned = trace.unplanned(planned_at=stored["planned_at"], started_at=started_at)
    trace.require_plan()
    plan.record(unplanned | read, trace.wrote)
    print(f"cpu_s={time.process_time():.2f} peak_mb={_peak_megabytes():.0f}")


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
    os._exit(main(*sys.argv[1:]))
