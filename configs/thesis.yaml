# The settings of Cho (2024) and of its published code, with shuffled tables as controls.
# tables/start_tables.csv is its Table 1, and the right of figures/warm_start.png its Figure 4.
run: [ope, warm_start]
seeds: [1]
ope:
  envs: [frozenlake_restarting]
  neural: {steps: 1000}
  error_datasets: 0
warm_start:
  # Its logs come from the slippery lake, but its Q-learning runs on the still one.
  envs: [frozenlake]
  learn_in: frozenlake_still
  inits: [zeros, published, published_shuffled, zeta, zeta_shuffled, dice]
  qualities: [1]
  trajectories: [400]
  q_learning:
    gamma: 0.95
    steps: 25000
    episode_steps: 99
    epsilon_decay: 0.0001
    ties: first
    checkpoints: 100
  learning_rates: [0.8]
  epsilons: [0.01]
  tuning_runs: 1
  # Table 1 of the thesis: left, down, right and up, for each state.
  published:
    - [0.50368656, 0.28417100, 0.24744200, 0.30284700]
    - [0.00666858, 0.00369054, 0.00309231, 0.00149879]
    - [0.02507504, 0.00371495, 0.00309155, 0.01011084]
    - [0.05221552, 0.01277991, 0.00067256, 0.00430612]
    - [0.26031873, 0.00403238, 0.00468556, 0.00260281]
    - [0.00233800, 0.00251356, 0.00273770, 0.00179974]
    - [0.02266099, 0.00031998, 0.00077225, 0.00000000]
    - [0.00000000, 0.00000000, 0.00000000, 0.01678710]
    - [0.00223199, 0.00417178, 0.00007266, 0.13045901]
    - [0.01144835, 0.11829945, 0.00535556, 0.00362227]
    - [0.00075249, 0.01784247, 0.00250205, 0.00025089]
    - [0.01815625, 0.00211173, 0.00307075, 0.00129442]
    - [0.00279297, 0.00271804, 0.00299118, 0.00082534]
    - [0.00014303, 0.00039642, 0.02397827, 0.00021320]
    - [0.00124678, 0.01325846, 0.00001431, 0.00456260]
    - [0.00000000, 0.00000000, 0.00000000, 0.00000000]
