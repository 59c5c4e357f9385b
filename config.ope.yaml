# Known models, by the names that the sections below use. Add your own here (docs/ope.md).
# An entry needs `gamma` and either `gymnasium` or `file`.
environments:
  frozenlake:
    gymnasium: FrozenLake-v1  # Any id with a `P` table. `module:Id` imports your module first.
    kwargs: {}                # Passed to gymnasium.make.
    gamma: 0.99               # Worth of a reward delayed by one step; 1 needs episodes that end.
    restarts: false           # true: play starts again after each ending, for ever.
    target: optimal           # The policy to evaluate: optimal, or file for an npz file's own.
  frozenlake_restarting: {gymnasium: FrozenLake-v1, gamma: 0.99, restarts: true}
  frozenlake_still: {gymnasium: FrozenLake-v1, kwargs: {is_slippery: false}, gamma: 0.99}
  frozenlake8: {gymnasium: FrozenLake-v1, kwargs: {map_name: 8x8}, gamma: 0.99}
  taxi: {gymnasium: Taxi-v4, gamma: 0.99}
  cliff: {gymnasium: CliffWalking-v1, gamma: 1}
  sepsis:
    file: data/icu-sepsis/dynamics.npz  # An npz file of arrays, or a CSV, TSV or Parquet table.
    start_states: []                    # Where play starts, equally often, if the file does not say.
    terminal_states: [713, 714, 715]    # Entering one ends the episode.
    gamma: 1

# How logs are made. The behaviour follows the target, but acts uniformly with probability
# epsilon * (1 - alpha).
rollouts:
  epsilon: 0.2
  alpha: 0             # Of the behaviour log. The target's own log has 1.
  trajectories: 400    # Each starts again after an ending, and so holds several episodes.
  steps: 250           # Length of a trajectory, and the longest episode in calibration.
  propensities: true   # Record behavior_prob. If false, importance sampling estimates it.

# What is the target worth, judged from the behaviour's log? One log for each of `seeds`.
ope:
  envs: [frozenlake, frozenlake_restarting]
  # Run beside closed-form DICE.
  baselines: [behavior_average, per_decision_is, weighted_is, doubly_robust]
  variants: [bestdice]   # Neural DICE: any of dualdice, gendice and bestdice.
  neural:
    hidden: [64, 64]       # Layers of each of the two networks.
    steps: 4000            # Updates, each on the whole counted log.
    learning_rate: 0.005   # Adam's. It falls to 0 over the second half.
    look_ahead: 100000     # Length of the proximal step by which each network foresees the other.
    tolerance: 0.01        # A run that ends further than this share from the saddle point failed.
  error_datasets: 200    # Further logs over which each estimator's error is measured; 0 for none.

# Does starting Q-learning from the logs help? The online task has episodes that end.
warm_start:
  envs: [frozenlake]   # Where the logs come from.
  learn_in: null       # Learn in this environment instead of that one.
  # Also zeta_shuffled, published and published_shuffled.
  inits: [zeros, random, optimistic, dice, dice_shuffled, zeta, optimal]
  published: null      # A Q table to start from, one row for each state.
  # Every pair of these two is run. The first of each makes tables/warm_start.csv.
  qualities: [1, 0.6]         # Targets are spoiled until they are worth about this share.
  trajectories: [400, 20, 2]  # Sizes of the logs, each trajectory of rollouts.steps steps.
  q_learning:
    gamma: 0.95
    steps: 25000
    episode_steps: 99    # An episode is cut off here.
    epsilon_decay: null  # With a rate, exploration falls from 1 to epsilon as exp(-rate * steps).
    ties: random         # Or first.
    checkpoints: 50      # How often the greedy policy is evaluated exactly.
  # The tuning grid. Each start gets the point at which its own regret is least.
  learning_rates: [0.003, 0.03, 0.1, 0.3]
  epsilons: [0.1, 0.5, 1]
  tuning_runs: 16   # For each point, with logs and luck that the reported runs do not share.
  runs: 200         # Reported runs of each start.
  datasets: 40      # The logs that those runs are spread over.
  seed: 1

# Error and interval coverage against the exact value. configs/calibration.yaml runs it.
calibration:
  envs: [frozenlake, taxi]
  baselines: [per_decision_is, weighted_is, doubly_robust]
  episodes: [20, 200, 2000, 20000]   # Sizes of the logs.
  alphas: [0, 0.5, 1]                # In place of rollouts.alpha.
  datasets: 200                      # Logs for each size and alpha.
  seed: 1
