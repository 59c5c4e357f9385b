# The default study. A preset, or a file of your own, is laid over this one:
#   snakemake --cores 8 all --configfile configs/quick.yaml
# Mappings merge and lists replace. Changing a value rebuilds only what depends on it.

# The output folder. A preset NAME.yaml writes to NAME/ inside it.
results: results
# Every study is repeated for each seed.
seeds: [1, 2, 3]
# What `all` builds: gridworld, degree, sweep, data_size, ablation, ope, warm_start, calibration,
# compare, fine_tuning and logs.
run: [gridworld, ope, warm_start, logs]
# Snakemake files with rules of your own, which may make the logs, datasets and models named below.
rules: []

# ---------------------------------------------------------------- Gridworld

# The main study picks by name from teachers, datasets, recipes, models and learners below.
gridworld:
  sizes: [4, 5, 6]  # Side lengths, from 3 to 10.
  max_moves: 16  # A test game is lost after this many moves.
  teacher: fast
  datasets: [uniform, non_uniform]
  data_folder: .  # Where a dataset's `file` is looked for.
  recipe: default
  models: [linear, poly, mlp]  # Each is fitted to both targets of each dataset.
  learners: [fqi, cql, bc]
  learner_sizes: [4]  # The sizes on which the learners run.
  minigrid:
    models: [dqn, mlp]  # The table's models that also play in MiniGrid.
    games: 10000
    train: false  # true trains and collects a second time, inside MiniGrid, for these rows.

teachers:
  fast:
    env: custom  # Where it trains: custom or minigrid.
    features: offsets  # cells (four numbers), planes (one-hot) or offsets (from the player).
    hidden: [128, 32]  # Layer widths.
    device: cpu  # cpu, cuda or mps. With cuda, cluster jobs ask for a GPU.
    gamma: 0.9  # The discount, also used by preprocessing and the learners.
    epsilon: 0.04  # The chance of a random move.
    max_moves: 30  # A training game is cut off after this many.
    boards: 512  # Games played at once.
    replay: 100000  # Transitions kept.
    batch: 256  # Transitions in an update.
    updates_per_step: 2  # Updates after each move of all the boards.
    target_every: 50  # Updates between copies to the target network. 0 uses none.
    learning_rate: 0.008  # Adam's, falling in a straight line to the next.
    final_learning_rate: 0.00005
    weight_decay: 0  # AdamW's.
    duration: 10000  # How long to train, counted in the next.
    unit: updates  # updates or episodes.
    by_size:  # Changes to the above that hold from a size upwards.
      5x5: {duration: 20000}
      6x6: {duration: 30000}
      7x7: {duration: 60000}
  paper:  # Table I of Tokayev and Park.
    env: custom
    features: planes
    hidden: [200, 150]
    device: cpu
    gamma: 0.9
    epsilon: 0.3
    max_moves: 50
    boards: 1
    replay: 1000
    batch: 200
    updates_per_step: 1
    target_every: 0
    learning_rate: 0.001
    final_learning_rate: 0.001
    weight_decay: 0
    duration: 5000
    unit: episodes
    by_size:
      5x5: {hidden: [600, 400], replay: 2000, batch: 500, max_moves: 300}
      6x6: {hidden: [1000, 500], replay: 4000, batch: 800, max_moves: 600, epsilon: 0.5}

datasets:
  uniform:
    kind: uniform  # The frozen teacher's Q-values in every state.
    rows: null  # A number keeps that many states, at random.
    file: null  # A raw or preprocessed CSV or Parquet file to use instead.
  non_uniform:
    kind: epsilon_greedy  # The states that the teacher meets in play.
    episodes: 5000
    epsilon: 0.3  # A number, or `teacher` for the teacher's own.
    learn: true  # Whether the teacher goes on learning meanwhile.
    rows: null  # A number keeps the first that many.
    file: null
  # `uniform` and these serve the compare study. `rows` gives one a size of its own.
  random: {kind: random}
  medium: {kind: medium}  # The teacher, caught half-way in value.
  expert: {kind: expert}  # The teacher.
  noisy: {kind: noisy, epsilon: 0.2}  # The teacher, but a random action with this chance.
  replay: {kind: replay}  # Every stage of the teacher's training, with its exploration.
  mixed: {kind: mixed, shares: null}  # Of the rows. null is {random: 0.8, expert: 0.2}.

