"""Runs a plan's jobs in this process, where the pipeline would start one for each."""

import importlib
import json

from faultsift.core.jobs import JobContext


def execute(job, root, given=None):
    """The result folder of `job`, under `root`. The rules in `given` are not run: those are their results."""
    if job.rule in (given or {}):
        return given[job.rule]
    if not (out := root / job.key).exists():
        inputs = {name: execute(each, root, given) for name, each in job.inputs.items()} | dict(job.files)
        (checkpoints := root / f"{job.key}-checkpoints").mkdir()
        out.mkdir()
        module, _, function = job.stage.partition(":")
        stores = {role: root / key for role, key in job.stores.items()}
        context = JobContext(
            json.loads(json.dumps(job.params)), inputs, out, checkpoints, root, None, "cpu", 1, stores
        )
        getattr(importlib.import_module(module), function)(context)
    return out
