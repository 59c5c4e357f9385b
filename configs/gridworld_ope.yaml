# The Gridworld's DQN as the target: estimation from a million rows, and the tabular warm start.
run: [ope, warm_start]
rollouts: {trajectories: 20000, steps: 50}
ope:
  envs: [gridworld4]
  baselines: [behavior_average, weighted_is]
  variants: []
  error_datasets: 100
warm_start:
  envs: [gridworld4]
  inits: [zeros, optimistic, dice]
  qualities: [1]
  trajectories: [20000, 2000]
  q_learning: {gamma: 0.9, steps: 1000000, episode_steps: 16, checkpoints: 5}
  # Its moves are certain, so large steps are safe.
  learning_rates: [0.3, 1]
  epsilons: [0.1, 0.5]
  tuning_runs: 2
  runs: 10
  datasets: 5
