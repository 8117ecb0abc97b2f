"""From the studies' results to the files under results/."""


rule summarise:
    """Turn one study's results into its section of the report."""
    input:
        results=made_by(),
    output:
        section="<cache>/summarise/{name}/{key}/section.json",
        runs="<cache>/summarise/{name}/{key}/runs.parquet",
    log:
        "<logs>/summarise-{name}-{key}.log",
    benchmark:
        "<benchmarks>/summarise-{name}-{key}.tsv"
    resources:
        **pipeline.cpu(mem_mb=4000, minutes=60),
    params:
        run=pipeline.command,
    shell:
        "{params.run} 2>&1 | tee {log:q}"


rule report:
    """Render the report, the metrics and every table from the sections."""
    input:
        sections=made_by("campaign", "summarise"),
    output:
        page="<cache>/report/{name}/{key}/report.html",
        metrics="<cache>/report/{name}/{key}/metrics.json",
        runs="<cache>/report/{name}/{key}/runs.parquet",
    log:
        "<logs>/report-{name}-{key}.log",
    benchmark:
        "<benchmarks>/report-{name}-{key}.tsv"
    localrule: True
    resources:
        **pipeline.cpu(mem_mb=2000, minutes=30),
    params:
        run=pipeline.command,
    shell:
        "{params.run} 2>&1 | tee {log:q}"


rule finish:
    """Copy the current report to plain names, and link each subject's model and outputs."""
    input:
        results=pipeline.results(),
    output:
        marker=pipeline.marker,
        page=report("<results>/report.html", category="Report"),
        metrics=report("<results>/metrics.json", category="Report"),
        runs="<results>/runs.parquet",
        times="<results>/times.json",
    log:
        "<logs>/finish.log",
    benchmark:
        "<benchmarks>/finish.tsv"
    localrule: True
    params:
        run=pipeline.finish_command,
    shell:
        "{params.run} 2>&1 | tee {log:q}"
