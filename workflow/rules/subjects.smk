"""Data sets, training, pools, capture and encoding: what the studies share."""


rule prepare:
    """Fetch a data set and split it. It runs on the submitting machine, since nodes often have no internet."""
    output:
        train="<prepared>/{name}/{key}/train.parquet",
        validation="<prepared>/{name}/{key}/validation.parquet",
        test="<prepared>/{name}/{key}/test.parquet",
        header="<prepared>/{name}/{key}/dataset.json",
    log:
        "<logs>/prepare-{name}-{key}.log",
    benchmark:
        "<benchmarks>/prepare-{name}-{key}.tsv"
    localrule: True
    resources:
        **pipeline.cpu(mem_mb=2000, minutes=30),
    params:
        run=pipeline.command,
    shell:
        "{params.run} 2>&1 | tee {log:q}"


rule train:
    """Train a subject's network with one seed."""
    input:
        data=made_by("prepare"),
    output:
        weights="<cache>/train/{name}/{key}/weights.safetensors",
        network="<cache>/train/{name}/{key}/network.json",
        history="<cache>/train/{name}/{key}/history.json",
    log:
        "<logs>/train-{name}-{key}.log",
    benchmark:
        "<benchmarks>/train-{name}-{key}.tsv"
    priority: 2
    threads: pipeline.threads
    resources:
        **pipeline.gpu(mem_mb=6000, minutes=240),
    params:
        run=pipeline.command,
        device=pipeline.device,
    shell:
        "{params.run} --threads {threads} --device {params.device} 2>&1 | tee {log:q}"


rule derive:
    """Make a pool's inputs: a slice of a split, clean or corrupted."""
    input:
        data=made_by("prepare"),
    output:
        examples="<cache>/derive/{name}/{key}/examples.parquet",
    log:
        "<logs>/derive-{name}-{key}.log",
    benchmark:
        "<benchmarks>/derive-{name}-{key}.tsv"
    group:
        "small"
    resources:
        **pipeline.cpu(mem_mb=2000, minutes=30),
    params:
        run=pipeline.command,
    shell:
        "{params.run} 2>&1 | tee {log:q}"


rule attack:
    """Make a pool's inputs by attacking a trained network."""
    input:
        data=made_by("prepare"),
        model=made_by("train"),
    output:
        examples="<cache>/attack/{name}/{key}/examples.parquet",
    log:
        "<logs>/attack-{name}-{key}.log",
    benchmark:
        "<benchmarks>/attack-{name}-{key}.tsv"
    priority: 1
    threads: pipeline.threads
    resources:
        **pipeline.gpu(mem_mb=6000, minutes=120),
    params:
        run=pipeline.command,
        device=pipeline.device,
    shell:
        "{params.run} --threads {threads} --device {params.device} 2>&1 | tee {log:q}"


rule capture:
    """Run a model over its pools, or over one shard of them. Each pool gives POOL.parquet."""
    input:
        data=made_by("prepare"),
        model=made_by("train"),
        pools=made_by("derive", "attack"),
        own=pipeline.own_files,
    output:
        tables=directory("<cache>/capture/{name}/{key}"),
    log:
        "<logs>/capture-{name}-{key}.log",
    benchmark:
        "<benchmarks>/capture-{name}-{key}.tsv"
    priority: 1
    threads: pipeline.threads
    resources:
        **pipeline.gpu(mem_mb=6000, minutes=60),
    params:
        run=pipeline.command,
        device=pipeline.device,
    shell:
        "{params.run} --threads {threads} --device {params.device} 2>&1 | tee {log:q}"


rule encode:
    """Run a pretrained encoder over a pool, or over one shard of it. A data set's subjects share the result."""
    input:
        pool=made_by("derive", "attack"),
        shard=made_by("capture"),
        data=made_by("prepare"),
        own=pipeline.own_files,
    output:
        vectors="<cache>/encode/{name}/{key}/encoded.npy",
    log:
        "<logs>/encode-{name}-{key}.log",
    benchmark:
        "<benchmarks>/encode-{name}-{key}.tsv"
    priority: 1
    threads: pipeline.threads
    resources:
        **pipeline.gpu(mem_mb=6000, minutes=120),
    params:
        run=pipeline.command,
        device=pipeline.device,
    shell:
        "{params.run} --threads {threads} --device {params.device} 2>&1 | tee {log:q}"


rule gather:
    """Join shards, labels and encodings into one POOL.parquet for each pool."""
    input:
        shards=made_by("capture"),
        encoded=made_by("encode"),
        pools=made_by("derive", "attack"),
        own=pipeline.own_files,
    output:
        tables=directory("<cache>/gather/{name}/{key}"),
    log:
        "<logs>/gather-{name}-{key}.log",
    benchmark:
        "<benchmarks>/gather-{name}-{key}.tsv"
    resources:
        **pipeline.cpu(mem_mb=2000, minutes=30),
    params:
        run=pipeline.command,
    shell:
        "{params.run} 2>&1 | tee {log:q}"
