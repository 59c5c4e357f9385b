wildcard_constraints:
    side_study="|".join(SIDE_STUDIES),


rule side_study_table:
    input:
        rows=SIDE_STUDIES.files,
    output:
        table=report(f"{OUT}/tables/{{side_study}}.csv", category="Gridworld"),
    log:
        log_for("side_study_table", "{side_study}"),
    localrule: True
    conda:
        ENV
    params:
        job=job("gather_table", SIDE_STUDIES.settings),
        files=files,
    shell:
        RUN


rule plot_side_study:
    input:
        table=f"{OUT}/tables/{{side_study}}.csv",
    output:
        figure=report(f"{OUT}/figures/{{side_study}}.png", category="Gridworld"),
    log:
        log_for("plot_side_study", "{side_study}"),
    localrule: True
    conda:
        ENV
    params:
        job=job("plot_side_study"),
        files=files,
    shell:
        RUN


for name in SIDE_STUDIES:
    RESULTS[name] = [f"{OUT}/tables/{name}.csv", f"{OUT}/figures/{name}.png"]
