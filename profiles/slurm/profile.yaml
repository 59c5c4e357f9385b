# snakemake all --profile profiles/slurm
# Name your site's account and partition if it has no defaults:
#   --default-resources slurm_account=NAME slurm_partition=NAME
executor: slurm
jobs: 50
# The most that one group of short jobs asks for.
cores: 4
# Each retry doubles a job's memory and run time.
retries: 2
latency-wait: 60
# sacct, the default, never sees a job end on a cluster without accounting.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 5
seconds-between-status-checks: 5
