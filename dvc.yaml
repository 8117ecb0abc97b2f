# Snakemake holds the one DAG; DVC versions what goes in and what comes out. See docs/guides/pipeline.md.
stages:
  # The plan names every result by a digest of its code, parameters and outside files, such as your own
  # weights and plug-ins. DVC cannot know those in advance, so it asks each time. That takes seconds.
  plan:
    cmd: faultsift plan --stages results/plan
    always_changed: true
    outs:
      - results/plan

  # Without `persist`, DVC would delete a stage's results first, and everything would be trained again.
  data:
    cmd: faultsift run --until data
    params: [datasets]
    deps:
      - results/plan/data.txt
    outs:
      - data/prepared: {persist: true}

  models:
    cmd: faultsift run --until models
    params: [subjects, seeds]
    deps:
      - results/plan/models.txt
      - data/prepared
    outs:
      - results/cache/train: {persist: true}
      - results/cache/derive: {persist: true}
      - results/cache/attack: {persist: true}
      - results/cache/capture: {persist: true}
      - results/cache/encode: {persist: true}
      - results/cache/gather: {persist: true}
      - results/cache/grade: {persist: true}

  analysis:
    cmd: faultsift run
    params: [leaderboard, inspection, sift, drt, deeprank, repair, lstm, structure, art]
    deps:
      - results/plan/analysis.txt
      - results/cache/capture
      - results/cache/gather
    outs:
      - results/cache/step: {persist: true}
      - results/cache/probe: {persist: true}
      - results/cache/rank: {persist: true}
      - results/cache/sift_trials: {persist: true}
      - results/cache/drt_cluster: {persist: true}
      - results/cache/drt_experiments: {persist: true}
      - results/cache/drt_baseline: {persist: true}
      - results/cache/deeprank_order: {persist: true}
      - results/cache/deeprank_retrain: {persist: true}
      - results/cache/repair_choose: {persist: true}
      - results/cache/lstm_explore: {persist: true}
      - results/cache/structure_observe: {persist: true}
      - results/cache/structure_measure: {persist: true}
      - results/cache/structure_generate: {persist: true}
      - results/cache/art_simulate: {persist: true}
      - results/cache/art_mutate: {persist: true}
      - results/cache/campaign: {persist: true}
      - results/cache/summarise: {persist: true}
      - results/cache/report: {persist: true}
      - results/plots: {persist: true}
      - results/report.html: {persist: true}
      - results/runs.parquet: {persist: true}
      - results/sections: {persist: true}
      - results/tables: {persist: true}
    metrics:
      - results/metrics.json: {persist: true}

plots:
  - results/plots/leaderboard:
      template: workflow/curves.vega.json
      x: x
      y: y
      x_label: Labels spent
      y_label: Faults found
