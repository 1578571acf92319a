# An example profile: copy this folder, and put in your cluster's partitions and limits.
executor: slurm
jobs: 16
retries: 2  # a shard that was pre-empted or ran out of time resumes
keep-going: true
rerun-incomplete: true
latency-wait: 60

default-resources:
  mem_mb: 8000
  runtime: 60  # minutes

set-resources:
  shard:
    slurm_partition: gpu
    gpu: 1
    mem_mb: 32000
    runtime: 240
