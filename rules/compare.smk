from offshift.workflow.compare import ComparePlan

# A job fills a folder, since only a run can tell which datasets a world has. Snakemake would judge
# a folder by its time, so it is `ancient`, and the JSON file beside it passes reruns on.
comparing = ComparePlan(study, OUT)
RUN = comparing.folder


wildcard_constraints:
    estimator=NAME_PATTERN,


use rule step as compare_teacher with:
    """Train a world's teacher, and keep its stages."""
    input:
        world=WORLD,
    output:
        teacher=f"{RUN}/teacher.policy.npz",
    resources:
        mem_mb=need(2000),
        runtime=need(comparing.teacher_minutes),
        gpu=comparing.teacher_gpus,
    params:
        job=job("compare_teacher", comparing.world_code, teacher=study.compare.teacher),


use rule step as compare_datasets with:
    """Collect and measure the datasets, and score the policies that are not learned."""
    input:
        world=WORLD,
        teacher=f"{RUN}/teacher.policy.npz",
    output:
        measures=f"{RUN}/datasets.json",
        references=f"{RUN}/references.json",
        folder=directory(f"{RUN}/datasets"),
    resources:
        mem_mb=need(comparing.megabytes),
        runtime=need(comparing.collecting_minutes),
    params:
        job=job(
            "compare_datasets",
            comparing.datasets,
            rows=study.compare.rows,
            episodes=study.compare.episodes,
        ),


use rule step as compare_evaluation_logs with:
    """Collect a second log of each kind, which no policy is trained on."""
    input:
        world=WORLD,
        teacher=f"{RUN}/teacher.policy.npz",
    output:
        sizes=f"{RUN}/evaluation.json",
        folder=directory(f"{RUN}/evaluation"),
    resources:
        mem_mb=need(comparing.megabytes),
        runtime=need(comparing.collecting_minutes),
    params:
        job=job(
            "compare_evaluation_logs",
            comparing.evaluation_logs,
            rows=study.compare.evaluation_rows,
        ),


use rule step as compare_learner with:
    """Fit one learner to each dataset, and score each policy."""
    input:
        world=WORLD,
        measures=f"{RUN}/datasets.json",
        datasets=ancient(f"{RUN}/datasets"),
        log_sizes=partial(comparing.for_own_learner, "evaluation.json"),
        logs=ancient(partial(comparing.for_own_learner, "evaluation")),
    output:
        scores=f"{RUN}/learners/{{learner}}.json",
        folder=directory(f"{RUN}/learners/{{learner}}"),
    resources:
        mem_mb=need(comparing.megabytes),
        runtime=need(comparing.fitting_minutes),
        gpu=comparing.learner_gpus,
    params:
        job=job(
            "compare_learner",
            comparing.learner,
            check=partial(checks.check_call, "learners", comparing.learner),
            episodes=study.compare.episodes,
        ),


use rule step as compare_estimator with:
    """Value the learners' policies and the teacher's stages from the evaluation logs."""
    input:
        world=WORLD,
        teacher=f"{RUN}/teacher.policy.npz",
        log_sizes=f"{RUN}/evaluation.json",
        logs=ancient(f"{RUN}/evaluation"),
        policies=[ancient(f"{RUN}/learners/{name}") for name in study.compare.learners],
        scores=[f"{RUN}/learners/{name}.json" for name in study.compare.learners],
    output:
        rows=f"{RUN}/estimates/{{estimator}}.json",
    resources:
        mem_mb=need(comparing.megabytes),
        runtime=need(comparing.fitting_minutes),
    params:
        job=job(
            "compare_estimator",
            comparing.estimator,
            check=partial(checks.check_call, "estimators", comparing.estimator),
            episodes=study.compare.episodes,
            stages=study.compare.teacher_stages,
        ),


use rule step as compare_tables with:
    """Normalise the scores, and summarise them."""
    input:
        scores=comparing.scores(),
        measures=comparing.files("datasets.json"),
    output:
        scores=report(f"{OUT}/tables/compare.csv", category="Compare"),
        datasets=report(f"{OUT}/tables/compare_datasets.csv", category="Compare"),
        summary=report(f"{OUT}/tables/compare_summary.csv", category="Compare"),
        differences=report(f"{OUT}/tables/compare_differences.csv", category="Compare"),
    localrule: True
    params:
        job=job("compare_tables"),


use rule step as compare_skipped with:
    """List the combinations that do not apply, and why."""
    input:
        rows=comparing.scores() + comparing.estimates(),
    output:
        table=report(f"{OUT}/tables/compare_skipped.csv", category="Compare"),
    localrule: True
    params:
        job=job("compare_skipped"),


use rule step as plot_compare with:
    """Draw the learners' scores."""
    input:
        scores=f"{OUT}/tables/compare.csv",
        datasets=f"{OUT}/tables/compare_datasets.csv",
        summary=f"{OUT}/tables/compare_summary.csv",
    output:
        scores=report(f"{OUT}/figures/compare.{{format}}", category="Compare"),
        summary=report(f"{OUT}/figures/compare_summary.{{format}}", category="Compare"),
        datasets=report(f"{OUT}/figures/compare_datasets.{{format}}", category="Compare"),
    localrule: True
    params:
        job=job("plot_compare"),


use rule step as selection_tables with:
    """Set the estimates beside the truth, and judge each estimator's pick."""
    input:
        scores=f"{OUT}/tables/compare.csv",
        estimates=comparing.estimates(),
    output:
        selection=report(f"{OUT}/tables/selection.csv", category="Compare"),
        estimates=report(f"{OUT}/tables/selection_estimates.csv", category="Compare"),
    localrule: True
    params:
        job=job("selection_tables"),


use rule step as plot_selection with:
    """Draw each estimate against the truth."""
    input:
        estimates=f"{OUT}/tables/selection_estimates.csv",
    output:
        figure=report(f"{OUT}/figures/selection.{{format}}", category="Compare"),
    localrule: True
    params:
        job=job("plot_selection"),


COMPARED = [rules.compare_tables, rules.compare_skipped, rules.plot_compare]
if study.compare.estimators:
    COMPARED += [rules.selection_tables, rules.plot_selection]
RESULTS["compare"] = [file.format(format="png") for part in COMPARED for file in part.output]
