from offshift.workflow.ope import TabularPlan

tabular = TabularPlan(study, OUT)
WORLD = f"{OUT}/worlds/{{env}}.npz"


wildcard_constraints:
    env=NAME_PATTERN,


use rule step as build_world with:
    """List a world if it can be. For one table, also choose the target policy and value it."""
    output:
        world=WORLD,
    resources:
        mem_mb=need(1000),
        runtime=need(20),
    params:
        job=job(
            "build_world", tabular.environment, check=partial(checks.check_environment, tabular)
        ),


use rule step as choose_target with:
    """Lay a stored policy out over a world's states, and value it."""
    input:
        world=WORLD,
        made_by=tabular.made_by,
        target_folder=ancient(tabular.target_folder),
    output:
        task=f"{OUT}/targets/{{env}}.npz",
    resources:
        mem_mb=need(2000),
        runtime=need(10),
    params:
        job=job("choose_target", tabular.target),
