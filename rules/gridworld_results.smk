SCORES, COVERAGE = grid.scores(), grid.dataset_entries(".coverage.json")
VISITATION, CURVES = grid.visitation(), grid.curves()
FITS, POLICIES = grid.fits(), grid.drawn_policies()
METHODS = ["value_models"] if FITS else []
if study.gridworld.learners and set(study.gridworld.learner_sizes) & set(study.gridworld.sizes):
    METHODS.append("learners")
FIGURES = [*METHODS, "visitation", "board"]
FIGURES += ["predictions"] if FITS else []
FIGURES += ["learning_curves"] if CURVES else []


use rule step as gridworld_table with:
    """Gather the scores of every policy."""
    input:
        rows=files_of(SCORES),
    output:
        table=report(f"{OUT}/tables/gridworld.csv", category="Gridworld"),
    localrule: True
    params:
        job=job("gather_table", entries=SCORES),


use rule step as coverage_table with:
    """Gather the coverage of every dataset."""
    input:
        rows=files_of(COVERAGE),
    output:
        table=report(f"{OUT}/tables/coverage.csv", category="Gridworld"),
    localrule: True
    params:
        job=job("gather_table", entries=COVERAGE),


use rule step as paper_tables with:
    """Set our figures beside the paper's."""
    input:
        scores=f"{OUT}/tables/gridworld.csv",
    output:
        tables=report(f"{OUT}/tables/paper_tables.md", category="Gridworld"),
    localrule: True
    params:
        job=job("paper_tables"),


use rule step as plot_methods with:
    """Show the win rates of the value models, or of the learners, on each dataset."""
    input:
        scores=f"{OUT}/tables/gridworld.csv",
    output:
        figure=report(f"{OUT}/figures/{{methods}}.{{format}}", category="Gridworld"),
    wildcard_constraints:
        methods="|".join(METHODS) or "(?!)",
    localrule: True
    params:
        job=job("plot_methods"),


use rule step as plot_visitation with:
    """Show where each dataset's rows lie."""
    input:
        counts=files_of(VISITATION),
    output:
        figure=report(f"{OUT}/figures/visitation.{{format}}", category="Gridworld"),
    localrule: True
    params:
        job=job("plot_visitation", entries=VISITATION),


use rule step as plot_predictions with:
    """Show each model's predictions against its targets."""
    input:
        errors=files_of(FITS),
    output:
        figure=report(f"{OUT}/figures/predictions.{{format}}", category="Gridworld"),
    localrule: True
    params:
        job=job("plot_predictions", entries=FITS),


use rule step as plot_learning_curves with:
    """Show how the teachers learned."""
    input:
        curves=files_of(CURVES),
    output:
        figure=report(f"{OUT}/figures/learning_curves.{{format}}", category="Gridworld"),
    localrule: True
    params:
        job=job("plot_learning_curves", entries=CURVES),


use rule step as plot_board with:
    """Show policies on a board that they find hard."""
    input:
        policies=files_of(POLICIES),
    output:
        figure=report(f"{OUT}/figures/board.{{format}}", category="Gridworld"),
    localrule: True
    params:
        job=job("plot_board", entries=POLICIES, max_moves=study.gridworld.max_moves),


RESULTS["gridworld"] = [
    *rules.gridworld_table.output,
    *rules.coverage_table.output,
    *rules.paper_tables.output,
    *expand(f"{OUT}/figures/{{name}}.png", name=FIGURES),
    *grid.bridged(),
]
