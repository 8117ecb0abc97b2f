"""The week's run on a user's own model. People's answers, under labels/, are no rule's output."""


rule grade:
    """Add graders' grades and other models' opinions to a pool."""
    input:
        pools=made_by("capture", "gather"),
        own=pipeline.own_files,
    output:
        tables=directory("<cache>/grade/{name}/{key}"),
    log:
        "<logs>/grade-{name}-{key}.log",
    benchmark:
        "<benchmarks>/grade-{name}-{key}.tsv"
    resources:
        **pipeline.cpu(mem_mb=4000, minutes=240),
    params:
        run=pipeline.command,
    shell:
        "{params.run} 2>&1 | tee {log:q}"


rule campaign:
    """Carry the campaign, take in filled batches, and write the next batch, the verdict and the report."""
    input:
        pools=made_by("capture", "gather", "grade"),
    output:
        section="<cache>/campaign/{name}/{key}/section.json",
        gate="<cache>/campaign/{name}/{key}/files/gate.json",
        page="<cache>/campaign/{name}/{key}/files/report.html",
    log:
        "<logs>/campaign-{name}-{key}.log",
    benchmark:
        "<benchmarks>/campaign-{name}-{key}.tsv"
    localrule: True  # SQLite's locks do not hold between nodes
    resources:
        **pipeline.cpu(mem_mb=4000, minutes=60),
    params:
        run=pipeline.command,
    shell:
        "{params.run} 2>&1 | tee {log:q}"
