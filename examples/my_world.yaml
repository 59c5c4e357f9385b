# Three learners on a world of your choice. It writes results/my_world/report.html.
run: [compare]
seeds: [1, 2]
environments:
  # Any Gymnasium id, or `module:Id` for a class of your own in the working folder.
  mine: {gymnasium: MiniGrid-Empty-8x8-v0, gamma: 0.95}
compare:
  envs: [mine]
  datasets: [random, noisy, mixed]
  learners: [bc, fqi, cql]
