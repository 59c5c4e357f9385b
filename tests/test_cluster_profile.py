"""The generic profile's commands, against stand-ins for the schedulers' programs."""

import json
import os
import subprocess

import pytest
from checkout import REPOSITORY

REQUESTS = {
    "pbs": (
        "qsub",
        "17.head",
        "17.head",
        "qstat",
        "job_state = R",
        "select=1:ncpus=2:mem=3001mb:ngpus=1",
    ),
    "sge": ("qsub", "17", "17", "qstat", "job_number: 17", "-pe smp 2 -l mem_free=1501M -l gpu=1"),
    "lsf": ("bsub", "Job <17> is submitted to queue <a>.", "17", "bjobs", "PEND", "-W 1:05 -n 2"),
    "slurm": ("sbatch", "17;site", "17", "squeue", "17", "-t 1:05:00 -c 2 --mem=3001 --gpus=1"),
}


def program(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


@pytest.mark.parametrize(("scheduler", "code"), [*zip(REQUESTS, [0, 1, 0, 1], strict=True)])
def test_a_job_is_submitted_and_followed_to_its_end(tmp_path, scheduler, code):
    submit, reply, job, query, running, request = REQUESTS[scheduler]
    properties = {"threads": 2, "resources": {"mem_mb": 3001, "runtime": 65, "gpu": 1}}
    program(tmp_path / "the job", f"# properties = {json.dumps(properties)}\nexit {code}")
    program(tmp_path / submit, f'echo "$@" > asked; cat > queued; echo "{reply}"')
    program(tmp_path / query, f'echo "{running}"')
    environment = os.environ | {
        "PATH": f"{tmp_path}:{os.environ['PATH']}",
        "OFFSHIFT_SCHEDULER": scheduler,
        "OFFSHIFT_SUBMIT_OPTIONS": "-q long",
    }

    def call(name, argument):
        command = [REPOSITORY / "profiles/cluster" / name, argument]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).strip()

    assert call("submit", tmp_path / "the job") == job
    asked = (tmp_path / "asked").read_text()
    assert request in asked
    assert asked.endswith(" -q long\n")
    assert call("status", job) == "running"
    subprocess.run(["sh", tmp_path / "queued"], check=True)
    assert call("status", job) == ("failed" if code else "success")
