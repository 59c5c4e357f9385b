"""Each kind of change reruns the rules that depend on it, and no others."""

import os
import re
import shutil

import pandas as pd
import pytest


def rules(*texts):
    return set(" ".join(texts).split())


CONFIG = "write_manifest write_report"
TABULATED = "gridworld_table paper_tables plot_methods"
SCORED = f"evaluate {TABULATED} write_report"
DRAWN = "plot_board plot_predictions"
DEGREE = "side_study_table plot_side_study"
FITTED = f"fit_polynomial fit_mlp fit_regressor {SCORED} {DRAWN} {DEGREE}"
COVERED = "measure_coverage coverage_table plot_visitation"
FROM_DATA = f"preprocess bridge_to_transitions fit_learner {FITTED} {COVERED}"
TEACHER = "train_teacher collect_uniform collect_play bridge_to_q_rows play_minigrid"
FROM_TEACHER = f"{TEACHER} plot_learning_curves {FROM_DATA}"
NEURAL_DICE = "train_neural_dice tabulate_estimates plot_estimates plot_neural_dice write_report"
Q_LEARNING = "run_q_learning tabulate_warm_start plot_warm_start write_report"
SELECTION = "compare_estimator compare_skipped selection_tables plot_selection write_report"
FINE_TUNED = "run_dqn tabulate_fine_tuning plot_fine_tuning write_report"
COMPARED = f"compare_learner compare_tables plot_compare {SELECTION}"

SETTINGS = {
    "teachers={fast: {epsilon: 0.2}}": rules(FROM_TEACHER),
    "datasets={non_uniform: {episodes: 400}}": rules("collect_play bridge_to_q_rows", FROM_DATA),
    "recipes={default: {bellman: paper}}": rules("preprocess", FITTED),
    "models={mlp: {updates: 301}}": rules("fit_mlp plot_predictions", SCORED),
    "learners={cql: {imitation_weight: 2}}": rules(
        "fit_learner bridge_to_q_rows tune_dqn", SCORED, FINE_TUNED
    ),
    "gridworld={minigrid: {games: 100}}": rules("play_minigrid", TABULATED),
    "gridworld={max_moves: 20}": rules("play_minigrid plot_board", SCORED, DEGREE),
    "ope={neural: {steps: 1999}}": rules(NEURAL_DICE),
    "warm_start={runs: 8}": rules(Q_LEARNING),
    "calibration={datasets: 11}": rules("calibrate tabulate_calibration plot_calibration"),
    "compare={training: {updates: 201}}": rules(COMPARED, "tune_dqn", FINE_TUNED),
    "compare={teacher_stages: [0.1]}": rules(SELECTION),
    # Neither is in use.
    "teachers={paper: {epsilon: 0.2}, fast: {by_size: {6x6: {duration: 5}}}}": set(),
}
MODULES = {
    "src/offshift/studies/gridworld/teacher.py": rules(FROM_TEACHER),
    "src/offshift/studies/gridworld/preprocess.py": rules("preprocess", FITTED),
    "src/offshift/studies/gridworld/polynomial.py": rules(
        "fit_polynomial plot_predictions", SCORED, DEGREE
    ),
    "src/offshift/worlds/minigrid_env.py": rules("play_minigrid write_report", TABULATED),
    "src/offshift/estimators/neural_dice.py": rules(NEURAL_DICE),
    "src/offshift/display/style.py": rules(
        DRAWN,
        "plot_methods plot_visitation plot_learning_curves plot_side_study plot_estimates",
        "plot_neural_dice plot_fine_tuning",
        "plot_calibration plot_warm_start plot_compare plot_selection report_log write_report",
    ),
    "src/offshift/report/templates/base.html": rules("report_log write_report"),
    "src/offshift/cli/run.py": set(),
    "scripts/measure_coverage.py": rules(COVERED, "write_report"),
}


def test_the_quick_preset_runs_every_rule_and_then_nothing(finished):
    logged = {path.name.removesuffix(".log") for path in (finished.results / "job_logs").iterdir()}
    text = "".join(file.read_text() for file in (finished.root / "rules").iterdir())
    with_a_job = set(re.findall(r"^use rule step as (\w+)", text, re.MULTILINE))

    # LaTeX is written only when it is asked for, and test_fine_tuning.py chooses a target.
    assert logged == with_a_job - {"latex", "choose_target"}
    assert "Nothing to be done" in finished.run("all")


@pytest.mark.parametrize("setting", SETTINGS)
def test_a_changed_setting(finished, setting):
    assert set(finished.planned("--config", setting)) == SETTINGS[setting] | rules(CONFIG)


@pytest.mark.parametrize("file", MODULES)
def test_an_edited_file(built, file):
    built.append(file)

    assert set(built.planned()) == MODULES[file]


