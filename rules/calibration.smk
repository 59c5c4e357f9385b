RESULTS["calibration"] = [f"{OUT}/tables/calibration.csv", f"{OUT}/figures/calibration.png"]


rule calibrate:
    """Error and coverage for one size of log and one behaviour."""
    input:
        world=f"{OUT}/worlds/{{env}}.npz",
    output:
        rows=f"{OUT}/coverage/{{env}}/episodes{{episodes}}-alpha{{alpha}}.json",
    log:
        log_for("calibrate", "{env}/episodes{episodes}-alpha{alpha}"),
    wildcard_constraints:
        episodes=r"\d+",
    group:
        "calibration"
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=need(2000),
        runtime=need(30),
    params:
        job=job(
            "calibrate",
            rollouts=study.rollouts.model_dump(include={"epsilon", "steps", "propensities"}),
            **study.calibration.model_dump(include={"baselines", "datasets", "seed"}),
        ),
        files=files,
    shell:
        RUN


rule tabulate_calibration:
    """Gather the cells."""
    input:
        rows=tabular.calibration_cells(),
    output:
        table=report(f"{OUT}/tables/calibration.csv", category="Calibration"),
    log:
        log_for("tabulate_calibration"),
    localrule: True
    conda:
        ENV
    params:
        job=job("gather_rows"),
        files=files,
    shell:
        RUN


rule plot_calibration:
    """Coverage, error and width against the size of the log."""
    input:
        rows=tabular.calibration_cells(),
    output:
        figure=report(f"{OUT}/figures/calibration.png", category="Calibration"),
    log:
        log_for("plot_calibration"),
    localrule: True
    conda:
        ENV
    params:
        job=job("plot_calibration"),
        files=files,
    shell:
        RUN
