# The warm start with networks on the 4×4 Gridworld, scored exactly.
seeds: [1, 2, 3, 4, 5]
run: [fine_tuning]
fine_tuning:
  envs: [gridworld4]
  targets: [dqn, teacher@0.5]
  checkpoints: 8
