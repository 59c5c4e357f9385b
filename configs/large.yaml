# The 8×8 board, 15,748,992 rows, for one seed.
seeds: [1]
run: [gridworld]

gridworld:
  sizes: [8]