# How Q rows become targets. docs/gridworld.md defines each choice.
recipes:
  default:
    visits: all  # all, or last_greedy: a state's last visit, unless its move was random.
    rows: reached  # reached, logged_and_ends or logged: which states get a row.
    q_current: mean  # mean or last, of the moves that lead to a state.
    bellman: own_q  # own_q or paper.
  paper: {visits: last_greedy, rows: logged, q_current: last, bellman: paper}
  # The steps between the two, for the ablation.
  paper_ends: {visits: last_greedy, rows: logged_and_ends, q_current: last, bellman: paper}
  paper_ends_bellman: {visits: last_greedy, rows: logged_and_ends, q_current: last, bellman: own_q}

# Value models. `label` gives one another name in the tables.
models:
  linear:
    kind: polynomial  # Least squares on the cell numbers.
    degree: 1
  poly:
    kind: polynomial
    degree: 4
  mlp:
    kind: mlp  # A perceptron. Keys shared with a teacher mean the same.
    features: offsets
    hidden: [128, 32]
    device: cpu
    batch: 256
    learning_rate: 0.01
    final_learning_rate: 0.00005
    weight_decay: 0
    updates: 5000
    max_rows: 4000000  # A larger dataset is sampled down to this.
    by_size:
      5x5: {updates: 10000}
      6x6: {updates: 15000}
      7x7: {updates: 30000}
  paper_mlp:
    kind: sklearn  # Any scikit-learn regressor, or a class of your own that acts like one.
    label: mlp
    estimator: sklearn.neural_network.MLPRegressor
    arguments: {hidden_layer_sizes: [200, 120], max_iter: 300}  # For its constructor.
    features: cells
    max_rows: 1500000
  paper_mlp_offsets:
    kind: sklearn
    estimator: sklearn.neural_network.MLPRegressor
    arguments: {hidden_layer_sizes: [200, 120], max_iter: 300}
    features: offsets
    max_rows: 200000

# Learners that see transitions and no Q-values. The first three differ by the weights of two
# losses. Their other keys are for the Gridworld study: compare has its own `training`.
learners:
  fqi: &learner
    features: offsets
    hidden: [128, 32]
    device: cpu
    batch: 256
    learning_rate: 0.01
    final_learning_rate: 0.00005
    weight_decay: 0.1
    updates: 12000
    target_every: 200  # Updates in each fitting iteration.
    max_rows: 4000000
    td_weight: 1  # Of the squared TD error.
    imitation_weight: 0  # Of CQL's penalty, which alone is behaviour cloning's loss.
  cql: {<<: *learner, imitation_weight: 1}
  bc: {<<: *learner, td_weight: 0, imitation_weight: 1}
  # Any other is a function: a built-in one's name, or `module:function` (docs/compare.md).
  # bcq, iql, planning and safe_improvement need an entry only to change their arguments.
  # cautious: {function: bcq, arguments: {threshold: 0.6}}

# Side studies. Each is a target of its own name, and has a preset.
degree:  # Win rate against polynomial degree.
  size: 4
  degrees: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]
sweep:  # The teacher's win rate against any of its settings.
  size: 4
  teacher: fast
  grid:  # Each entry gives every combination of its lists.
    - {features: [cells, planes, offsets]}
    - {epsilon: [0.1, 0.3, 0.6]}
  published: []  # Win rates to set beside the points, in their order.
