"""The generic profile's commands, against stand-ins for the schedulers' programs."""

import importlib
import json
import os
import subprocess
import sys
from typing import NamedTuple

import pytest
from checkout import REPOSITORY
from tiny_study import Ingredients

PROFILE = REPOSITORY / "profiles/cluster"


class Replies(NamedTuple):
    programs: str
    request: str
    accepted: str
    job: str
    running: str
    stuck: str
    unknown: str
    away: str


REPLIES = {
    "pbs": Replies(
        "qsub qstat qdel",
        "walltime=1:05:00 -l select=1:ncpus=2:mem=3001mb:ngpus=1",
        "17.head",
        "17.head",
        "job_state = H\n    Hold_Types = u",
        "job_state = H\n    Hold_Types = s\n comment = job held, too many failed attempts to run",
        "qstat: Unknown Job Id 17.head",
        "cannot connect to server head (errno=15010)",
    ),
    "sge": Replies(
        "qsub qstat qdel",
        "h_rt=1:05:00 -pe smp 2 -l h_vmem=4501M -l gpu=1",
        "17",
        "17",
        "job_number: 17",
        "job_number: 17\nerror reason          1:      cannot open output file",
        "Following jobs do not exist: \n17",
        "error: commlib error: got select error (Connection refused)",
    ),
    "lsf": Replies(
        "bsub bjobs bkill",
        "-W 1:05 -n 2 -M 3001MB",
        "Memory reservation is (MB): 3001\nJob <17> is submitted to queue <a>.",
        "17",
        "PEND",
        "ZOMBI",
        "Job <17> is not found",
        "LSF is down. Please wait ...",
    ),
    "slurm": Replies(
        "sbatch squeue scancel",
        "-t 1:05:00 -c 2 --mem=3001 --gpus=1",
        "17;site",
        "17",
        "17 Priority",
        "17 launch failed requeued held",
        "slurm_load_jobs error: Invalid job id specified",
        "Unable to contact slurm controller (connect failure)",
    ),
}


