# DVC records what a run makes. labels/ and released/ are no stage's output, so it never removes them.
stages:
  week:
    cmd: faultsift run
    # Only faultsift knows which files and libraries matter. It computes nothing twice.
    always_changed: true
    params:
      - params.yaml:
    outs:
      - results/cache: {persist: true}
      - results/plots: {persist: true}
    metrics:
      - results/metrics.json: {persist: true}

plots:
  - results/plots/model:
      template: workflow/history.vega.json
      x: x
      y: y
