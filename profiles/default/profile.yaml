# Snakemake applies this profile to every run, beside any that --profile names.

# Redo what a killed run left unfinished.
rerun-incomplete: true
# The workflow takes a lock of its own, which a kill releases.
nolock: true
# Compare the content of a touched file, whatever its size.
max-checksum-file-size: 1TB
# The default scheduler starts a solver for each batch of jobs.
scheduler: greedy

# On a cluster: each submission takes several connected sets of short jobs, and at most one GPU.
group-components:
  datasets: 3
  ope: 10
  warm_start: 4
  calibration: 12
resources:
  gpu: 1
set-resource-scopes:
  gpu: local
