"""What to label for retraining. The retraining itself is `deeprank_retrain`."""


rule repair_choose:
    """Let each ranker choose what to label, and guess the rest."""
    input:
        outputs=made_by("capture", "gather"),
        steps=made_by("step", "probe"),
        pools=made_by("derive", "attack"),
    output:
        runs="<cache>/repair_choose/{name}/{key}/runs.parquet",
        orders="<cache>/repair_choose/{name}/{key}/orders.npz",
    log:
        "<logs>/repair_choose-{name}-{key}.log",
    benchmark:
        "<benchmarks>/repair_choose-{name}-{key}.tsv"
    resources:
        **pipeline.cpu(mem_mb=16000, minutes=60),
    params:
        run=pipeline.command,
    shell:
        "{params.run} 2>&1 | tee {log:q}"