def test_another_format_runs_only_the_figures(finished):
    planned = finished.planned("all", "pdf", "svg")

    assert {rule for rule in planned if not rule.startswith("plot_")} == {"pdf", "svg"}
    assert finished.planned("results/quick/figures/ope.svg") == {"plot_estimates": 1}


def test_an_added_model_runs_only_its_own_jobs(finished):
    planned = finished.planned("--config", "gridworld={models: [linear, poly, mlp, tree]}")

    once = rules(TABULATED, "plot_predictions", CONFIG)
    assert planned == dict.fromkeys(once, 1) | {
        "fit_polynomial": 3,
        "evaluate": 3,
        "plot_methods": 2,
    }


def test_an_added_seed_runs_only_its_own_jobs(finished):
    planned = finished.planned("--config", "seeds=[1, 2]")

    once = rules(
        TEACHER,
        "import_dataset make_logs estimate_values",
        "compare_teacher compare_datasets compare_evaluation_logs",
        "compare_tables plot_compare",
        SELECTION,
        FINE_TUNED,
        TABULATED,
        "coverage_table plot_learning_curves",
        DEGREE,
        NEURAL_DICE,
        CONFIG,
    )
    per_dataset = rules(
        "preprocess measure_coverage bridge_to_transitions fit_mlp fit_regressor fit_learner"
    )
    rest = {"fit_polynomial": 6, "evaluate": 16, "compare_learner": 2, "plot_methods": 2}
    assert planned == dict.fromkeys(once, 1) | dict.fromkeys(per_dataset, 3) | rest


def test_an_added_size_runs_only_its_own_jobs(built):
    collected = "gridworld={datasets: [uniform, non_uniform], sizes: %s}"
    built.run("all", "--config", collected % [4])

    planned = built.planned("--config", collected % [4, 5])

    once = rules(
        "solve_board train_teacher collect_uniform collect_play bridge_to_transitions",
        TABULATED,
        "play_minigrid coverage_table plot_learning_curves",
        CONFIG,
    )
    per_dataset = rules("preprocess measure_coverage fit_polynomial fit_mlp fit_regressor")
    assert planned == dict.fromkeys(once, 1) | dict.fromkeys(per_dataset, 2) | {
        "evaluate": 8,
        "plot_methods": 2,
    }


def test_a_removed_model_leaves_no_row(built):
    fewer = ("--config", "gridworld={models: [mlp, tree]}")
    before = pd.read_csv(built.results / "tables/gridworld.csv")

    assert set(built.planned(*fewer)) == rules(TABULATED, "plot_predictions", CONFIG)
    built.run("all", *fewer)

    after = pd.read_csv(built.results / "tables/gridworld.csv")
    pd.testing.assert_frame_equal(after, before.query("model != 'linear'").reset_index(drop=True))
    assert "linear" not in (built.results / "tables/paper_tables.md").read_text()


def test_a_removed_models_files_are_not_taken_as_current(built):
    score = "results/quick/gridworld/4x4/seed1/fast/uniform/default/tree.custom.json"
    config = built.root / "configs/quick.yaml"
    config.write_text(re.sub(r"\btree(?=[:\]])", "oak", config.read_text()))

    assert "tree.policy.npz is left from another config" in built.run(score, succeeds=False)


def test_touching_every_file_reruns_nothing(built):
    # Reversed, so that each input ends up newer than what was made from it.
    files = [path for path in built.root.rglob("*") if path.is_file()]
    for age, path in enumerate(sorted(files, key=os.path.getmtime, reverse=True)):
        os.utime(path, (10**9 + age, 10**9 + age))

    assert built.planned() == {}


def test_a_users_file_replaced_by_an_older_one_is_read_again(built):
    path = built.root / "examples/gridworld_rows.csv"
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:-1]))
    os.utime(path, (0, 0))

    assert set(built.planned()) == rules("import_dataset", FROM_DATA)


def test_a_users_own_regressor_runs_and_is_followed(built):
    built.append("own.py", "from sklearn.dummy import DummyRegressor\nfrom own_help import NAME\n")
    built.append("own_help.py", "NAME = 1\n")
    own = ("--config", "models={tree: {estimator: own.DummyRegressor}}")
    target = "results/quick/gridworld/4x4/seed1/fast/uniform/default/tree.custom.json"

    built.run(target, *own)
    assert built.planned(target, *own) == {}
    built.append("own_help.py")

    assert built.planned(target, *own) == {"fit_regressor": 1, "evaluate": 1}


def test_a_module_that_only_an_entry_point_loads_is_followed_in_this_copy(built):
    built.append("src/offshift/worlds/gridworld_env.py")

    assert "train_teacher" in built.planned()


def test_results_without_their_records_are_not_trusted(built):
    shutil.rmtree(built.results / ".offshift")

    assert built.planned() == built.planned("--forceall")
