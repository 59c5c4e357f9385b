warm = study.warm_start
RESULTS["warm_start"] = [f"{OUT}/tables/warm_start.csv", f"{OUT}/figures/warm_start.png"]
RESULTS["warm_start"] += [
    f"{OUT}/tables/warm_start_sweep.csv",
    f"{OUT}/figures/warm_start_sweep.png",
]


rule make_starts:
    """Starting Q tables, from one set of logs for tuning and another for the reported runs."""
    input:
        world=f"{OUT}/worlds/{{env}}.npz",
        online=tabular.online_world,
    output:
        starts=f"{OUT}/online/{{env}}/{{scenario}}/starts.npz",
    log:
        log_for("make_starts", "{env}/{scenario}"),
    group:
        "warm_start"
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=need(1500),
        runtime=need(10),
    params:
        job=job(
            "make_starts",
            tabular.scenario,
            gamma=warm.q_learning.gamma,
            **warm.model_dump(include={"tuning_runs", "datasets", "seed"}),
        ),
        files=files,
    shell:
        RUN


rule tune_q_learning:
    """Try every start at every point of the grid."""
    input:
        online=tabular.online_world,
        starts=f"{OUT}/online/{{env}}/{{scenario}}/starts.npz",
    output:
        tuning=f"{OUT}/online/{{env}}/{{scenario}}/tuning.json",
    log:
        log_for("tune_q_learning", "{env}/{scenario}"),
    group:
        "warm_start"
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=need(2000),
        runtime=need(20),
    params:
        job=job(
            "tune_q_learning",
            **warm.model_dump(include={"q_learning", "learning_rates", "epsilons", "seed"}),
        ),
        files=files,
    shell:
        RUN


rule run_q_learning:
    """The reported runs, each start at its best point."""
    input:
        online=tabular.online_world,
        starts=f"{OUT}/online/{{env}}/{{scenario}}/starts.npz",
        tuning=f"{OUT}/online/{{env}}/{{scenario}}/tuning.json",
    output:
        curves=f"{OUT}/online/{{env}}/{{scenario}}/curves.npz",
    log:
        log_for("run_q_learning", "{env}/{scenario}"),
    group:
        "warm_start"
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=need(2000),
        runtime=need(20),
    params:
        job=job(
            "run_q_learning", **warm.model_dump(include={"q_learning", "runs", "seed", "learn_in"})
        ),
        files=files,
    shell:
        RUN


rule tabulate_warm_start:
    """The main comparison, every scenario, and the starting tables themselves."""
    input:
        curves=tabular.warm_start_files("curves.npz"),
    output:
        main=report(f"{OUT}/tables/warm_start.csv", category="Warm start"),
        sweep=report(f"{OUT}/tables/warm_start_sweep.csv", category="Warm start"),
        starts=report(f"{OUT}/tables/start_tables.csv", category="Warm start"),
    log:
        log_for("tabulate_warm_start"),
    localrule: True
    conda:
        ENV
    params:
        job=job("tabulate_warm_start"),
        files=files,
    shell:
        RUN


rule plot_warm_start:
    """Learning curves of the main comparison, and regret in every scenario."""
    input:
        curves=tabular.warm_start_files("curves.npz"),
    output:
        curves=report(f"{OUT}/figures/warm_start.png", category="Warm start"),
        sweep=report(f"{OUT}/figures/warm_start_sweep.png", category="Warm start"),
    log:
        log_for("plot_warm_start"),
    localrule: True
    conda:
        ENV
    params:
        job=job("plot_warm_start"),
        files=files,
    shell:
        RUN
