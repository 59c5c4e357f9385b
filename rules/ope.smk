RESULTS["ope"] = [f"{OUT}/tables/ope.csv", f"{OUT}/figures/ope.png"]
if study.ope.variants:
    RESULTS["ope"].append(f"{OUT}/figures/neural_dice.png")
if study.ope.error_datasets:
    RESULTS["ope"].append(f"{OUT}/tables/ope_error.csv")


use rule step as make_logs with:
    """Log the behaviour policy and the target itself."""
    input:
        world=tabular.task,
    output:
        behavior=f"{OUT}/ope/{{env}}/seed{{seed}}/behavior.parquet",
        target=f"{OUT}/ope/{{env}}/seed{{seed}}/target.parquet",
    group:
        "ope"
    resources:
        mem_mb=need(tabular.log_megabytes),
        runtime=need(2),
    params:
        job=job("make_logs", rollouts=study.rollouts),


use rule step as estimate_values with:
    """Closed-form DICE and the baselines, beside the target log's own average."""
    input:
        world=tabular.task,
        behavior=f"{OUT}/ope/{{env}}/seed{{seed}}/behavior.parquet",
        target=f"{OUT}/ope/{{env}}/seed{{seed}}/target.parquet",
    output:
        rows=f"{OUT}/ope/{{env}}/seed{{seed}}/estimates.json",
    group:
        "ope"
    resources:
        mem_mb=need(tabular.log_megabytes),
        runtime=need(2),
    params:
        job=job("estimate_values", baselines=study.ope.baselines),


use rule step as train_neural_dice with:
    """One variant of the Lagrangian, with its convergence curve."""
    input:
        world=tabular.task,
        behavior=f"{OUT}/ope/{{env}}/seed{{seed}}/behavior.parquet",
    output:
        rows=f"{OUT}/ope/{{env}}/seed{{seed}}/neural/{{variant}}.json",
        curve=f"{OUT}/ope/{{env}}/seed{{seed}}/neural/{{variant}}.npz",
    group:
        "ope"
    resources:
        mem_mb=need(1500),
        runtime=need(10),
    params:
        job=job("train_neural_dice", neural=study.ope.neural),


use rule step as measure_error with:
    """Each estimator's error over many logs of the same kind."""
    input:
        world=tabular.task,
    output:
        rows=f"{OUT}/ope/{{env}}/error.json",
    group:
        "ope"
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


use rule step as tabulate_estimates with:
    """Gather the estimates."""
    input:
        rows=tabular.estimates(),
    output:
        table=report(f"{OUT}/tables/ope.csv", category="Off-policy evaluation"),
    localrule: True
    params:
        job=job("gather_rows"),


use rule step as tabulate_errors with:
    """Gather the errors."""
    input:
        rows=expand(f"{OUT}/ope/{{env}}/error.json", env=study.ope.envs),
    output:
        table=report(f"{OUT}/tables/ope_error.csv", category="Off-policy evaluation"),
    localrule: True
    params:
        job=job("gather_rows"),


use rule step as plot_estimates with:
    """Each estimate and its interval, against the exact value."""
    input:
        rows=tabular.estimates(),
    output:
        figure=report(f"{OUT}/figures/ope.{{format}}", category="Off-policy evaluation"),
    localrule: True
    params:
        job=job("plot_estimates"),


use rule step as plot_neural_dice with:
    """How each neural run approached the closed form."""
    input:
        curves=tabular.neural_curves(),
    output:
        figure=report(f"{OUT}/figures/neural_dice.{{format}}", category="Off-policy evaluation"),
    localrule: True
    params:
        job=job("plot_neural_dice"),
