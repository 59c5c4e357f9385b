# Estimation and the warm start on the 8×8 lake.
run: [ope, warm_start]
ope:
  envs: [frozenlake8]
  neural: {steps: 10000}
warm_start:
  envs: [frozenlake8]
  trajectories: [400, 20]
  # The goal is far, so the lake needs a longer horizon and more steps.
  q_learning: {gamma: 0.99, steps: 100000, episode_steps: 200}
