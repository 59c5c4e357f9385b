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


# What each command prints, by the first of these keys that it holds.
PRINTS = {
    "compare.yaml": "compare_estimator +24\n",
    "fine_tuning_doorkey.yaml": "run_dqn +10\n",
    "my_world.yaml": "compare_learner +6\n",
    "published.yaml": "import_dataset +6\n",
    "pdf svg latex": "latex +1\n",
    "seeds=[1, 2, 3, 4]": "train_teacher +12\n",
    "quick": "train_teacher +1\n",
    "snakemake": "train_teacher +9\n",
    "offshift run": "write_report +1\n",
    "offshift init": "Wrote config.yaml",
    "offshift assess": "The data supports a better policy. It differs in 4 of 4 states",
}
EXAMPLES_PRINT = {
    "import gymnasium": "P . . .\n. W . -\n. . . .\n. . + .",
    "from offshift.files import load_arrays": "down",
}


def expected(line):
    return next(pattern for key, pattern in PRINTS.items() if key in line)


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

    assert re.search(expected(line), run(f"{line} --dry-run", fresh.root))


def test_the_offshift_commands_run_in_order(fresh):
    (fresh.root / "config.yaml").unlink()
    lines = [line for line in LINES if re.match(r"(\.venv/bin/)?offshift (?!export)", line)]

    assert len(lines) >= 3
    for line in lines:
        assert re.search(expected(line), run(line, fresh.root)), line


@pytest.mark.parametrize(
    "code",
    [code for code in blocks("python") if "train_teacher" not in code],
    ids=lambda code: code.splitlines()[0],
)
def test_a_python_example_prints_its_answer(finished, code):
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=finished.root, text=True)

    assert printed.strip() == EXAMPLES_PRINT[code.splitlines()[0]]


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
