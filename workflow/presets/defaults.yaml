# The settings of the pipeline: see docs/reference/parameters.md. Set a study's block to null to leave it out.
version: 1

device: auto    # auto, cpu or cuda
threads: 1      # for each job that runs a network; more only slows small ones
gpus: 0         # what such a job asks a cluster for
mirror: null    # a folder with copies of the data sets, read instead of downloading them
plugins: []     # Python files that register methods of your own

seeds: [0]      # each subject is trained once for each

# For each subject of your own: its likeliest faults, confusions, kinds of fault and coverage.
inspection: {method: sift, budget: 100, seed: 0}
