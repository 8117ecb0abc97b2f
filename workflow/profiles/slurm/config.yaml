# See docs/guides/pipeline.md. Copy this folder to set an account or a partition under default-resources.
executor: slurm
jobs: 50
cores: 8            # the most that one submission asks for
latency-wait: 60
retries: 2          # each attempt doubles the memory and the time, and resumes from its checkpoint
group-components:   # a submission takes longer than a small job does, so several share one
  small: 20
