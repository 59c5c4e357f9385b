"""What is refused before any job. The quick preset, which passes every check, is the quiet case."""

import pytest
import torch

from offshift.cli.main import main
from offshift.errors import InputError
from offshift.workflow.config_files import check_yaml
from offshift.workflow.machine import check_networks

HUGE = [10_000] * 2_000
ABSENT = "cuda:99" if torch.backends.mps.is_available() else "mps"


@pytest.mark.parametrize(
    ("part", "setting", "message"),
    [
        ("ope", "environments={frozenlake: {gymnasium: Lake-v9}}", "cannot make Lake-v9"),
        ("ope", "environments={frozenlake: {kwargs: {slipery: false}}}", "slipery"),
        ("ope", "environments={frozenlake: {kwargs: {map_name: null}}}", "a different world"),
        ("warm_start", "warm_start={tuning_runs: 9000000}", "Use fewer datasets"),
        ("gridworld", "models={tree: {estimator: sklearn.tree.Oak}}", "models.tree: sklearn.tree"),
        ("gridworld", f"models={{mlp: {{device: '{ABSENT}'}}}}", ABSENT),
    ],
    ids=["id", "argument", "random", "size", "class", "device"],
)
def test_a_run_that_cannot_work_starts_no_job(fresh, part, setting, message):
    last = fresh.run(part, "--config", setting, succeeds=False).splitlines()[-1]

    assert last.startswith("error: ")
    assert message in last
    assert not (fresh.root / "results").exists()


def test_a_network_must_fit_in_memory():
    check_networks({"mlp": {"hidden": [64, 64], "batch": 256}, "arguments": {"hidden": HUGE}})

    with pytest.raises(InputError, match=r"needs at least 3,198 GB"):
        # 1,999 layers of 10^8 weights, at 16 bytes each.
        check_networks({"mlp": {"hidden": HUGE, "batch": 1}})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seeds: [1]\nrun: [ope\nlogs: []\n", "mine.yaml, line 3: not valid YAML.* from line 2"),
        ("seeds: [1]\n\tlogs: []\n", "mine.yaml, line 2: not valid YAML"),
        ("- seeds\n", "mine.yaml: should hold `key: value` lines"),
    ],
)
def test_malformed_yaml_is_named_with_its_line(tmp_path, text, message):
    path = tmp_path / "mine.yaml"
    path.write_text("seeds: [1]\n")
    assert check_yaml(path) == path

    path.write_text(text)
    with pytest.raises(InputError, match=message):
        check_yaml(path)


def test_both_commands_check_their_yaml(fresh, capsys):
    config = fresh.root / "config.yaml"
    config.write_text("seeds: [1]\nrun: a: b\n")

    assert main(["run", str(config)]) == 2
    for output in (capsys.readouterr().err, fresh.run("all", succeeds=False)):
        assert "config.yaml, line 2: not valid YAML" in output
        assert "Traceback" not in output
