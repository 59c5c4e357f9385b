# The warm start with networks on CartPole.
seeds: [1, 2, 3, 4, 5]
run: [fine_tuning]
fine_tuning:
  envs: [cartpole]
