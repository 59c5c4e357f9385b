import contextlib
import os
import random
import re
import resource
import signal
import subprocess
import sys
import time

import pytest

from offshift.workflow.places import RUNNER

KILLS = int(os.environ.get("OFFSHIFT_KILLS", "1"))
DATASET = "gridworld/4x4/seed1/fast/uniform.parquet"


def wait_for(log, text, times, process):
    while log.read_text().count(text) < times and process.poll() is None:
        time.sleep(0.02)


def completed_outputs(log):
    outputs = re.findall(r"output: (.*)\n(?:.*\n)?    jobid: (\d+)", log)
    done = set(re.findall(r"Finished jobid: (\d+)", log))
    return [file for files, job in outputs if job in done for file in files.split(", ")]


@pytest.mark.parametrize("trial", range(KILLS))
def test_a_killed_run_resumes_to_the_same_tables(finished, fresh, tmp_path, trial):
    rng, log = random.Random(trial), tmp_path / "killed.log"
    jobs = len(list((finished.results / "job_logs").rglob("*.log")))
    with log.open("w") as output:
        process = fresh.start("all", "--cores", str(rng.choice([2, 3, 8])), output=output)
    wait_for(log, "Finished jobid", rng.randrange(jobs - 4), process)
    time.sleep(rng.random() / 2)

    # Odd trials kill Snakemake alone, and leave its jobs behind.
    (os.kill if trial % 2 else os.killpg)(process.pid, signal.SIGKILL)
    assert process.wait() == -signal.SIGKILL
    kept = {
        file: (fresh.root / file).stat().st_mtime_ns for file in completed_outputs(log.read_text())
    }
    fresh.run("all")

    assert fresh.tables() == finished.tables()
    assert {file: (fresh.root / file).stat().st_mtime_ns for file in kept} == kept
    assert len(kept) >= log.read_text().count("Finished jobid")
    assert not list(fresh.results.rglob(".partial.*"))


def test_a_second_run_in_the_same_folder_is_refused(fresh, tmp_path):
    log = tmp_path / "first.log"
    with log.open("w") as output:
        first = fresh.start(
            "all", "--config", "teachers={fast: {duration: 9999999}}", output=output
        )
    try:
        wait_for(log, "Finished jobid", 1, first)
        refusal = fresh.run("all", succeeds=False)
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(first.pid, signal.SIGKILL)
        first.wait()

    assert "Another run is using" in refusal
    assert "Traceback" not in refusal


def test_a_job_ends_when_the_run_that_started_it_is_gone(tmp_path):
    not_its_parent = "1" if os.getpid() != 1 else "2"
    plan = tmp_path / "plan.json"
    os.mkfifo(plan)
    command = [sys.executable, "-P", RUNNER, plan, not_its_parent, tmp_path / "log"]

    # Its plan never arrives, so only the missing parent can end it.
    assert subprocess.run(command, timeout=60).returncode == 1


def test_a_damaged_intermediate_is_rebuilt(finished, built):
    path = built.results / DATASET
    path.write_bytes(path.read_bytes()[:1000])

    built.run("results/quick/tables/coverage.csv")

    assert path.read_bytes() == (finished.results / DATASET).read_bytes()


def test_a_full_disk_is_named_and_leaves_no_output(built):
    path = built.results / DATASET
    limit = path.stat().st_size // 2
    path.unlink()

    output = built.run(
        f"results/quick/{DATASET}",
        succeeds=False,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
    )

    assert re.search(f"error: results/quick/{DATASET}: cannot be written.*too large", output)
    assert not path.exists()
