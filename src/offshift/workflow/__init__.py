"""What the Snakemake rules share: job plans, fingerprints and the job runner."""
