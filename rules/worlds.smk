from offshift.workflow.ope import TabularPlan

tabular = TabularPlan(study, OUT)


use rule step as build_world with:
    """List a world if it can be. For one table, also choose the target policy and value it."""
    output:
        world=f"{OUT}/worlds/{{env}}.npz",
    wildcard_constraints:
        env=NAME_PATTERN,
    resources:
        mem_mb=need(1000),
        runtime=need(20),
    params:
        job=job(
            "build_world", tabular.environment, check=partial(checks.check_environment, tabular)
        ),
