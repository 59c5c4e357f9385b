if not workflow.is_rule("build_world"):

    include: "worlds.smk"


TARGETS += [f"{OUT}/tables/calibration.csv", f"{OUT}/figures/calibration.png"]


rule calibrate:
    """Error and coverage for one size of log and one behaviour."""
    input:
        world=f"{OUT}/worlds/{{env}}.npz",
    output:
        rows=f"{OUT}/coverage/{{env}}/episodes{{episodes}}-alpha{{alpha}}.json",
    log:
        f"{OUT}/job_logs/calibrate/{{env}}/episodes{{episodes}}-alpha{{alpha}}.log",
    wildcard_constraints:
        episodes=r"\d+",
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
        table=f"{OUT}/tables/calibration.csv",
    log:
        f"{OUT}/job_logs/tabulate_calibration.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=need(400),
        runtime=need(2),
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
        figure=f"{OUT}/figures/calibration.png",
    log:
        f"{OUT}/job_logs/plot_calibration.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=need(400),
        runtime=need(2),
    params:
        job=job("plot_calibration"),
        files=files,
    shell:
        RUN
