from offshift.workflow.ope import TabularPlan

tabular = TabularPlan(study, OUT)


use rule step as build_world with:
    """Read a model, choose the target policy and find its exact value."""
    output:
        world=f"{OUT}/worlds/{{env}}.npz",
    wildcard_constraints:
        env=NAME_PATTERN,
    resources:
        mem_mb=need(1000),
        runtime=need(2),
    params:
        job=job(
            "build_world", tabular.environment, check=partial(checks.check_environment, tabular)
        ),
