from offshift.workflow.ope import TabularPlan

tabular = TabularPlan(study, OUT)
checked(tabular.check_sources)


rule build_world:
    """Read a model, choose the target policy and find its exact value."""
    input:
        history=HISTORY,
    output:
        world=f"{OUT}/worlds/{{env}}.npz",
    log:
        log_for("build_world", "{env}"),
    wildcard_constraints:
        env=NAME_PATTERN,
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=need(1000),
        runtime=need(2),
    params:
        job=job("build_world", tabular.environment),
        files=files,
    shell:
        RUN
