from offshift.workflow.gridworld import GridworldPlan, files_of
from offshift.workflow.gridworld_needs import Needs
from offshift.workflow.gridworld_studies import SideStudies

grid = GridworldPlan(study, OUT)
SIDE_STUDIES = SideStudies(grid)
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


use rule step as solve_board with:
    """Find the optimal policy, and how often it visits each state."""
    output:
        policy=f"{BOARD}/optimal.policy.npz",
        visits=f"{BOARD}/optimal.visits.npz",
    resources:
        mem_mb=need(needs.memory),
        runtime=need(needs.minutes),
    params:
        job=job("solve_board"),


use rule step as train_teacher with:
    """Train the DQN whose Q-values fill the datasets."""
    output:
        weights=f"{TEACHER}/dqn.weights.npz",
        policy=f"{TEACHER}/dqn.policy.npz",
        curve=f"{TEACHER}/learning_curve.csv",
    resources:
        mem_mb=need(needs.memory),
        runtime=need(needs.teacher_minutes),
        gpu=needs.teacher_gpus,
    params:
        job=job("train_teacher", grid.teacher),


use rule step as collect_uniform with:
    """Record the frozen teacher's Q-values in every state."""
    input:
        weights=f"{TEACHER}/dqn.weights.npz",
    output:
        dataset=f"{DATASET}.parquet",
    wildcard_constraints:
        dataset=grid.datasets_from("uniform"),
    group:
        "datasets"
    resources:
        mem_mb=need(needs.memory),
        runtime=need(needs.minutes),
    params:
        job=job("collect_uniform", grid.uniform),


use rule step as collect_play with:
    """Log the teacher's ε-greedy episodes."""
    input:
        weights=f"{TEACHER}/dqn.weights.npz",
    output:
        dataset=f"{DATASET}.parquet",
    wildcard_constraints:
        dataset=grid.datasets_from("epsilon_greedy"),
    group:
        "datasets"
    resources:
        mem_mb=need(needs.memory),
        runtime=need(needs.play_minutes),
        gpu=needs.teacher_gpus,
    params:
        job=job("collect_play", grid.play),


use rule step as import_dataset with:
    """Check a user's file, and store it in place of a collected dataset."""
    output:
        dataset=f"{DATASET}.parquet",
    wildcard_constraints:
        dataset=grid.datasets_from("file"),
    group:
        "datasets"
    resources:
        mem_mb=need(needs.file_memory),
        runtime=need(needs.minutes),
    params:
        job=job("import_dataset", grid.file),


use rule step as preprocess with:
    """Turn Q rows into regression targets."""
    input:
        dataset=f"{DATASET}.parquet",
    output:
        targets=f"{RECIPE}.preprocessed.parquet",
    group:
        "datasets"
    resources:
        mem_mb=need(needs.memory),
        runtime=need(needs.minutes),
    params:
        job=job("preprocess", grid.recipe),


use rule step as measure_coverage with:
    """Measure how much of the board a dataset shows."""
    input:
        dataset=f"{DATASET}.parquet",
        optimal=f"{BOARD}/optimal.policy.npz",
        visits=f"{BOARD}/optimal.visits.npz",
    output:
        summary=f"{DATASET}.coverage.json",
        visitation=f"{DATASET}.visitation.npz",
    group:
        "datasets"
    resources:
        mem_mb=need(needs.memory),
        runtime=need(needs.minutes),
    params:
        job=job("measure_coverage"),


use rule step as bridge_to_transitions with:
    """Turn Q rows into transitions."""
    input:
        dataset=f"{DATASET}.parquet",
    output:
        transitions=f"{DATASET}.transitions.parquet",
    group:
        "datasets"
    resources:
        mem_mb=need(needs.memory),
        runtime=need(needs.minutes),
    params:
        job=job("bridge_to_transitions"),


use rule step as bridge_to_q_rows with:
    """Turn transitions back into Q rows, through a Q learned from them."""
    input:
        transitions=f"{DATASET}.transitions.parquet",
        weights=f"{LEARNER}.weights.npz",
    output:
        dataset=f"{LEARNER}.q_rows.parquet",
    group:
        "datasets"
    resources:
        mem_mb=need(needs.memory),
        runtime=need(needs.minutes),
    params:
        job=job("bridge_to_q_rows"),
