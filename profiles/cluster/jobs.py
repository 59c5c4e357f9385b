"""Submit, watch and cancel Snakemake's jobs. `submit`, `status` and `cancel` each call this.

A job leaves its exit status in a file, so a scheduler need only say whether it still holds the
job. One that is gone without a status was killed, and Snakemake retries it with more resources.
"""

import json
import math
import os
import re
import shlex
import subprocess
import sys
import uuid
from pathlib import Path
from time import sleep, time
from typing import Any, NoReturn

from schedulers import SCHEDULERS, SGE_MEMORY, UNREACHABLE, Scheduler

FOLDER = Path(".snakemake", "cluster").absolute()
# The run's own folder, which lasts until it ends or another run takes its results over.
RUN = Path(os.environ.get("OFFSHIFT_RUN_FOLDER", FOLDER))
REPLY_SECONDS = 120
# How long a scheduler may be away before its jobs are given up.
OUTAGE_SECONDS = 3600
# A shared disk can show a job's status some time after the scheduler has let the job go.
LAG_SECONDS = (1, 4, 10)

Reply = subprocess.CompletedProcess[str]


def submit(scheduler: Scheduler, script: str) -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    _cancel_abandoned(scheduler)
    text = Path(script).read_text()
    header = re.search(r"^# properties = (.*)", text, re.MULTILINE)
    assert header, f"{script} is not a Snakemake job script"
    # Snakemake writes the path of Python without quotes.
    call = " {} -m snakemake "
    quoted = call.format(shlex.quote(sys.executable))
    Path(script).write_text(text.replace(call.format(sys.executable), quoted))
    wait, waited = 1, 0
    while True:
        stem = FOLDER / uuid.uuid4().hex
        name = f"offshift{stem.name[:7]}"
        command = _request(scheduler, json.loads(header[1]), name, f"{stem}.log")
        # A request that seemed to fail may have arrived. Without its ticket, that job does nothing.
        ticket = stem.with_suffix(".ticket")
        ticket.write_text(json.dumps({"name": name, "run": str(RUN)}))
        held, job, result = map(shlex.quote, (str(ticket), script, f"{stem}.exit"))
        reply = _ask(command, f"#!/bin/sh\n[ -e {held} ] || exit 0\n{job}\necho $? > {result}\n")
        if found := re.search(scheduler.job_id, reply.stdout, re.MULTILINE):
            break
        ticket.unlink()
        if not re.search(UNREACHABLE, reply.stderr) or waited > OUTAGE_SECONDS:
            _refuse(f"{command[0]} did not take the job: {_words(reply)}")
        _say_once("outage", f"Waiting for the scheduler: {_words(reply)}")
        sleep(wait)
        wait, waited = min(2 * wait, 60), waited + wait
    for suffix in (".exit", ".log", ".ticket"):
        link = FOLDER / f"{found[1]}{suffix}"
        link.unlink(missing_ok=True)
        link.symlink_to(stem.name + suffix)
    print(found[1])


def status(scheduler: Scheduler, job: str) -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    outcome = _outcome(scheduler, job)
    if outcome != "running":
        _void(FOLDER / f"{job}.ticket")
    print(outcome)


def cancel(scheduler: Scheduler, *jobs: str) -> None:
    for job in jobs:
        _void(FOLDER / f"{job}.ticket")
    _ask([scheduler.cancel, *jobs])


def _outcome(scheduler: Scheduler, job: str) -> str:
    exit_file, silent = FOLDER / f"{job}.exit", RUN / f"{job}.unanswered"
    for wait in (0, *LAG_SECONDS):
        sleep(wait)
        if exit_file.exists() and (code := exit_file.read_text().strip()):
            if code == "0":
                return "success"
            # A step that began has said why it failed.
            return "failed" if any(RUN.glob("*.failed")) else _failed(job, f"exited with {code}.")
        reply = _ask([*shlex.split(scheduler.query), job])
        if stuck := re.search(scheduler.stuck, reply.stdout, re.MULTILINE):
            cancel(scheduler, job)
            return _failed(job, f"could not start, and was cancelled: {stuck[1]}")
        if _is_unanswered(scheduler, reply):
            if not silent.exists():
                silent.touch()
                _say_once("outage", f"Waiting for the scheduler: {_words(reply)}")
            if time() - silent.stat().st_mtime < OUTAGE_SECONDS:
                return "running"
            return _failed(job, f"was given up, since the scheduler is away: {_words(reply)}")
        silent.unlink(missing_ok=True)
        if re.search(scheduler.alive, reply.stdout):
            return "running"
    return _failed(job, "was stopped by the scheduler, as for its time or memory.")