def program(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


class Cluster:
    """The profile's code in this process, where it need not really wait."""

    def __init__(self, name, folder, jobs, capsys):
        self.replies, self.folder, self.jobs, self._capsys = REPLIES[name], folder, jobs, capsys
        self.scheduler = jobs.SCHEDULERS[name]
        self.submitter, self.query, canceller = (folder / p for p in self.replies.programs.split())
        self.accepting = f'echo "$@" > asked; cat > queued; echo "{self.replies.accepted}"'
        program(self.submitter, self.accepting)
        program(self.query, f'echo "{self.replies.running}"')
        program(canceller, 'echo "$@" >> cancelled')
        program(folder / "qconf", "echo h_vmem h_vmem MEMORY '<=' YES YES 0 0")

    def submit(self, code=0):
        properties = {"threads": 2, "resources": {"mem_mb": 3001, "runtime": 65, "gpu": 1}}
        program(self.folder / "the job", f"# properties = {json.dumps(properties)}\nexit {code}")
        self.jobs.submit(self.scheduler, str(self.folder / "the job"))
        out, self.said = self._capsys.readouterr()
        return out.strip()

    def status(self):
        self.jobs.status(self.scheduler, self.replies.job)
        return self._capsys.readouterr().out.strip()

    def query_fails(self, message):
        program(self.query, f'echo "{message}" >&2; exit 1')

    def text(self, name):
        return (self.folder / name).read_text().strip() if (self.folder / name).exists() else ""

    def causes(self):
        return [json.loads(file.read_text())["cause"] for file in self.jobs.RUN.glob("*.failed")]


@pytest.fixture(params=REPLIES)
def cluster(request, tmp_path, monkeypatch, capsys):
    folder = tmp_path / "a folder"
    (folder / "run").mkdir(parents=True)
    monkeypatch.chdir(folder)
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")
    monkeypatch.setenv("OFFSHIFT_SUBMIT_OPTIONS", "-q long")
    monkeypatch.syspath_prepend(PROFILE)
    jobs = importlib.import_module("jobs")
    monkeypatch.setattr(jobs, "FOLDER", folder / "cluster")
    monkeypatch.setattr(jobs, "RUN", folder / "run")
    monkeypatch.setattr(jobs, "sleep", lambda seconds: None)
    return Cluster(request.param, folder, jobs, capsys)


@pytest.mark.parametrize(("code", "ending"), [(0, "success"), (1, "failed")])
def test_a_job_is_submitted_and_followed_to_its_end(cluster, code, ending):
    assert cluster.submit(code) == cluster.replies.job
    assert cluster.replies.request in cluster.text("asked")
    assert cluster.text("asked").endswith(" -q long")
    assert cluster.status() == "running"

    subprocess.run(["sh", "queued"], check=True)

    assert cluster.status() == ending
    assert cluster.causes() == ["A cluster job exited with 1."] * code
    assert cluster.text("cancelled") == cluster.said == ""


def test_an_outage_fails_no_job_until_it_has_lasted_too_long(cluster, monkeypatch):
    cluster.submit()
    cluster.query_fails(cluster.replies.away)

    assert [cluster.status(), cluster.status()] == ["running"] * 2
    monkeypatch.setattr(cluster.jobs, "OUTAGE_SECONDS", -1)
    assert cluster.status() == "failed"
    assert cluster.replies.away in cluster.causes()[0]


def test_a_request_made_during_an_outage_is_repeated_and_runs_once(cluster):
    lost = f'cat > lost; echo "{cluster.replies.away}" >&2; exit 1'
    program(cluster.submitter, f"[ -e lost ] || {{ {lost}; }}\n{cluster.accepting}")

    assert cluster.submit() == cluster.replies.job
    assert cluster.said.startswith("Waiting for the scheduler")
    for script, finished in (("lost", 0), ("queued", 1)):
        subprocess.run(["sh", script], check=True)
        assert len(list(cluster.jobs.FOLDER.glob("?" * 32 + ".exit"))) == finished


def test_a_refused_request_is_not_repeated(cluster):
    program(cluster.submitter, "echo 1 >> asked; echo No queue 2: contact us >&2; exit 1")

    with pytest.raises(SystemExit, match="did not take the job: No queue 2"):
        cluster.submit()
    assert cluster.text("asked") == "1"


def test_a_job_that_vanishes_has_failed(cluster):
    cluster.submit()
    cluster.query_fails(cluster.replies.unknown)

    assert cluster.status() == "failed"
    assert "stopped by the scheduler" in cluster.causes()[0]


def test_a_job_that_can_never_start_is_cancelled_and_has_failed(cluster):
    cluster.submit()
    program(cluster.query, f'echo "{cluster.replies.stuck}"')

    assert cluster.status() == "failed"
    assert cluster.text("cancelled") == cluster.replies.job
    assert "could not start" in cluster.causes()[0]


@pytest.mark.parametrize("case", ["killed", "still going", "id reused"])
def test_only_the_jobs_of_a_killed_run_are_cancelled(cluster, monkeypatch, case):
    cluster.submit()
    name = next(word for word in cluster.text("asked").split() if word.startswith("offshift"))
    program(cluster.query, f"echo {'other' if case == 'id reused' else name}")
    if case != "still going":
        cluster.jobs.RUN.rmdir()
    monkeypatch.setattr(cluster.jobs, "RUN", cluster.folder)

    cluster.submit()

    assert cluster.text("cancelled") == (cluster.replies.job if case == "killed" else "")


@pytest.mark.parametrize("cluster", ["sge"], indirect=True)
@pytest.mark.parametrize(
    ("consumable", "asked"),
    [("YES", "mem_free=1501M"), ("JOB", "mem_free=3001M"), ("NO", "mem_free=3001M")],
)
def test_sge_is_asked_for_the_memory_that_it_can_reserve(cluster, consumable, asked):
    rows = f"h_vmem h_vmem MEMORY <= YES NO 0 0\nmem_free mf MEMORY <= YES {consumable} 0 0"
    program(cluster.folder / "qconf", f'echo "{rows}"')

    cluster.submit()

    assert f"-l {asked} " in cluster.text("asked")
    assert ("none can be reserved" in cluster.said) == (consumable == "NO")


def test_a_killed_runs_job_stops_and_its_output_is_not_taken(tiny, clean):
    """Through Snakemake, from paths with a space, and with a `python3` that does not work."""
    tools = tiny.root / "tools"
    tools.mkdir()
    (tools / "venv").symlink_to(sys.prefix)
    program(tools / "python3", "exit 1")
    program(tools / "sbatch", "cat > job$$; setsid sh job$$ > job$$.log 2>&1 & echo $$")
    program(tools / "squeue", 'echo "$4"')
    options = {
        "python": tools / "venv/bin/python",
        "env": {"PATH": f"{tools}:{os.environ['PATH']}", "OFFSHIFT_SCHEDULER": "slurm"},
    }
    profile = ("--profile", tiny.root / "profiles/cluster", "--seconds-between-status-checks", "1")
    (tiny.results / "worlds/pond.npz").unlink()

    with tiny.waiting_in("build_world before", *profile, **options) as killed:
        killed.kill()
        killed.wait()
        tiny.write(Ingredients(gamma=True))
        tiny.build()
        # Only the end of its run can end the old job, which is still held before its work.
        tiny.wait_until(lambda: list(tiny.root.glob(".snakemake/cluster/" + "?" * 32 + ".exit")))

    assert tiny.table() == clean(Ingredients(gamma=True)).table()
    assert tiny.stale() == set()
