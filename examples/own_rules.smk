rule early_trials:
    """Keep the first 200 episodes of a log."""
    input:
        "examples/trials.csv",
    output:
        "data/early_trials.csv",
    params:
        episodes=200,
    shell:
        "awk -F, 'NR == 1 || $1 <= {params.episodes}' {input:q} > {output:q}"


rule few_rows:
    """Keep the first 100 rows of a Gridworld dataset."""
    input:
        "examples/gridworld_rows.csv",
    output:
        "data/few_rows.csv",
    shell:
        "head -n 101 {input:q} > {output:q}"
