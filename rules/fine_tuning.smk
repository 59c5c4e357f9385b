from offshift.workflow.fine_tuning import FineTuningPlan

tuner = FineTuningPlan(study, OUT)
RESULTS["fine_tuning"] = [f"{OUT}/tables/fine_tuning.csv", f"{OUT}/figures/fine_tuning.png"]


use rule step as tune_dqn with:
    """Try every start at every point of the grid, on a log that no reported run shares."""
    input:
        world=WORLD,
        made_by=tuner.made_by,
        target_folder=ancient(tuner.target_folder),
    output:
        runs=f"{tuner.folder}/tuning{{seed}}.json",
    resources:
        mem_mb=need(tuner.megabytes),
        runtime=need(tuner.tuning_minutes),
        gpu=tuner.gpus,
    params:
        job=job(
            "tune_dqn",
            tuner.trial,
            **study.fine_tuning.model_dump(include={"learning_rates", "epsilons"}),
        ),


use rule step as run_dqn with:
    """One seed's reported runs, each start at its best point."""
    input:
        world=WORLD,
        made_by=tuner.made_by,
        target_folder=ancient(tuner.target_folder),
        teacher=tuner.teacher,
        tuning=tuner.tuning(),
    output:
        runs=f"{tuner.folder}/seed{{seed}}.json",
    resources:
        mem_mb=need(tuner.megabytes),
        runtime=need(tuner.minutes),
        gpu=tuner.gpus,
    params:
        job=job("run_dqn", tuner.trial),


use rule step as tabulate_fine_tuning with:
    """Each start's measures over seeds, and the runs and curves behind them."""
    input:
        runs=tuner.runs(),
    output:
        summary=report(f"{OUT}/tables/fine_tuning.csv", category="Warm start"),
        runs=report(f"{OUT}/tables/fine_tuning_runs.csv", category="Warm start"),
        curves=report(f"{OUT}/tables/fine_tuning_curves.csv", category="Warm start"),
    localrule: True
    params:
        job=job("tabulate_fine_tuning"),


use rule step as plot_fine_tuning with:
    """Each start's learning curve."""
    input:
        curves=f"{OUT}/tables/fine_tuning_curves.csv",
    output:
        figure=report(f"{OUT}/figures/fine_tuning.{{format}}", category="Warm start"),
    localrule: True
    params:
        job=job("plot_fine_tuning"),
