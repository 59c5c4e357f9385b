warm = study.warm_start
RESULTS["warm_start"] = [f"{OUT}/tables/warm_start.csv", f"{OUT}/figures/warm_start.png"]
RESULTS["warm_start"] += [
    f"{OUT}/tables/warm_start_sweep.csv",
    f"{OUT}/figures/warm_start_sweep.png",
]


use rule step as make_starts with:
    """Starting Q tables, from one set of logs for tuning and another for the reported runs."""
    input:
        world=tabular.task,
        online=tabular.online_world,
    output:
        starts=f"{OUT}/online/{{env}}/{{scenario}}/starts.npz",
    group:
        "warm_start"
    resources:
        mem_mb=need(3000),
        runtime=need(10),
    params:
        job=job(
            "make_starts",
            tabular.scenario,
            check=partial(checks.check_warm_start, tabular),
            gamma=warm.q_learning.gamma,
            **warm.model_dump(include={"tuning_runs", "datasets", "seed"}),
        ),


use rule step as tune_q_learning with:
    """Try every start at every point of the grid."""
    input:
        online=tabular.online_world,
        starts=f"{OUT}/online/{{env}}/{{scenario}}/starts.npz",
    output:
        tuning=f"{OUT}/online/{{env}}/{{scenario}}/tuning.json",
    group:
        "warm_start"
    resources:
        mem_mb=need(2000),
        runtime=need(20),
    params:
        job=job(
            "tune_q_learning",
            **warm.model_dump(include={"q_learning", "learning_rates", "epsilons", "seed"}),
        ),


use rule step as run_q_learning with:
    """The reported runs, each start at its best point."""
    input:
        online=tabular.online_world,
        starts=f"{OUT}/online/{{env}}/{{scenario}}/starts.npz",
        tuning=f"{OUT}/online/{{env}}/{{scenario}}/tuning.json",
    output:
        curves=f"{OUT}/online/{{env}}/{{scenario}}/curves.npz",
    group:
        "warm_start"
    resources:
        mem_mb=need(2000),
        runtime=need(20),
    params:
        job=job(
            "run_q_learning",
            **warm.model_dump(include={"q_learning", "runs", "seed", "learn_in"}),
        ),


use rule step as tabulate_warm_start with:
    """The main comparison, every scenario, and the starting tables themselves."""
    input:
        curves=tabular.warm_start_files("curves.npz"),
    output:
        main=report(f"{OUT}/tables/warm_start.csv", category="Warm start"),
        sweep=report(f"{OUT}/tables/warm_start_sweep.csv", category="Warm start"),
        starts=report(f"{OUT}/tables/start_tables.csv", category="Warm start"),
    localrule: True
    params:
        job=job("tabulate_warm_start"),


use rule step as plot_warm_start with:
    """Learning curves of the main comparison, and regret in every scenario."""
    input:
        curves=tabular.warm_start_files("curves.npz"),
    output:
        curves=report(f"{OUT}/figures/warm_start.{{format}}", category="Warm start"),
        sweep=report(f"{OUT}/figures/warm_start_sweep.{{format}}", category="Warm start"),
    localrule: True
    params:
        job=job("plot_warm_start"),
