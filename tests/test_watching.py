"""What a run prints as it goes, and how it ends."""

import logging
import os
import pty
import re
import subprocess
import sys
import termios
from contextlib import suppress

import pytest
from tiny_study import TABLE

from offshift.progress import with_progress


def offshift_run(study, *arguments, output=subprocess.PIPE, **variables):
    return subprocess.run(
        [sys.executable, "-m", "offshift", "run", "configs/tiny.yaml", "--cores", "1", *arguments],
        cwd=study.root,
        env=os.environ | {"PYTHONPATH": str(study.root / "src")} | variables,
        stdout=output,
        stderr=output if output != subprocess.PIPE else subprocess.STDOUT,
        text=True,
    )


def test_a_run_prints_a_line_a_job_and_ends_with_its_findings(tiny):
    first, again = (offshift_run(tiny).stdout.splitlines() for _ in range(2))

    findings = (tiny.results / "findings.txt").read_text().splitlines()
    ending = ["", *(f"- {line}" for line in findings), "Report: results/tiny/report.html"]
    assert "pond" in findings[0]
    assert first[-len(ending) :] == again[-len(ending) :] == ending
    counts = [
        re.match(r"(\d)/4, \d\d:\d\d left: [\w ]+$", line) for line in first[1 : -len(ending)]
    ]
    assert [count[1] for count in counts] == ["1", "2", "3", "4"]
    assert "Nothing to be done" in again[1]


def test_a_run_in_another_directory_ends_well(tiny):
    done = offshift_run(tiny, "--directory", "elsewhere", "results/tiny/manifest.json")

    assert done.returncode == 0, done.stdout
    assert (tiny.root / "elsewhere/results/tiny/manifest.json").exists()
    assert not list(tiny.root.glob("elsewhere/results/tiny/.offshift/run-*"))


def test_jobs_are_still_counted_when_their_starts_are_silenced(tiny):
    (tiny.results / TABLE).unlink()

    done = offshift_run(tiny, f"results/tiny/{TABLE}", "--quiet", "rules")

    assert done.stdout.splitlines()[1:] == ["1/1, 00:00 left: a job"]


def test_a_terminal_gets_one_bar_with_the_time_left(tiny):
    (tiny.results / TABLE).unlink()
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 100))

    offshift_run(tiny, f"results/tiny/{TABLE}", output=terminal)

    os.close(terminal)
    shown = b""
    with suppress(OSError):
        while more := os.read(screen, 4096):
            shown += more
    _, bar = shown.decode().strip().split("\r\n")
    assert re.search(r"0/1 jobs.*tabulate_estimates.*\r1/1 jobs.*about 00:00 left", bar)


@pytest.mark.parametrize(
    ("trouble", "cause"),
    [("error", "RuntimeError: It went wrong"), ("kill_job", "The job was stopped by a signal")],
)
def test_a_failed_run_ends_with_the_cause_and_a_log_that_kept_the_output(tiny, trouble, cause):
    (tiny.results / TABLE).unlink()

    done = offshift_run(tiny, f"results/tiny/{TABLE}", TROUBLE=f"gather_rows before {trouble}")

    *_, failed, error, log = done.stdout.splitlines()
    assert done.returncode == 1
    assert failed == "failed: tabulate_estimates"
    assert error.startswith(f"error: {cause}")
    assert "Last words" in (tiny.root / log.removeprefix("  log: ")).read_text()
    assert len(done.stdout) < 1000


def test_a_users_failed_rule_is_shown_in_full(tiny):
    tiny.append("own.smk", 'rule own:\n    output: "a/b"\n    shell: "exit 3"\n')

    *shown, error, log = offshift_run(
        tiny, "a/b", "--config", "rules=[own.smk]"
    ).stdout.splitlines()

    assert "Error in rule own:" in shown
    assert error == "error: Some jobs did not finish."
    assert "exit 3" in (tiny.root / log.removeprefix("  log: ")).read_text()


def test_a_long_loop_logs_twenty_lines(caplog):
    with caplog.at_level(logging.INFO, "offshift"):
        assert list(with_progress(range(1000), "fit")) == list(range(1000))

    assert [int(re.match(r"fit: (\d+)%", line)[1]) for line in caplog.messages] == [
        *range(5, 101, 5)
    ]


@pytest.mark.parametrize("rule", ["train_teacher", "fit_mlp", "fit_learner", "train_neural_dice"])
def test_trainings_write_their_progress_to_their_logs(finished, rule):
    log = next((finished.results / "job_logs" / rule).rglob("*.log"))

    assert re.search(r": 50% in \d+ s, \d+ s left", log.read_text())
