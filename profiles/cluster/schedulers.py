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
import time
import uuid
from pathlib import Path
from typing import NamedTuple

FOLDER = Path(".snakemake", "cluster").resolve()


class Scheduler(NamedTuple):
    submit: str
    gpu: str
    # A command, and what it prints while the job waits or runs.
    query: str
    alive: str
    cancel: str


SCHEDULERS = {
    "pbs": Scheduler(
        "qsub -N offshift -V -S /bin/sh -j oe -o {log} -l walltime={hours}:{minutes:02}:00"
        " -l select=1:ncpus={threads}:mem={mem_mb}mb{gpu}",
        ":ngpus={}",
        "qstat -f",
        r"job_state = [^CFX]",
        "qdel",
    ),
    "sge": Scheduler(
        "qsub -terse -N offshift -V -S /bin/sh -j y -o {log} -l h_rt={hours}:{minutes:02}:00"
        " -pe smp {threads} -l mem_free={mem_mb_per_thread}M{gpu}",
        " -l gpu={}",
        "qstat -j",
        r"job_number",
        "qdel",
    ),
    "lsf": Scheduler(
        "bsub -J offshift -o {log} -W {hours}:{minutes:02} -n {threads} -M {mem_mb}MB"
        " -R 'span[hosts=1] rusage[mem={mem_mb}MB]'{gpu}",
        " -gpu num={}",
        "bjobs -noheader -o stat",
        r"PEND|PROV|RUN|SUSP|WAIT|UNKWN",
        "bkill",
    ),
    "slurm": Scheduler(
        "sbatch --parsable -J offshift -o {log} -t {hours}:{minutes:02}:00"
        " -c {threads} --mem={mem_mb}{gpu}",
        " --gpus={}",
        "squeue --noheader --format=%i --jobs",
        r"\d",
        "scancel",
    ),
}


def submit(scheduler: Scheduler, script: str) -> None:
    header = re.search(r"^# properties = (.*)", Path(script).read_text(), re.MULTILINE)
    assert header, f"{script} is not a Snakemake job script"
    job = json.loads(header[1])
    resources, threads = job["resources"], job["threads"]
    hours, minutes = divmod(resources["runtime"], 60)
    FOLDER.mkdir(parents=True, exist_ok=True)
    stem = FOLDER / uuid.uuid4().hex
    command = scheduler.submit.format(
        log=shlex.quote(f"{stem}.log"),
        threads=threads,
        hours=hours,
        minutes=minutes,
        mem_mb=resources["mem_mb"],
        mem_mb_per_thread=math.ceil(resources["mem_mb"] / threads),
        gpu=scheduler.gpu.format(resources["gpu"]) if resources.get("gpu") else "",
    )
    options = shlex.split(f"{command} {os.environ.get('OFFSHIFT_SUBMIT_OPTIONS', '')}")
    wrapper = f"#!/bin/sh\n{shlex.quote(script)}\necho $? > {shlex.quote(f'{stem}.exit')}\n"
    reply = subprocess.run(options, input=wrapper, stdout=subprocess.PIPE, text=True)
    number = re.search(r"\d+[\w.-]*", reply.stdout)
    if reply.returncode or not number:
        sys.exit(f"{options[0]} did not take the job. {reply.stdout}")
    for suffix in (".exit", ".log"):
        link = FOLDER / f"{number[0]}{suffix}"
        link.unlink(missing_ok=True)
        link.symlink_to(stem.name + suffix)
    print(number[0])


def status(scheduler: Scheduler, job: str) -> None:
    exit_file = FOLDER / f"{job}.exit"
    # Ask more than once: a scheduler can be busy, and a shared disk can lag.
    for wait in (0, 1, 4, 10):
        time.sleep(wait)
        if exit_file.exists() and (code := exit_file.read_text().strip()):
            return print("success" if code == "0" else "failed")
        reply = subprocess.run([*scheduler.query.split(), job], capture_output=True, text=True)
        if re.search(scheduler.alive, reply.stdout):
            return print("running")
    print("failed")


def cancel(scheduler: Scheduler, *jobs: str) -> None:
    subprocess.run([scheduler.cancel, *jobs])


if __name__ == "__main__":
    chosen = SCHEDULERS.get(os.environ.get("OFFSHIFT_SCHEDULER", ""))
    if chosen is None:
        sys.exit(f"Set OFFSHIFT_SCHEDULER to one of {', '.join(SCHEDULERS)}.")
    try:
        globals()[sys.argv[1]](chosen, *sys.argv[2:])
    except FileNotFoundError as error:
        sys.exit(f"{error.filename} was not found. Is this a node that can submit jobs?")