def _is_unanswered(scheduler: Scheduler, reply: Reply) -> bool:
    if re.search(scheduler.alive, reply.stdout) and not reply.returncode:
        return False
    if re.search(UNREACHABLE, reply.stderr):
        return True
    return bool(reply.returncode) and not re.search(scheduler.unknown, _words(reply))


def _cancel_abandoned(scheduler: Scheduler) -> None:
    """A killed run's jobs stop by themselves once they start, but would wait in the queue first."""
    for link in filter(Path.is_symlink, FOLDER.glob("*.ticket")):
        try:
            ticket = json.loads(link.read_text())
        except FileNotFoundError:
            continue
        if not Path(ticket["run"]).exists():
            _void(link)
            # Schedulers reuse ids, so the name must match too.
            if ticket["name"] in _ask([*shlex.split(scheduler.query), link.stem]).stdout:
                cancel(scheduler, link.stem)


def _void(ticket: Path) -> None:
    ticket.resolve().unlink(missing_ok=True)
    ticket.unlink(missing_ok=True)


def _request(scheduler: Scheduler, job: dict[str, Any], name: str, log: str) -> list[str]:
    resources, threads = job["resources"], job["threads"]
    # A user's rule may state neither.
    megabytes, runtime = resources.get("mem_mb", 1000), resources.get("runtime", 60)
    hours, minutes = divmod(runtime, 60)
    command = scheduler.submit.format(
        name=name,
        log=shlex.quote(log),
        threads=threads,
        hours=hours,
        minutes=minutes,
        mem_mb=megabytes,
        sge_memory=_sge_memory(megabytes, threads) if "{sge_memory}" in scheduler.submit else "",
        parallel=scheduler.parallel.format(threads) if threads > 1 else "",
        gpu=scheduler.gpu.format(resources["gpu"]) if resources.get("gpu") else "",
    )
    return shlex.split(f"{command} {os.environ.get('OFFSHIFT_SUBMIT_OPTIONS', '')}")


def _sge_memory(megabytes: int, threads: int) -> str:
    listed = _ask(["qconf", "-sc"], optional=True)
    # The columns are name, shortcut, type, relation, requestable and consumable.
    rows = [line.split() for line in listed.stdout.splitlines()]
    consumable = {row[0]: row[5] for row in rows if len(row) > 5 and row[4] != "NO"}
    for resource, extra in SGE_MEMORY.items():
        if (kind := consumable.get(resource, "NO")) != "NO":
            # YES is counted for each slot, and JOB once.
            return f"{resource}={math.ceil(megabytes / (threads if kind == 'YES' else 1)) + extra}M"
    if listed.returncode:
        return f"h_vmem={math.ceil(megabytes / threads) + SGE_MEMORY['h_vmem']}M"
    _say_once("memory", "This site has no consumable memory resource, so none can be reserved.")
    return f"mem_free={megabytes}M"


def _ask(command: list[str], script: str = "", *, optional: bool = False) -> Reply:
    try:
        return subprocess.run(
            command, input=script, capture_output=True, text=True, timeout=REPLY_SECONDS
        )
    except subprocess.TimeoutExpired:
        return Reply(command, 1, "", f"{command[0]} timed out")
    except FileNotFoundError:
        if not optional:
            _refuse(f"{command[0]} was not found. Is this a node that can submit jobs?")
        return Reply(command, 1, "", "")


def _words(reply: Reply) -> str:
    return " ".join(f"{reply.stderr} {reply.stdout}".split())


def _say_once(topic: str, message: str) -> None:
    if not (said := RUN / f"{topic}.said").exists():
        said.touch()
        print(message, file=sys.stderr)


def _failed(job: str, how: str) -> str:
    log = FOLDER / f"{job}.log"
    _explain(f"A cluster job {how}", os.path.relpath(log) if log.exists() else None)
    return "failed"


def _refuse(cause: str) -> NoReturn:
    _explain(cause, None)
    sys.exit(cause)


def _explain(cause: str, log: str | None) -> None:
    """Leave the words with which the run will end, unless a retry succeeds."""
    if RUN.exists():
        (RUN / f"{uuid.uuid4().hex}.failed").write_text(json.dumps({"cause": cause, "log": log}))


if __name__ == "__main__":
    chosen = SCHEDULERS.get(os.environ.get("OFFSHIFT_SCHEDULER", ""))
    if chosen is None:
        _refuse(f"Set OFFSHIFT_SCHEDULER to one of {', '.join(SCHEDULERS)}.")
    {"submit": submit, "status": status, "cancel": cancel}[sys.argv[1]](chosen, *sys.argv[2:])
