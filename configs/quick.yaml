# Every rule at toy size, in about a minute. Its figures show that things run, and no more.
seeds: [1]
run: [gridworld, degree]

gridworld:
  sizes: [4]
  models: [linear, mlp, tree]
  learners: [cql]
  minigrid: {models: [dqn], games: 200}
teachers:
  fast: {duration: 600}
datasets:
  non_uniform: {episodes: 500}
models:
  mlp: {updates: 300}
  tree:
    kind: sklearn
    estimator: sklearn.tree.DecisionTreeRegressor
learners:
  cql: {updates: 300}
degree:
  degrees: [2]