data_size:  # Win rate against the number of rows, for uniform samples and for logs.
  sizes: [4, 6]
  rows: [300, 1000, 3000, 10000, 30000]
  epsilons: [0.1, 0.3, 1.0]
  model: mlp
ablation:  # From the paper's recipe to the default, one change at a time.
  size: 4
  steps:
    - {name: paper, teacher: paper, recipe: paper, model: paper_mlp}
    - {name: goal and pit rows, teacher: paper, recipe: paper_ends, model: paper_mlp}
    - {name: Bellman target, teacher: paper, recipe: paper_ends_bellman, model: paper_mlp}
    - {name: every visit averaged, teacher: paper, recipe: default, model: paper_mlp}
    - {name: features, teacher: paper, recipe: default, model: paper_mlp_offsets}
    - {name: network, teacher: paper, recipe: default, model: mlp}
    - {name: teacher, teacher: fast, recipe: default, model: mlp}

# ---------------------------------------------------------------- Off-policy evaluation

# Worlds, by the names that the sections below use. Add your own here (docs/worlds.md).
# An entry needs `gamma` and either `gymnasium` or `file`. Only compare and fine_tuning take a
# sampled world.
environments:
  frozenlake:
    gymnasium: FrozenLake-v1  # Any id with discrete actions. `module:Id` imports your module first.
    kwargs: {}                # Passed to gymnasium.make.
    gamma: 0.99               # Worth of a reward delayed by one step; 1 needs episodes that end.
    max_steps: null           # Where compare cuts episodes off. null: its own limit, or else 1000.
    observation: null         # For MiniGrid: full, the default, or view.
    restarts: false           # true: play starts again after each ending, for ever.
    target: optimal           # The policy to evaluate: optimal, teacher, teacher@0.5, cql@noisy,
                              # dqn, a policy's npz file, or file for a model file's own.
  frozenlake_restarting: {gymnasium: FrozenLake-v1, gamma: 0.99, restarts: true}
  frozenlake_still: {gymnasium: FrozenLake-v1, kwargs: {is_slippery: false}, gamma: 0.99}
  frozenlake8: {gymnasium: FrozenLake-v1, kwargs: {map_name: 8x8}, gamma: 0.99}
  taxi: {gymnasium: Taxi-v4, gamma: 0.99}
  cliff: {gymnasium: CliffWalking-v1, gamma: 1}
  doorkey: {gymnasium: MiniGrid-DoorKey-5x5-v0, gamma: 0.95}
  lavagap: {gymnasium: MiniGrid-LavaGapS7-v0, gamma: 0.95}
  cartpole: {gymnasium: CartPole-v1, gamma: 0.99}
  lunarlander: {gymnasium: LunarLander-v3, gamma: 0.99}  # Needs the box2d extra.
  gridworld4:
    gymnasium: offshift.worlds.gridworld_env:Gridworld-v0
    kwargs: {size: 4}
    gamma: 0.9
    target: dqn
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

# ---------------------------------------------------------------- Compare

# Every learner on every dataset of every world, for each of `seeds` (docs/compare.md).
compare:
  envs: [taxi, doorkey, lavagap, cartpole]
  datasets: [uniform, random, medium, expert, noisy, replay, mixed]
  learners: [bc, fqi, cql, bcq, iql]
  estimators: [dice, weighted_is]  # [] skips estimation.
  rows: 20000  # Of each dataset that does not give its own.
  episodes: 200  # Played to score a policy in a sampled world.
  estimate_on: null  # The datasets on which estimators run. null is all of them.
  evaluation_rows: null  # Of the estimators' logs in a listed world. null is each dataset's size.
  teacher_stages: [0.25, 0.5, 0.75]  # Stages of about these shares of its value are estimated too.
  teacher:  # DQN. Keys shared with the Gridworld's teachers mean the same.
    hidden: [128, 64]
    device: cpu
    games: 256  # Played at once. At most 16 where Gymnasium has no array version.
    epsilon: 0.3
    exploring_share: 0.3  # Exploration falls from 1 to epsilon over this share of training.
    exploring_starts: 0.8  # In a table, this share of its games start in any reachable state.
    gap_widening: 0.9  # Advantage learning's rate. 0 is plain Q-learning.
    replay: 200000
    batch: 256
    updates_per_step: 1
    target_every: 25
    learning_rate: 0.002
    final_learning_rate: 0.00005
    weight_decay: 0
    duration: 10000
    unit: updates
  training:  # Of every built-in learner that trains a network, unless its `arguments` differ.
    hidden: [128, 64]
    device: cpu
    batch: 256
    updates: 4000
    target_every: 25
    largest_reward: 1  # Rewards are scaled so that the largest has this size.
    gap_widening: 0.9
    learning_rate: 0.005
    final_learning_rate: 0.00005
    weight_decay: 0

