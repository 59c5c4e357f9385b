# The warm start with networks on LunarLander. It needs the box2d extra.
run: [fine_tuning]
compare:
  teacher:
    {duration: 120000, batch: 128, updates_per_step: 2, target_every: 50, epsilon: 0.05, exploring_share: 0.1}
fine_tuning:
  envs: [lunarlander]
  targets: [teacher]
  rows: 50000
  dqn: {duration: 6000}
  checkpoints: 6
  episodes: 16
  learning_rates: [0.000003, 0.0003, 0.002]
  epsilons: [0.1]
  tuning_runs: 1
