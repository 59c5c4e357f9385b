POLICY = f"{BOARD}/{{policy}}"


use rule step as fit_polynomial with:
    """Fit a polynomial to each target."""
    input:
        targets=f"{RECIPE}.preprocessed.parquet",
    output:
        policy=f"{MODEL}.policy.npz",
        errors=f"{MODEL}.errors.json",
    wildcard_constraints:
        model=grid.models_of("polynomial"),
    group:
        "datasets"
    resources:
        mem_mb=need(needs.memory),
        runtime=need(needs.fit_minutes),
    params:
        job=job("fit_polynomial", grid.model),


use rule step as fit_mlp with:
    """Fit a PyTorch perceptron to each target."""
    input:
        targets=f"{RECIPE}.preprocessed.parquet",
    output:
        policy=f"{MODEL}.policy.npz",
        errors=f"{MODEL}.errors.json",
    wildcard_constraints:
        model=grid.models_of("mlp"),
    group:
        "datasets"
    resources:
        mem_mb=need(needs.memory),
        runtime=need(needs.fit_minutes),
        gpu=needs.mlp_gpus,
    params:
        job=job("fit_mlp", grid.model),


use rule step as fit_regressor with:
    """Fit the scikit-learn regressor that the config names to each target."""
    input:
        targets=f"{RECIPE}.preprocessed.parquet",
    output:
        policy=f"{MODEL}.policy.npz",
        errors=f"{MODEL}.errors.json",
    wildcard_constraints:
        model=grid.models_of("sklearn"),
    group:
        "datasets"
    resources:
        mem_mb=need(needs.regressor_memory),
        runtime=need(needs.fit_minutes),
    params:
        job=job("fit_regressor", grid.model, check=partial(checks.check_regressor, grid)),


use rule step as fit_learner with:
    """Learn a policy from transitions alone."""
    input:
        transitions=f"{DATASET}.transitions.parquet",
    output:
        weights=f"{LEARNER}.weights.npz",
        policy=f"{LEARNER}.policy.npz",
    group:
        "datasets"
    resources:
        mem_mb=need(needs.memory),
        runtime=need(needs.learner_minutes),
        gpu=needs.learner_gpus,
    params:
        job=job(
            "fit_learner", grid.learner, check=partial(checks.check_call, "learners", grid.learner)
        ),


use rule step as evaluate with:
    """Play each policy of a file from every start."""
    input:
        policy=f"{POLICY}.policy.npz",
    output:
        scores=f"{POLICY}.custom.json",
    group:
        "datasets"
    resources:
        mem_mb=need(needs.memory),
        runtime=need(needs.minutes),
    params:
        job=job("evaluate", max_moves=study.gridworld.max_moves),


use rule step as play_minigrid with:
    """Play each policy of a file in MiniGrid, and compare each game with the custom board's."""
    input:
        policy=f"{POLICY}.policy.npz",
    output:
        scores=f"{POLICY}.minigrid.json",
    group:
        "datasets"
    resources:
        mem_mb=need(needs.memory),
        runtime=need(needs.minutes),
    params:
        job=job(
            "play_minigrid",
            max_moves=study.gridworld.max_moves,
            games=study.gridworld.minigrid.games,
        ),
