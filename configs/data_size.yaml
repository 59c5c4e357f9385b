# Win rate against dataset size, for uniform samples and ε-greedy logs.
run: [data_size]
