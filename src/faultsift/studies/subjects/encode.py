"""The stage that runs an encoder over one pool, or over one shard of it."""

import numpy as np

from faultsift.core.files import write_json
from faultsift.core.jobs import JobContext
from faultsift.datasets.dataset import load_split
from faultsift.datasets.examples import EXAMPLES_FILE, Examples
from faultsift.networks.hub import pinned
from faultsift.networks.inference.encode import encode_inputs, encode_new, inputs_chunk, sample_chunk
from faultsift.networks.inference.encoder import default_model
from faultsift.networks.loading.encoder_names import INT8
from faultsift.outputs.read import read_outputs
from faultsift.outputs.table import Outputs
from faultsift.studies.subjects.gather import ENCODED_FILE, ENCODER_FILE, pool_tables


def run(context: JobContext) -> None:
    encoder, (number, count) = context.params["encoder"] or _default(context), context.params["shard"]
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
    write_json(context.out / ENCODER_FILE, encoder)


def _default(context: JobContext) -> str:
    """The same for each of a subject's shards and pools, since all of them look at the same inputs."""
    params, inputs = context.params, context.inputs
    if "examples" in inputs:
        sample = inputs_chunk(load_split(inputs["lead"], "test").inputs)
    elif "lead" in inputs:
        sample = sample_chunk(read_outputs(inputs["lead"] / f"{params['lead']}.parquet"))
    else:
        sample = sample_chunk(next(pool_tables(context, params["lead"])))
    return pinned(default_model(sample)) + INT8
