# Your own logs, assessed as by `offshift assess` (docs/your-logs.md), each step a cached job.
# Each entry writes summary.json, policy.csv, q_table.csv and report.html to results/assess/NAME/.
logs: []
# logs:
#   - name: trials                # The folder's name.
#     path: examples/trials.csv   # CSV or TSV (also .gz), Parquet, or a Minari dataset's folder.
#     gamma: 0.95                 # Worth of a reward delayed by one step; 1 needs episodes that end.
#     # The other keys are optional. Quote labels that YAML would change, such as "007" or "no".
#     policy: examples/always_discount.csv  # A policy to evaluate: state, action, probability.
#     columns: {}                 # Unusual column names by role: {reward: profit, state: [row, col]}.
#     start_states: []            # Where play starts, equally often. Default: episodes' first states.
#     terminal_states: []         # States that end an episode.
#     actions: []                 # Every possible action. Default: those in the log.
#     reward_range: null          # [lowest, highest] of one reward. Default: those seen, and 0.
#     ends: null                  # What a lone `done` flag or, without one, an episode's last row
#                                 # means: terminated, truncated or time-limit.
