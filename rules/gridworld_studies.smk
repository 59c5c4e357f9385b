wildcard_constraints:
    side_study="|".join(SIDE_STUDIES),


use rule step as side_study_table with:
    """Gather the scores of one side study."""
    input:
        rows=SIDE_STUDIES.files,
    output:
        table=report(f"{OUT}/tables/{{side_study}}.csv", category="Gridworld"),
    localrule: True
    params:
        job=job("gather_table", SIDE_STUDIES.settings),


use rule step as plot_side_study with:
    """Draw a side study's table."""
    input:
        table=f"{OUT}/tables/{{side_study}}.csv",
    output:
        figure=report(f"{OUT}/figures/{{side_study}}.{{format}}", category="Gridworld"),
    localrule: True
    params:
        job=job("plot_side_study"),


for name in SIDE_STUDIES:
    RESULTS[name] = [f"{OUT}/tables/{name}.csv", f"{OUT}/figures/{name}.png"]
