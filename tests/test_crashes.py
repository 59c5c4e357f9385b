import errno
import fcntl
import os
import random
import re
import resource
import signal
import subprocess
import sys
import time

import psutil
import pytest
from tiny_study import TABLE

from offshift.errors import InputError
from offshift.workflow.folder import RunFolder

KILLS = int(os.environ.get("OFFSHIFT_KILLS", "1"))
DATASET = "gridworld/4x4/seed1/fast/uniform.parquet"


def wait_for(log, text, times, process):
    while log.read_text().count(text) < times and process.poll() is None:
        time.sleep(0.02)


def is_working(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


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
    wait_for(log, "Finished jobid", rng.randrange(1, jobs - 4), process)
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
    assert len(kept) >= log.read_text().count("Finished jobid") > 0
    assert not list(fresh.results.rglob(".partial.*"))


def test_a_second_run_in_the_same_folder_is_refused_even_without_hooks(tiny):
    (tiny.results / TABLE).unlink()

    with tiny.waiting_in("gather_rows before", "--no-hooks") as first:
        refusal = tiny.build("--no-hooks", succeeds=False)

    assert refusal.splitlines()[-1].startswith("error: Another run is using")
    assert "Traceback" not in refusal
    first.communicate()
    assert first.returncode == 0


@pytest.mark.parametrize("code", [errno.ENOLCK, errno.ENOSYS])
def test_the_lock_holds_without_flock_and_a_kill_releases_it(tmp_path, monkeypatch, code):
    def flock(*arguments):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(fcntl, "flock", flock)
    holder = f"""
import fcntl, sys
from offshift.workflow.folder import RunFolder
def flock(*arguments):
    raise OSError({code}, "")
fcntl.flock = flock
folder = RunFolder(sys.argv[1], "first")
folder.claim()
print("claimed", flush=True)
input()
"""
    command = [sys.executable, "-c", holder, tmp_path]
    second = RunFolder(str(tmp_path), "second")

    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as first:
        assert first.stdout.readline() == b"claimed\n"
        with pytest.raises(InputError, match="Another run is using"):
            second.claim()
        first.kill()
    second.claim()

    assert list(tmp_path.glob(".offshift/run-*")) == [second.path]
    second.release()


def test_a_job_ends_when_the_run_that_started_it_is_killed(tiny):
    (tiny.results / TABLE).unlink()

    with tiny.waiting_in("gather_rows before") as run:
        job = psutil.Process(int((tiny.root / "waiting").read_text()))
        assert is_working(job)
        run.kill()
        # The job is held in its script, so only the loss of its run can end it.
        tiny.wait_until(lambda: not is_working(job))

    assert not (tiny.results / TABLE).exists()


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
