SCORES, COVERAGE = grid.scores(), grid.dataset_entries(".coverage.json")
VISITATION, CURVES = grid.visitation(), grid.curves()
FITS, POLICIES = grid.fits(), grid.drawn_policies()


rule gridworld_table:
    input:
        rows=files_of(SCORES),
    output:
        table=report(f"{OUT}/tables/gridworld.csv", category="Gridworld"),
    log:
        log_for("gridworld_table"),
    localrule: True
    conda:
        ENV
    params:
        job=job("gather_table", entries=SCORES),
        files=files,
    shell:
        RUN


rule coverage_table:
    input:
        rows=files_of(COVERAGE),
    output:
        table=report(f"{OUT}/tables/coverage.csv", category="Gridworld"),
    log:
        log_for("coverage_table"),
    localrule: True
    conda:
        ENV
    params:
        job=job("gather_table", entries=COVERAGE),
        files=files,
    shell:
        RUN


rule paper_tables:
    input:
        scores=f"{OUT}/tables/gridworld.csv",
    output:
        tables=report(f"{OUT}/tables/paper_tables.md", category="Gridworld"),
    log:
        log_for("paper_tables"),
    localrule: True
    conda:
        ENV
    params:
        job=job("paper_tables"),
        files=files,
    shell:
        RUN


rule plot_visitation:
    input:
        counts=files_of(VISITATION),
    output:
        figure=report(f"{OUT}/figures/visitation.png", category="Gridworld"),
    log:
        log_for("plot_visitation"),
    localrule: True
    conda:
        ENV
    params:
        job=job("plot_visitation", entries=VISITATION),
        files=files,
    shell:
        RUN


rule plot_predictions:
    input:
        errors=files_of(FITS),
    output:
        figure=report(f"{OUT}/figures/predictions.png", category="Gridworld"),
    log:
        log_for("plot_predictions"),
    localrule: True
    conda:
        ENV
    params:
        job=job("plot_predictions", entries=FITS),
        files=files,
    shell:
        RUN


rule plot_learning_curves:
    input:
        curves=files_of(CURVES),
    output:
        figure=report(f"{OUT}/figures/learning_curves.png", category="Gridworld"),
    log:
        log_for("plot_learning_curves"),
    localrule: True
    conda:
        ENV
    params:
        job=job("plot_learning_curves", entries=CURVES),
        files=files,
    shell:
        RUN


rule plot_board:
    input:
        policies=files_of(POLICIES),
    output:
        figure=report(f"{OUT}/figures/board.png", category="Gridworld"),
    log:
        log_for("plot_board"),
    localrule: True
    conda:
        ENV
    params:
        job=job("plot_board", entries=POLICIES, max_moves=study.gridworld.max_moves),
        files=files,
    shell:
        RUN


RESULTS["gridworld"] = [
    *rules.gridworld_table.output,
    *rules.coverage_table.output,
    *rules.paper_tables.output,
    *rules.plot_visitation.output,
    *rules.plot_board.output,
    *(rules.plot_predictions.output if FITS else []),
    *(rules.plot_learning_curves.output if CURVES else []),
    *grid.bridged(),
]
