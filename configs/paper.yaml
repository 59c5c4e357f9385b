# Tokayev and Park's recipe: Table I's DQN on one board, their preprocessing, and scikit-learn's
# models on cell numbers. For every row of Table III add --config 'gridworld={sizes: [4, 5, 6]}'.
run: [gridworld]

gridworld:
  sizes: [4]
  teacher: paper
  recipe: paper
  models: [linear, poly, paper_mlp]
  learners: []
  minigrid: {models: [dqn, mlp, poly], train: true}
datasets:
  non_uniform: {epsilon: teacher}
