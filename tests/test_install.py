"""The wheel, unpacked away from the checkout and used in an empty folder."""

import os
import subprocess
import sys

import pandas as pd
import pytest
from checkout import REPOSITORY

from offshift.cli.main import main
from offshift.cli.run import snakemake_arguments


def test_the_wheel_carries_the_workflow(tmp_path):
    site, folder = tmp_path / "site-packages", tmp_path / "my study"
    folder.mkdir()
    pip = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-build-isolation",
        "--no-index",
    ]
    subprocess.run([*pip, "--target", site, REPOSITORY], check=True, capture_output=True)

    def offshift(*arguments):
        done = subprocess.run(
            [sys.executable, site / "bin/offshift", *arguments],
            cwd=folder,
            env=os.environ | {"PYTHONPATH": str(site)},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout + done.stderr

    offshift("init")
    config = folder / "config.yaml"
    config.write_text(config.read_text().replace("alphas: [0, 0.5, 1]", "alphas: [0.25]"))
    small = "calibration={envs: [frozenlake], episodes: [20], datasets: 3}"
    output = offshift("run", "--printshellcmds", "--config", "run=[calibration]", small)

    assert str(site / "offshift/workflow/runner.py") in output
    assert set(pd.read_csv(folder / "results/tables/calibration.csv")["alpha"]) == {0.25}
    assert "results/quick/report.html" in offshift("run", "quick", "--dry-run")
    assert os.access(site / "offshift/bundle/profiles/cluster/submit", os.X_OK)


def test_init_keeps_an_existing_config(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "config.yaml").write_text("mine")

    assert main(["init"]) == 2
    assert "config.yaml already exists" in capsys.readouterr().err
    assert (tmp_path / "config.yaml").read_text() == "mine"


def test_run_lays_files_over_a_preset_and_finds_bundled_profiles(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.yaml").write_text("seeds: [1]")

    words = snakemake_arguments(["quick", "-n", "--configfile", "a.yaml", "--profile", "slurm"])

    configs = ["--configfile", str(REPOSITORY / "configs/quick.yaml"), "a.yaml"]
    profile = ["--profile", str(REPOSITORY / "profiles/slurm")]
    snakefile = ["--snakefile", str(REPOSITORY / "Snakefile")]
    assert words == [*configs, *profile, "--logger", "offshift", *snakefile, "-n"]


@pytest.mark.parametrize(("word", "message"), [("quik", "The presets are"), ("a.yaml", "no such")])
def test_run_names_a_preset_that_is_missing(word, message, capsys):
    assert main(["run", word]) == 2
    assert message in capsys.readouterr().err
