results: null
seeds: [1, 2, 3]
run: []
