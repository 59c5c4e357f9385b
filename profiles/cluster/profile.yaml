# OFFSHIFT_SCHEDULER=pbs snakemake all --profile profiles/cluster
# The scheduler is pbs, sge, lsf or slurm. OFFSHIFT_SUBMIT_OPTIONS adds options, such as a queue.
executor: cluster-generic
# The plugin hands these two to a shell. The workflow sets the variable to this folder.
cluster-generic-submit-cmd: '"$OFFSHIFT_PROFILE/submit"'
cluster-generic-status-cmd: '"$OFFSHIFT_PROFILE/status"'
cluster-generic-cancel-cmd: cancel
jobs: 50
# The most that one group of short jobs asks for.
cores: 4
# Each retry doubles a job's memory and run time.
retries: 2
latency-wait: 60
seconds-between-status-checks: 5
