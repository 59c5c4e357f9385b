# Estimation and the warm start on Taxi.
run: [ope, warm_start]
ope:
  envs: [taxi]
warm_start:
  envs: [taxi]
  trajectories: [400, 20]
  q_learning: {steps: 100000, episode_steps: 200, checkpoints: 20}
  # Taxi's moves are certain, so large steps are safe.
  learning_rates: [0.03, 0.3, 1]
  tuning_runs: 4
  datasets: 10
