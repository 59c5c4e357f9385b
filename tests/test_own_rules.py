"""The examples of docs/own-rules.md, run as they stand there."""

import json
import re

import pandas as pd
import pytest
from checkout import REPOSITORY

from offshift.parquet import read_parquet

PAGE = (REPOSITORY / "docs/own-rules.md").read_text()
PLAIN_RULES, CONFIG, STEP_RULE, SCRIPT = re.findall(r"```\w+\n(.*?)```", PAGE, re.DOTALL)
OWN = ("--config", "rules=[own.smk]")


def test_a_users_rules_make_a_log_and_a_dataset_that_ours_read(fresh):
    rules = fresh.root / "examples/own_rules.smk"
    assert rules.read_text() == PLAIN_RULES
    fresh.append("configs/own.yaml", CONFIG)
    dataset = "results/own/gridworld/4x4/seed1/fast/few.parquet"

    fresh.run("logs", dataset, preset="own")

    assert len(read_parquet(fresh.root / dataset)["player"]) == 100
    summary = json.loads((fresh.root / "results/own/assess/early/summary.json").read_text())
    trials = pd.read_csv(fresh.root / "examples/trials.csv")
    assert summary["transitions"] == (trials["episode"] <= 200).sum()
    rules.write_text(PLAIN_RULES.replace("episodes=200", "episodes=300"))
    planned = fresh.planned("logs", dataset, preset="own")
    assert {"early_trials", "read_log"} <= set(planned)
    assert "import_dataset" not in planned


def test_a_users_step_runs_and_reruns_when_its_script_changes(tiny):
    tiny.append("own.smk", STEP_RULE)
    tiny.append("count_rows.py", SCRIPT)

    tiny.run("count_rows", *OWN, preset="tiny")

    rows = len(tiny.table().splitlines()) - 1
    assert (tiny.results / "rows.txt").read_text() == f"{rows} estimates\n"
    tiny.append("count_rows.py")
    assert tiny.planned("count_rows", *OWN, preset="tiny") == {"count_rows": 1}


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        (("text=", ""), "needs a name"),
        (("{OUT}/rows", "rows"), "lie under"),
        (("{OUT}/tables/ope", "lost"), "there is no file lost.csv"),
    ],
)
def test_a_step_that_could_not_be_recorded_is_refused(tiny, wrong, message):
    tiny.append("own.smk", STEP_RULE.replace(*wrong))
    tiny.append("count_rows.py", SCRIPT)

    last = tiny.run("count_rows", *OWN, preset="tiny", succeeds=False).splitlines()[-1]

    assert last.startswith("error: rule count_rows")
    assert message in last
