RESULTS["ope"] = [f"{OUT}/tables/ope.csv", f"{OUT}/figures/ope.png"]
if study.ope.variants:
    RESULTS["ope"].append(f"{OUT}/figures/neural_dice.png")
if study.ope.error_datasets:
    RESULTS["ope"].append(f"{OUT}/tables/ope_error.csv")


rule make_logs:
    """Log the behaviour policy and the target itself."""
    input:
        world=f"{OUT}/worlds/{{env}}.npz",
    output:
        behavior=f"{OUT}/ope/{{env}}/seed{{seed}}/behavior.parquet",
        target=f"{OUT}/ope/{{env}}/seed{{seed}}/target.parquet",
    log:
        log_for("make_logs", "{env}/seed{seed}"),
    group:
        "ope"
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=need(tabular.log_megabytes),
        runtime=need(2),
    params:
        job=job("make_logs", rollouts=study.rollouts),
        files=files,
    shell:
        RUN


rule estimate_values:
    """Closed-form DICE and the baselines, beside the target log's own average."""
    input:
        world=f"{OUT}/worlds/{{env}}.npz",
        behavior=f"{OUT}/ope/{{env}}/seed{{seed}}/behavior.parquet",
        target=f"{OUT}/ope/{{env}}/seed{{seed}}/target.parquet",
    output:
        rows=f"{OUT}/ope/{{env}}/seed{{seed}}/estimates.json",
    log:
        log_for("estimate_values", "{env}/seed{seed}"),
    group:
        "ope"
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=need(tabular.log_megabytes),
        runtime=need(2),
    params:
        job=job("estimate_values", baselines=study.ope.baselines),
        files=files,
    shell:
        RUN


rule train_neural_dice:
    """One variant of the Lagrangian, with its convergence curve."""
    input:
        world=f"{OUT}/worlds/{{env}}.npz",
        behavior=f"{OUT}/ope/{{env}}/seed{{seed}}/behavior.parquet",
    output:
        rows=f"{OUT}/ope/{{env}}/seed{{seed}}/neural/{{variant}}.json",
        curve=f"{OUT}/ope/{{env}}/seed{{seed}}/neural/{{variant}}.npz",
    log:
        log_for("train_neural_dice", "{env}/seed{seed}/{variant}"),
    group:
        "ope"
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=need(1500),
        runtime=need(10),
    params:
        job=job("train_neural_dice", neural=study.ope.neural),
        files=files,
    shell:
        RUN


rule measure_error:
    """Each estimator's error over many logs of the same kind."""
    input:
        world=f"{OUT}/worlds/{{env}}.npz",
    output:
        rows=f"{OUT}/ope/{{env}}/error.json",
    log:
        log_for("measure_error", "{env}"),
    group:
        "ope"
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=need(tabular.log_megabytes),
        runtime=need(15),
    params:
        job=job(
            "measure_error",
            rollouts=study.rollouts,
            baselines=study.ope.baselines,
            datasets=study.ope.error_datasets,
        ),
        files=files,
    shell:
        RUN


rule tabulate_estimates:
    """Gather the estimates."""
    input:
        rows=tabular.estimates(),
    output:
        table=report(f"{OUT}/tables/ope.csv", category="Off-policy evaluation"),
    log:
        log_for("tabulate_estimates"),
    localrule: True
    conda:
        ENV
    params:
        job=job("gather_rows"),
        files=files,
    shell:
        RUN


rule tabulate_errors:
    """Gather the errors."""
    input:
        rows=expand(f"{OUT}/ope/{{env}}/error.json", env=study.ope.envs),
    output:
        table=report(f"{OUT}/tables/ope_error.csv", category="Off-policy evaluation"),
    log:
        log_for("tabulate_errors"),
    localrule: True
    conda:
        ENV
    params:
        job=job("gather_rows"),
        files=files,
    shell:
        RUN


rule plot_estimates:
    """Each estimate and its interval, against the exact value."""
    input:
        rows=tabular.estimates(),
    output:
        figure=report(f"{OUT}/figures/ope.png", category="Off-policy evaluation"),
    log:
        log_for("plot_estimates"),
    localrule: True
    conda:
        ENV
    params:
        job=job("plot_estimates"),
        files=files,
    shell:
        RUN


rule plot_neural_dice:
    """How each neural run approached the closed form."""
    input:
        curves=tabular.neural_curves(),
    output:
        figure=report(f"{OUT}/figures/neural_dice.png", category="Off-policy evaluation"),
    log:
        log_for("plot_neural_dice"),
    localrule: True
    conda:
        ENV
    params:
        job=job("plot_neural_dice"),
        files=files,
    shell:
        RUN
