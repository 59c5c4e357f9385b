# The grid of Tokayev and Park's Table V, on their 5×5 DQN. γ is 0.9 and the rate 0.001 throughout.
run: [sweep]

sweep:
  size: 5
  teacher: paper
  grid:
    - {epsilon: [0.3], hidden: [[200, 160]], replay: [1000], batch: [200], max_moves: [50], duration: [1000]}
    - {epsilon: [0.3], hidden: [[200, 160]], replay: [1000], batch: [200], max_moves: [200], duration: [1000]}
    - {epsilon: [0.3], hidden: [[200, 160]], replay: [1000], batch: [200], max_moves: [300], duration: [1000]}
    - {epsilon: [0.3], hidden: [[400, 320]], replay: [1000], batch: [200], max_moves: [300], duration: [1000]}
    - {epsilon: [0.3], hidden: [[400, 320]], replay: [2000], batch: [400], max_moves: [300], duration: [1000]}
    - {epsilon: [0.3], hidden: [[400, 320]], replay: [2000], batch: [400], max_moves: [300], duration: [5000]}
    - {epsilon: [0.3], hidden: [[600, 400]], replay: [2000], batch: [500], max_moves: [300], duration: [5000]}
  published: [0.326, 0.535, 0.564, 0.613, 0.686, 0.866, 0.87]
