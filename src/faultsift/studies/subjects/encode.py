"""The stage that runs an encoder over one pool, or over one shard of it."""

import numpy as np

from faultsift.core.jobs import JobContext
from faultsift.datasets.examples import EXAMPLES_FILE, Examples
from faultsift.networks.inference.encode import encode_inputs, encode_new
from faultsift.outputs.table import Outputs
from faultsift.studies.subjects.gather import ENCODED_FILE, pool_tables


def run(context: JobContext) -> None:
    encoder, (number, count) = context.params["encoder"], context.params["shard"]
    whole: list[Examples | Outputs]
    if "examples" in context.inputs:
        whole = [Examples.load(context.inputs["examples"] / EXAMPLES_FILE)]
    else:
        whole = list(pool_tables(context, context.params["pool"]))
    vectors = np.empty((0, 0), np.float32)
    if whole and len(rows := np.array_split(np.arange(len(whole[0])), count)[number]):
        part = whole[0].take(rows)
        if isinstance(part, Examples):
            vectors = encode_inputs(part.inputs, encoder, device=context.device)
        else:
            vectors = encode_new(part, encoder, context.stores["encoder"], context.device)
    np.save(context.out / ENCODED_FILE, vectors)
