"""The stage that computes a ranker's `Step`, such as a clustering or a fitted model."""

import numpy as np

from faultsift.core.errors import FaultsiftError
from faultsift.core.jobs import JobContext
from faultsift.ranking.base import Evidence
from faultsift.studies.leaderboard.evidence import load_pool, load_reference, restore_step, step_file


def run(context: JobContext) -> None:
    step = restore_step(context.params)
    for pool in context.params["pools"]:
        evidence = load_pool(context, pool).evidence
        np.savez(step_file(context.out, step, pool), allow_pickle=False, **step.compute(evidence))
    if not step.uses_pool:
        if (reference := load_reference(context.inputs["outputs"])) is None:
            raise FaultsiftError("This step works on the reference, and the subject has none.")
        arrays = step.compute(Evidence(reference, reference))
        np.savez(step_file(context.out, step, ""), allow_pickle=False, **arrays)
