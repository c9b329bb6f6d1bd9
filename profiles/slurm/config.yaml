# snakemake --profile profiles/slurm    (needs the `slurm` extra; see docs/how-to/slurm.md)
# profiles/default also applies. Each rule estimates its memory and runtime from the size of the data.
executor: slurm
jobs: 100
cores: 4  # per cluster job; its fits share this many worker processes
retries: 1  # with twice the memory and runtime
latency-wait: 60
# default-resources: {slurm_partition: NAME, slurm_account: NAME}

# Starting a cluster job takes seconds and a fit often takes less, so each cluster job runs many fits.
groups:
  impute: impute
  train: train
  resume: resume
  score: score
  explain: explain
  draw: draw
  audit: audit
  curve: curve
  bag: bag
  refit: refit
  predict_without: predict_without
  hide: hide
group-components:
  impute: 30
  train: 60
  resume: 100
  score: 100
  explain: 100
  draw: 200
  audit: 20
  curve: 12
  bag: 10
  refit: 8
  predict_without: 12
  hide: 20
