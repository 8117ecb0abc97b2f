"""The faultsift pipeline: see docs/guides/pipeline.md.

A result's path holds a key made from its parameters, code and inputs, so it is fresh when it is there and whole.
File times therefore count for nothing, and results can travel through DVC.
"""

from faultsift.pipeline.workflow import Pipeline

pipeline = Pipeline(config, rules)
made_by = pipeline.made_by


pathvars:
    results=str(pipeline.folders.results),
    prepared=str(pipeline.folders.root("prepare")),
    cache=str(pipeline.folders.cache),
    logs=str(pipeline.folders.logs),
    benchmarks=str(pipeline.folders.benchmarks),


wildcard_constraints:
    name="[^/]+",
    key="[0-9a-f]{12}",


rule all:
    """The report, and every result behind it."""
    input:
        marker=ancient(pipeline.marker),
        report=ancient("<results>/report.html"),
        metrics=ancient("<results>/metrics.json"),


rule data:
    """Only the data sets."""
    input:
        results=pipeline.results("data"),


rule models:
    """Only the data sets, the trained networks and their outputs."""
    input:
        results=pipeline.results("data", "models"),


for rules_file in sorted(Path(str(workflow.current_basedir), "workflow/rules").glob("*.smk")):

    include: rules_file


if workflow.is_main_process:  # not a cluster's job, which reads this file again
    pipeline.prepare(workflow.rules)


onstart:
    pipeline.start()
    # Under a limit on the rate, each finished job leaves Snakemake a timer that wakes its scheduler every
    # second, which slows a long run. The default limit, 100 jobs a second, holds nothing back here.
    # No setting lifts it: null leaves the default, and a long timespan delays the exit by as much.
    rate = workflow.scheduling_settings.max_jobs_per_timespan
    if rate and rate.max_jobs / rate.timespan >= 100:
        workflow.scheduler.job_rate_limiter = None


onsuccess:
    pipeline.announce()
