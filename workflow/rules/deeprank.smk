"""DeepRank, which orders attacked inputs."""


rule deeprank_order:
    """Order a subject's pools by DeepRank and by its paper's baselines."""
    input:
        outputs=made_by("capture", "gather"),
        steps=made_by("step", "probe"),
    output:
        runs="<cache>/deeprank_order/{name}/{key}/runs.parquet",
        orders="<cache>/deeprank_order/{name}/{key}/orders.npz",
    log:
        "<logs>/deeprank_order-{name}-{key}.log",
    benchmark:
        "<benchmarks>/deeprank_order-{name}-{key}.tsv"
    resources:
        **pipeline.cpu(mem_mb=16000, minutes=60),
    params:
        run=pipeline.command,
    shell:
        "{params.run} 2>&1 | tee {log:q}"


rule deeprank_retrain:
    """Retrain the model on the top of each order, and perhaps attack it again."""
    input:
        data=made_by("prepare"),
        model=made_by("train"),
        pools=made_by("derive", "attack"),
        orders=made_by("deeprank_order", "repair_choose"),
    output:
        runs="<cache>/deeprank_retrain/{name}/{key}/runs.parquet",
    log:
        "<logs>/deeprank_retrain-{name}-{key}.log",
    benchmark:
        "<benchmarks>/deeprank_retrain-{name}-{key}.tsv"
    threads: pipeline.threads
    resources:
        **pipeline.gpu(mem_mb=8000, minutes=480),
    params:
        run=pipeline.command,
        device=pipeline.device,
    shell:
        "{params.run} --threads {threads} --device {params.device} 2>&1 | tee {log:q}"
