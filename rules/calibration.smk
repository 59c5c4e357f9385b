RESULTS["calibration"] = [f"{OUT}/tables/calibration.csv", f"{OUT}/figures/calibration.png"]


use rule step as calibrate with:
    """Error and coverage for one size of log and one behaviour."""
    input:
        world=tabular.task,
    output:
        rows=f"{OUT}/coverage/{{env}}/episodes{{episodes}}-alpha{{alpha}}.json",
    wildcard_constraints:
        episodes=r"\d+",
    group:
        "calibration"
    resources:
        mem_mb=need(2000),
        runtime=need(30),
    params:
        job=job(
            "calibrate",
            rollouts=study.rollouts.model_dump(include={"epsilon", "steps", "propensities"}),
            **study.calibration.model_dump(include={"baselines", "datasets", "seed"}),
        ),


use rule step as tabulate_calibration with:
    """Gather the cells."""
    input:
        rows=tabular.calibration_cells(),
    output:
        table=report(f"{OUT}/tables/calibration.csv", category="Calibration"),
    localrule: True
    params:
        job=job("gather_rows"),


use rule step as plot_calibration with:
    """Coverage, error and width against the size of the log."""
    input:
        rows=tabular.calibration_cells(),
    output:
        figure=report(f"{OUT}/figures/calibration.{{format}}", category="Calibration"),
    localrule: True
    params:
        job=job("plot_calibration"),
