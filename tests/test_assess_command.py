"""The command, its files, its rules and the tutorial."""

import csv
import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import offshift
from offshift.assessment.outputs import FILES
from offshift.cli.main import main

ROOT = Path(__file__).parents[1]
TUTORIAL = (ROOT / "docs" / "your-logs.md").read_text(encoding="utf-8")
EXAMPLE = "examples/trials.csv --gamma 0.95 --policy examples/always_discount.csv"


@pytest.fixture(autouse=True)
def in_a_folder_with_the_examples(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


def assess(arguments: str) -> int:
    return main(["assess", *shlex.split(arguments)])


def summary(folder: str) -> dict:
    return json.loads(Path(folder, "summary.json").read_text())


def blocks(language: str, page: str = TUTORIAL) -> list[str]:
    return re.findall(f"```{language}\n(.*?)```", page, flags=re.DOTALL)


def test_the_tutorial_runs_and_prints_what_it_shows(capsys: pytest.CaptureFixture[str]) -> None:
    for command in blocks("bash"):
        assert assess(command.removeprefix("offshift assess")) == 0
    exec(blocks("python")[0], {})

    printed = capsys.readouterr().out
    assert all(part in printed for block in blocks("text") for part in block.strip().split("\n\n"))
    assert Path("examples/trials.csv").read_text().startswith(blocks("csv")[0])
    assert summary("third") == summary("first")
    ours, _, improved = summary("second")["comparisons"]
    assert summary("second")["ranking"] == ["policy", "always_discount"]
    assert ours["gain"] == improved["gain"]


def test_the_tutorial_on_features_finds_the_truth(capsys: pytest.CaptureFixture[str]) -> None:
    page = (ROOT / "docs" / "features.md").read_text(encoding="utf-8")
    made = subprocess.check_output([sys.executable, "examples/make_offers.py"], text=True)
    for command in blocks("bash", page)[:2]:
        assert main(shlex.split(command)[1:]) == 0
    exec(blocks("python", page)[0], {})

    assert Path("examples/offers.csv").read_text() == (ROOT / "examples/offers.csv").read_text()
    printed = capsys.readouterr().out
    assert all(part in printed for part in ("plan is 'pro': 'upgrade'", "['coupon' 'upgrade']"))
    behavior, best = map(float, re.findall(r"\d+\.\d", made))
    for row, truth in zip(summary("offers")["estimates"], (behavior, best, best), strict=True):
        assert row["low"] <= truth <= row["high"]


def test_a_policy_may_be_a_function_or_a_stored_one(capsys: pytest.CaptureFixture[str]) -> None:
    world = offshift.make_world("FrozenLake-v1", gamma=0.9)
    best = offshift.solve(world)
    offshift.collect(world, best, rows=20_000, epsilon=0.3).to_pandas().to_csv("log.csv")
    best.save("best.npz")
    Path("my_rules.py").write_text("def up(states):\n    return 0 * states['state'] + 3\n")

    assert assess("log.csv --gamma 0.9 --policy my_rules:up --policy best.npz --out out") == 0
    assert assess("log.csv --gamma 0.9 --policy my_rules:down --out other") == 2

    rows = {row["policy"]: row for row in reversed(summary("out")["estimates"])}
    assert rows["best"]["low"] <= offshift.evaluate(world, best).value <= rows["best"]["high"]
    assert rows["up"]["value"] == pytest.approx(0)
    assert "my_rules:down is no file, and cannot be imported" in capsys.readouterr().err


def test_the_example_is_what_its_script_makes_and_the_intervals_hold_its_truths() -> None:
    made = subprocess.run(
        [sys.executable, "examples/make_trials.py"], check=True, capture_output=True, text=True
    )
    assess(f"{EXAMPLE} --out out")

    assert Path("examples/trials.csv").read_text() == (ROOT / "examples/trials.csv").read_text()
    truths = dict(
        zip(("behavior", "target", "improved"), re.findall(r"\d+\.\d", made.stdout), strict=True)
    )
    for row in summary("out")["estimates"]:
        assert row["low"] <= float(truths[row["policy"]]) <= row["high"]


def test_the_rules_match_the_command_and_rerun_only_what_changed() -> None:
    Path("mine.yaml").write_text(blocks("yaml")[0])
    command = [sys.executable, "-m", "snakemake", "-s", ROOT / "Snakefile", "--cores", "1"]
    command += ["--configfile", "mine.yaml"]
    subprocess.run(command, check=True, capture_output=True)
    assess(f"{EXAMPLE} --out out")

    for name in FILES:
        assert (
            Path("results/mine/assess/trials", name).read_bytes() == Path("out", name).read_bytes()
        )
    policy = Path("examples/always_discount.csv")
    policy.write_text(policy.read_text().replace("keen,discount", "keen,wait"))
    plan = subprocess.run([*command, "-n"], check=True, capture_output=True, text=True).stdout
    planned = set(re.findall(r"rule (\w+):", plan))
    assert planned & {"read_log", "improve_policy", "summarize_log", "report_log"} == {
        "summarize_log",
        "report_log",
    }


def test_a_spreadsheets_copy_of_log_and_policy_gives_the_same_result() -> None:
    log = Path("examples/trials.csv").read_text().replace(",-4,", ",-4.25,")
    policy = "state,action,probability\nnew,email,0.5\nnew,wait,0.5\n"
    policy += "browsing,call,1\nkeen,wait,1\nidle,wait,1\n"
    for name, text in (("log", log), ("policy", policy)):
        Path(f"{name}.csv").write_text(text)
        header, rows = text.replace(",", "; ").replace(".", ",").split("\n", 1)
        copy = f"\ufeffExport of May\n\n{header.upper()}\n;;\n{rows}\n".replace("\n", "\r\n")
        Path(f"{name}_copy.csv").write_bytes(copy.encode())

    assess("log.csv --gamma 0.9 --policy policy.csv --out clean")
    assess("log_copy.csv --gamma 0.9 --policy policy_copy.csv --out copy")

    assert summary("copy") | {"log": "log.csv"} == summary("clean")


def test_labels_stay_text_in_the_page_the_terminal_and_a_spreadsheet(
    capsys: pytest.CaptureFixture[str],
) -> None:
    labels = ["NA", "007", "=1+1", "'=1+1", "<b>", "@sum", "-3", "\x1b[2J", 'a,"b"']
    with Path("log.csv").open("w", newline="") as file:
        rows = [[label, label, 1, 1] for label in labels]
        csv.writer(file).writerows([["state", "action", "reward", "terminal"], *rows])

    assert assess("log.csv --gamma 0.9 --out out") == 0
    assert assess("log.csv --gamma 0.9 --policy out/policy.csv --out again") == 0

    with Path("out/policy.csv").open(newline="") as file:
        written = {row["state"] for row in csv.DictReader(file)}
    assert written == {*labels} - {"=1+1", "@sum"} | {"''=1+1", "'@sum"}
    target = next(row for row in summary("again")["estimates"] if row["policy"] == "target")
    assert (target["value"], target["unsupported"]) == (pytest.approx(1), 0)
    page = Path("out/report.html").read_text()
    assert "&lt;b&gt;" in page
    assert "<b>" not in page
    assert not re.search(r'(src|href)="(?!data:|#)', page)
    assert re.findall(r'href="#(\w+)"', page) == re.findall(r'<h2 id="(\w+)"', page)
    assert "\x1b" not in capsys.readouterr().out


def test_options_reach_the_reader() -> None:
    Path("log.csv").write_text("x,y,go,pay,next_x,next_y\n0,0,up,-1,0,1\n0,1,up,4,1,1\n")

    status = assess(
        "log.csv --gamma 0.5 --out out --column state=x,y --column action=go --column reward=pay "
        "--start-states '0|0' --terminal-states '1|1' --actions up down --reward-range -2 5"
    )

    assert status == 0
    assert summary("out")["estimates"][0]["value"] == pytest.approx(1)
    assert summary("out")["coverage"]["pairs"] == 4


def test_bad_input_leaves_no_output(capsys: pytest.CaptureFixture[str]) -> None:
    Path("bad.csv").write_text("state,action\nnew,wait\n")

    assert assess("examples/trials.csv --gamma 0.9 --policy bad.csv --out out") == 2

    assert "bad.csv: the policy reaches state" in capsys.readouterr().err
    assert not Path("out").exists()


def test_only_an_earlier_assessment_is_ever_replaced() -> None:
    shutil.copy("examples/always_discount.csv", "policy.csv")
    mine = Path("policy.csv").read_text()

    assert assess("examples/trials.csv --gamma 0.9 --out .") == 2
    assert assess("examples/trials.csv --gamma 0.9 --out out") == 0
    assert assess("examples/trials.csv --gamma 0.5 --out out") == 0
    Path("out/policy.csv").write_text(mine)
    assert assess("examples/trials.csv --gamma 0.9 --policy out/policy.csv --out out") == 2

    assert Path("policy.csv").read_text() == Path("out/policy.csv").read_text() == mine
    assert summary("out")["gamma"] == 0.5


def test_a_reader_that_stops_early_gets_no_traceback() -> None:
    command = [sys.executable, "-m", "offshift", "assess", *EXAMPLE.split(), "--out", "out"]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    process.stdout.close()

    assert (process.stderr.read(), process.wait()) == (b"", 0)
    assert summary("out")["ranking"] == ["target"]
