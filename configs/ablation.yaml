# From the paper's recipe to the default, one change at a time.
run: [ablation]
