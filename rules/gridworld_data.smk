from offshift.workflow.gridworld import GridworldPlan, files_of
from offshift.workflow.gridworld_needs import Needs
from offshift.workflow.gridworld_studies import SideStudies

grid = GridworldPlan(study, OUT)
SIDE_STUDIES = SideStudies(grid)
checked(grid.check_sources)
needs = Needs(grid)
NAMES = grid.constraints()
BOARD, TEACHER, DATASET = grid.board_folder, grid.teacher_folder, grid.dataset_stem
RECIPE, MODEL, LEARNER = grid.recipe_stem, grid.model_stem, grid.learner_stem


wildcard_constraints:
    size=NAMES["size"],
    teacher=NAMES["teacher"],
    dataset=NAMES["dataset"],
    recipe=NAMES["recipe"],
    learner=NAMES["learner"],


rule solve_board:
    input:
        history=HISTORY,
    output:
        policy=f"{BOARD}/optimal.policy.npz",
        visits=f"{BOARD}/optimal.visits.npz",
    log:
        log_for("solve_board", BOARD),
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=need(needs.memory),
        runtime=need(needs.minutes),
    params:
        job=job("solve_board"),
        files=files,
    shell:
        RUN


rule train_teacher:
    input:
        history=HISTORY,
    output:
        weights=f"{TEACHER}/dqn.weights.npz",
        policy=f"{TEACHER}/dqn.policy.npz",
        curve=f"{TEACHER}/learning_curve.csv",
    log:
        log_for("train_teacher", TEACHER),
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=need(needs.memory),
        runtime=need(needs.teacher_minutes),
        gpu=needs.teacher_gpus,
    params:
        job=job("train_teacher", grid.teacher),
        files=files,
    shell:
        RUN


rule collect_uniform:
    input:
        weights=f"{TEACHER}/dqn.weights.npz",
    output:
        dataset=f"{DATASET}.parquet",
    log:
        log_for("collect_uniform", DATASET),
    wildcard_constraints:
        dataset=grid.datasets_from("uniform"),
    group:
        "datasets"
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=need(needs.memory),
        runtime=need(needs.minutes),
    params:
        job=job("collect_uniform", grid.uniform),
        files=files,
    shell:
        RUN


rule collect_play:
    input:
        weights=f"{TEACHER}/dqn.weights.npz",
    output:
        dataset=f"{DATASET}.parquet",
    log:
        log_for("collect_play", DATASET),
    wildcard_constraints:
        dataset=grid.datasets_from("epsilon_greedy"),
    group:
        "datasets"
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=need(needs.memory),
        runtime=need(needs.play_minutes),
        gpu=needs.teacher_gpus,
    params:
        job=job("collect_play", grid.play),
        files=files,
    shell:
        RUN


rule import_dataset:
    input:
        history=HISTORY,
    output:
        dataset=f"{DATASET}.parquet",
    log:
        log_for("import_dataset", DATASET),
    wildcard_constraints:
        dataset=grid.datasets_from("file"),
    group:
        "datasets"
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=need(needs.file_memory),
        runtime=need(needs.minutes),
    params:
        job=job("import_dataset", grid.file),
        files=files,
    shell:
        RUN


rule preprocess:
    input:
        dataset=f"{DATASET}.parquet",
    output:
        targets=f"{RECIPE}.preprocessed.parquet",
    log:
        log_for("preprocess", RECIPE),
    group:
        "datasets"
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=need(needs.memory),
        runtime=need(needs.minutes),
    params:
        job=job("preprocess", grid.recipe),
        files=files,
    shell:
        RUN


rule measure_coverage:
    input:
        dataset=f"{DATASET}.parquet",
        optimal=f"{BOARD}/optimal.policy.npz",
        visits=f"{BOARD}/optimal.visits.npz",
    output:
        summary=f"{DATASET}.coverage.json",
        visitation=f"{DATASET}.visitation.npz",
    log:
        log_for("measure_coverage", DATASET),
    group:
        "datasets"
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=need(needs.memory),
        runtime=need(needs.minutes),
    params:
        job=job("measure_coverage"),
        files=files,
    shell:
        RUN


rule bridge_to_transitions:
    input:
        dataset=f"{DATASET}.parquet",
    output:
        transitions=f"{DATASET}.transitions.parquet",
    log:
        log_for("bridge_to_transitions", DATASET),
    group:
        "datasets"
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=need(needs.memory),
        runtime=need(needs.minutes),
    params:
        job=job("bridge_to_transitions"),
        files=files,
    shell:
        RUN


rule bridge_to_q_rows:
    input:
        transitions=f"{DATASET}.transitions.parquet",
        weights=f"{LEARNER}.weights.npz",
    output:
        dataset=f"{LEARNER}.q_rows.parquet",
    log:
        log_for("bridge_to_q_rows", LEARNER),
    group:
        "datasets"
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=need(needs.memory),
        runtime=need(needs.minutes),
    params:
        job=job("bridge_to_q_rows"),
        files=files,
    shell:
        RUN
