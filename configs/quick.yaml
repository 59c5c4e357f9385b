# Every study at toy size, in about a minute. Its figures show that things run, and no more.
seeds: [1]
run: [gridworld, degree, ope, warm_start, calibration, compare, fine_tuning, logs]

gridworld:
  sizes: [4]
  datasets: [uniform, non_uniform, from_file]
  models: [linear, mlp, tree]
  learners: [cql]
  minigrid: {models: [dqn], games: 200}
teachers:
  fast: {duration: 600}
datasets:
  non_uniform: {episodes: 500}
  from_file: {kind: uniform, file: examples/gridworld_rows.csv}
models:
  mlp: {updates: 300}
  tree:
    kind: sklearn
    estimator: sklearn.tree.DecisionTreeRegressor
learners:
  cql: {updates: 300}
degree:
  degrees: [2]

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

compare:
  envs: [frozenlake]
  datasets: [uniform, noisy]
  learners: [bcq, planning]
  estimators: [dice]
  rows: 2000
  teacher: {duration: 400, hidden: [32]}
  training: {updates: 200, hidden: [32]}

fine_tuning:
  envs: [frozenlake]
  targets: [bcq@noisy]
  rows: 1000
  starts: [fresh, fitted_q_replay, learner]
  dqn: {duration: 100, hidden: [32]}
  checkpoints: 3
  learning_rates: [0.001]
  tuning_runs: 1

logs:
  - name: trials
    path: examples/trials.csv
    gamma: 0.95
    policy: examples/always_discount.csv
    learners: [fqi, planning]
