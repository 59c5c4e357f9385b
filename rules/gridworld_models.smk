POLICY = f"{BOARD}/{{policy}}"


rule fit_polynomial:
    input:
        targets=f"{RECIPE}.preprocessed.parquet",
    output:
        policy=f"{MODEL}.policy.npz",
        errors=f"{MODEL}.errors.json",
    log:
        log_for("fit_polynomial", MODEL),
    wildcard_constraints:
        model=grid.models_of("polynomial"),
    group:
        "datasets"
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=need(needs.memory),
        runtime=need(needs.fit_minutes),
    params:
        job=job("fit_polynomial", grid.model),
        files=files,
    shell:
        RUN


rule fit_mlp:
    input:
        targets=f"{RECIPE}.preprocessed.parquet",
    output:
        policy=f"{MODEL}.policy.npz",
        errors=f"{MODEL}.errors.json",
    log:
        log_for("fit_mlp", MODEL),
    wildcard_constraints:
        model=grid.models_of("mlp"),
    group:
        "datasets"
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=need(needs.memory),
        runtime=need(needs.fit_minutes),
        gpu=needs.mlp_gpus,
    params:
        job=job("fit_mlp", grid.model),
        files=files,
    shell:
        RUN


rule fit_regressor:
    input:
        targets=f"{RECIPE}.preprocessed.parquet",
    output:
        policy=f"{MODEL}.policy.npz",
        errors=f"{MODEL}.errors.json",
    log:
        log_for("fit_regressor", MODEL),
    wildcard_constraints:
        model=grid.models_of("sklearn"),
    group:
        "datasets"
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=need(needs.regressor_memory),
        runtime=need(needs.fit_minutes),
    params:
        job=job("fit_regressor", grid.model),
        files=files,
    shell:
        RUN


rule fit_learner:
    input:
        transitions=f"{DATASET}.transitions.parquet",
    output:
        weights=f"{LEARNER}.weights.npz",
        policy=f"{LEARNER}.policy.npz",
    log:
        log_for("fit_learner", LEARNER),
    group:
        "datasets"
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=need(needs.memory),
        runtime=need(needs.learner_minutes),
        gpu=needs.learner_gpus,
    params:
        job=job("fit_learner", grid.learner),
        files=files,
    shell:
        RUN


rule evaluate:
    input:
        policy=f"{POLICY}.policy.npz",
    output:
        scores=f"{POLICY}.custom.json",
    log:
        log_for("evaluate", POLICY),
    group:
        "datasets"
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=need(needs.memory),
        runtime=need(needs.minutes),
    params:
        job=job("evaluate", max_moves=study.gridworld.max_moves),
        files=files,
    shell:
        RUN


rule play_minigrid:
    input:
        policy=f"{POLICY}.policy.npz",
    output:
        scores=f"{POLICY}.minigrid.json",
    log:
        log_for("play_minigrid", POLICY),
    group:
        "datasets"
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=need(needs.memory),
        runtime=need(needs.minutes),
    params:
        job=job(
            "play_minigrid",
            max_moves=study.gridworld.max_moves,
            games=study.gridworld.minigrid.games,
        ),
        files=files,
    shell:
        RUN
