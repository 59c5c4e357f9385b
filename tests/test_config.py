import copy
import json
import tomllib
from importlib import metadata

import pytest
from checkout import REPOSITORY
from packaging.requirements import Requirement
from snakemake.common.configfile import load_configfile
from snakemake.utils import update_config

from offshift.errors import InputError
from offshift.settings.gridworld import at_size
from offshift.settings.study import load_study
from offshift.workflow.folder import results_folder

DEFAULTS = load_configfile(REPOSITORY / "config.yaml")
PRESETS = sorted((REPOSITORY / "configs").glob("*.yaml"))


def study(changes):
    config = copy.deepcopy(DEFAULTS)
    update_config(config, changes)
    return load_study(config)


@pytest.mark.parametrize("preset", PRESETS, ids=lambda path: path.stem)
def test_every_preset_is_valid_and_differs_from_the_default(preset):
    assert study(load_configfile(preset)) != study({})


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"models": {"poly": {"degree": 0}}}, r"models\.poly\.degree: "),
        ({"learners": {"fqi": {"td_weight": 0}}}, "learners.fqi: .*no loss"),
        ({"seed": 1}, "seed: unknown key"),
        ({"seeds": [1, 1]}, "seeds: lists 1 twice"),
        (
            {"teachers": {"fast": {"epsilon": 2}}},
            "teachers.fast.epsilon: .*less than or equal to 1",
        ),
        ({"teachers": {"fast": {"batch": True}}}, "teachers.fast.batch: should be a number"),
        ({"teachers": {"fast": {"replay": 10}}}, "teachers.fast: replay must be at least batch"),
        ({"teachers": {"fast": {"by_size": {"5x5": {"lr": 1}}}}}, "fast.by_size: lr: unknown key"),
        (
            {"gridworld": {"sizes": [4, 11]}},
            "gridworld.sizes.1: a 11×11 board has 207,345,600 rows",
        ),
        ({"gridworld": {"models": ["forest"]}}, "gridworld.models: 'forest' is not one of"),
        ({"gridworld": {"models": ["mlp", "paper_mlp"]}}, "would be called 'mlp'"),
        ({"sweep": {"grid": [{"gama": [0.5]}]}}, "sweep.grid: gama: unknown key"),
        (
            {"datasets": {"uniform": {"file": "a.csv"}}},
            "datasets.uniform.file: set gridworld.sizes",
        ),
    ],
)
def test_a_bad_setting_is_named(changes, message):
    with pytest.raises(InputError, match=message):
        study(changes)


def test_values_from_the_command_line_regain_their_types():
    arguments = {"alpha": "1e-3", "shuffle": "false", "solver": "adam", "hidden_layer_sizes": ["8"]}

    model = study({"models": {"paper_mlp": {"arguments": arguments}}}).models["paper_mlp"]

    typed = {"alpha": 0.001, "shuffle": False, "solver": "adam", "hidden_layer_sizes": [8]}
    assert model.arguments == typed | {"max_iter": 300}


@pytest.mark.parametrize("word", ["false", "False"])
def test_an_environment_is_not_handed_false_as_true_text(word):
    changes = {"environments": {"frozenlake": {"kwargs": {"is_slippery": word, "map_name": "8x8"}}}}

    kwargs = study(changes).environments["frozenlake"].kwargs

    assert kwargs == {"is_slippery": False, "map_name": "8x8"}


def test_changes_by_size_hold_from_that_size_up():
    teacher = study({}).teachers["paper"]

    assert [at_size(teacher, size)["batch"] for size in (3, 4, 5, 6, 9)] == [
        200,
        200,
        500,
        800,
        800,
    ]


def test_a_preset_writes_under_its_own_name():
    assert results_folder("results", [], {}) == "results"
    assert results_folder("results", ["config.yaml"], {}) == "results"
    assert results_folder("out/", ["a.yaml", "configs/b.yaml"], {}) == "out/b"
    assert results_folder("out", ["configs/b.yaml"], {"results": "out"}) == "out"


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("gridworld={sizes: [12]}", "418,141,152 rows"),
        (
            "datasets={from_file: {file: lost.csv}}",
            "datasets.from_file.file: there is no file lost.csv",
        ),
        ("models={tree: {estimator: lost.Model}}", "the module lost.Model"),
    ],
)
def test_snakemake_stops_before_any_job(fresh, setting, message):
    output = fresh.run("all", "--config", setting, succeeds=False)

    assert message in output
    assert "Traceback" not in output
    assert not (fresh.root / "results").exists()


@pytest.mark.parametrize(("preset", "teachers"), [("table5", 7 * 3), ("table6", 6 * 3)])
def test_the_papers_grids_plan_a_teacher_for_each_row_and_seed(fresh, preset, teachers):
    assert fresh.planned(preset=preset)["train_teacher"] == teachers


def test_the_manifest_holds_the_resolved_config_and_versions(finished):
    manifest = json.loads((finished.results / "manifest.json").read_text())

    assert load_study(manifest["settings"]) == study(
        load_configfile(REPOSITORY / "configs/quick.yaml")
    )
    assert manifest["versions"]["torch"] == metadata.version("torch")


def test_pip_and_conda_pin_the_same_versions():
    conda = load_configfile(REPOSITORY / "envs/offshift.yaml")["dependencies"][-1]["pip"]
    files = [REPOSITORY / f"envs/requirements{kind}.txt" for kind in ("", "-dev")]

    assert set(conda) < {line for file in files for line in file.read_text().splitlines()}


def test_the_package_accepts_the_pinned_versions_and_others():
    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]
    lines = (REPOSITORY / "envs/requirements.txt").read_text().splitlines()
    pinned = dict(line.split("==") for line in lines if "==" in line)

    for requirement in map(Requirement, project["dependencies"]):
        assert pinned[requirement.name] in requirement.specifier
        assert "==" not in str(requirement.specifier)
