"""The manual's commands and examples work as written. test_assess_command.py has the tutorials'."""

import os
import re
import shlex
import subprocess
import sys

import pytest
import yaml
from checkout import REPOSITORY
from test_config import study

PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]


def blocks(language):
    texts = (page.read_text() for page in PAGES if page.name not in ("your-logs.md", "features.md"))
    return [block for text in texts for block in re.findall(f"```{language}\n(.*?)```", text, re.S)]


LINES = dict.fromkeys(line for block in blocks("bash") for line in block.splitlines())


def run(line, folder):
    words, environment = shlex.split(line), dict(os.environ)
    while "=" in words[0]:
        environment.update([words.pop(0).split("=", 1)])
    words[0] = words[0].removeprefix(".venv/bin/")
    command = [sys.executable, "-m", *words]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


# Conda is not always there. The rest plan their jobs, and the quick preset shows that jobs run.
@pytest.mark.parametrize(
    "line", [line for line in LINES if "snakemake " in line and "conda" not in line]
)
def test_a_snakemake_command_plans_its_jobs(fresh, line):
    (fresh.root / "FOLDER").mkdir()
    for name in ("Uniform", "NonUniform"):
        (fresh.root / f"FOLDER/DatasetAfter{name}.csv").touch()

    assert "write_report" in run(f"{line} --dry-run", fresh.root)


def test_the_offshift_commands_run_in_order(fresh):
    (fresh.root / "config.yaml").unlink()
    lines = [line for line in LINES if re.match(r"(\.venv/bin/)?offshift (?!export)", line)]

    outputs = [run(line, fresh.root) for line in lines]

    assert len(outputs) >= 3
    assert all(outputs)


@pytest.mark.parametrize(
    "code",
    [code for code in blocks("python") if "train_teacher" not in code],
    ids=lambda code: code.splitlines()[0],
)
def test_a_python_example_prints_something(finished, code):
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=finished.root, text=True)

    assert printed.strip()


@pytest.mark.parametrize("text", blocks("yaml"), ids=lambda text: text.splitlines()[0])
def test_a_config_example_is_valid(text):
    assert study(yaml.safe_load(text)) != study({})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_snakemakes_own_report_is_written(built):
    built.run("all", "--report", "workflow.html")

    assert "gridworld.csv" in (built.root / "workflow.html").read_text()


def test_the_export_command_writes_the_quick_presets_dataset(built):
    (line,) = (line for line in LINES if line.startswith("offshift export"))

    assert "Wrote 2,000 transitions" in run(line, built.root)


def test_the_first_study_in_python_finds_the_optimum_three_ways(tmp_path):
    (code,) = (block for block in blocks("python") if "train_teacher" in block)

    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)

    found = {name: float(value) for name, value in map(str.split, printed.splitlines()[1:])}
    assert found.pop("reward") > 0.9
    assert found == pytest.approx(dict.fromkeys(["best", "true", "estimated"], 0.638), abs=0.006)
