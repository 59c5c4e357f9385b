# The grid of Tokayev and Park's Table VI, on their 6×6 DQN. γ is 0.9 and the rate 0.001 throughout.
run: [sweep]

sweep:
  size: 6
  teacher: paper
  grid:
    - {epsilon: [0.3], hidden: [[600, 400]], replay: [2000], batch: [500], max_moves: [300], duration: [1000]}
    - {epsilon: [0.3], hidden: [[800, 400]], replay: [4000], batch: [500], max_moves: [600], duration: [1000]}
    - {epsilon: [0.3], hidden: [[1000, 500]], replay: [4000], batch: [800], max_moves: [600], duration: [1000]}
    - {epsilon: [0.4], hidden: [[1000, 500]], replay: [4000], batch: [800], max_moves: [600], duration: [1000]}
    - {epsilon: [0.5], hidden: [[1000, 500]], replay: [4000], batch: [800], max_moves: [600], duration: [1000]}
    - {epsilon: [0.5], hidden: [[1000, 500]], replay: [4000], batch: [800], max_moves: [600], duration: [5000]}
  published: [0.354, 0.405, 0.416, 0.464, 0.542, 0.812]
