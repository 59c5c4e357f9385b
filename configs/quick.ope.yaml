rollouts:
  trajectories: 40
ope:
  envs: [frozenlake]
  neural: {steps: 2000}
  error_datasets: 5
warm_start:
  qualities: [1]
  trajectories: [40]
  q_learning: {steps: 1000, checkpoints: 10}
  learning_rates: [0.03, 0.3]
  epsilons: [0.5]
  tuning_runs: 4
  runs: 12
  datasets: 4
calibration:
  envs: [frozenlake]
  episodes: [20, 100]
  alphas: [0]
  datasets: 10