# Estimators of your own, for compare.estimators. A built-in one needs an entry only for arguments.
estimators: {}
# estimators:
#   clipped: {function: "my_module:estimate", arguments: {cap: 10}}

# ---------------------------------------------------------------- The warm start with networks

# Online DQN from what a log gives, with one log and one run of each start for each of `seeds`.
fine_tuning:
  envs: [doorkey]
  targets: [teacher, teacher@0.5]  # Whose play is logged. Named as an environment's `target` is.
  rows: 20000  # Of a log.
  epsilon: 0.2  # The chance of a random action in the log.
  learner: cql  # Any built-in network. Every fit takes compare.training.
  starts: [fresh, fresh_replay, cloning, fitted_q, fitted_q_replay, learner, learner_replay]
  dqn:  # As in compare.teacher. hidden, device and gap_widening hold for the fits too.
    hidden: [128, 64]
    device: cpu
    gap_widening: 0
    games: 16
    replay: 200000
    batch: 128
    updates_per_step: 1
    target_every: 50
    duration: 3000  # Updates.
  checkpoints: 12  # How often the greedy policy is scored.
  episodes: 50  # Played for each score in a sampled world.
  # The tuning grid. Each start gets the point at which its own regret is least.
  learning_rates: [0.000003, 0.0003, 0.001, 0.004]  # Each falls to a tenth. The first barely moves.
  epsilons: [0.1, 0.5]
  tuning_runs: 2  # For each point, with logs and luck that the reported runs do not share.

# ---------------------------------------------------------------- Your logs

# Your own logs, assessed as by `offshift assess` (docs/your-logs.md), each step a cached job.
# Each entry writes the command's files to results/assess/NAME/.
logs: []
# logs:
#   - name: trials                # The folder's name.
#     path: examples/trials.csv   # A table, a folder of Parquet parts, or a Minari folder or id.
#     gamma: 0.95                 # Worth of a reward delayed by one step. One-step logs need none.
#     # The other keys are optional. Quote labels that YAML would change, such as "007" or "no".
#     policy: examples/always_discount.csv  # A table, a saved policy or module:function, or a list.
#     learners: []                # Built-in learners to try, or all. The best is reported.
#     features: []                # Columns that describe a state by numbers and categories.
#     columns: {}                 # Unusual column names by role: {reward: profit, state: [row, col]}.
#     start_states: []            # Where play starts, equally often. Default: episodes' first states.
#     terminal_states: []         # States that end an episode.
#     actions: []                 # Every possible action. Default: those in the log.
#     reward_range: null          # [lowest, highest] of one reward. Default: those seen, and 0.
#     return_range: null          # [lowest, highest] of the return from any step on.
#     episode_length: null        # Every episode ends after this many steps.
#     rewards: null               # with-action or on-arrival, where the layout does not show which.
#     deterministic: false        # A state and action have just one outcome.
#     exact_labels: false         # Take every label as typed, however odd.
#     ends: null                  # What a lone `done` flag or, without one, an episode's last row
#                                 # means: terminated, truncated or time-limit.
