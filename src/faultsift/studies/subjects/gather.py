"""The stage that makes each pool one table: from shards or a ready file, with labels and encodings."""

from collections.abc import Iterator
from itertools import count, takewhile
from pathlib import Path

import numpy as np

from faultsift.core.files import read_json
from faultsift.core.jobs import JobContext
from faultsift.datasets.examples import EXAMPLES_FILE, Examples
from faultsift.datasets.fetch import Downloader
from faultsift.datasets.published import published_outputs
from faultsift.outputs.exchange.labels import read_labelled
from faultsift.outputs.parquet import OutputsWriter
from faultsift.outputs.read import per_file, read_outputs
from faultsift.outputs.table import Outputs

ENCODED_FILE = "encoded.npy"
ENCODER_FILE = "encoder.json"


def run(context: JobContext) -> None:
    for pool in context.params["pools"]:
        folders = list(_numbered(context, f"encoded/{pool}/"))
        shards = (np.load(folder / ENCODED_FILE) for folder in folders)
        encoded = [vectors for vectors in shards if len(vectors)]
        vectors, path = np.concatenate(encoded) if encoded else None, context.out / f"{pool}.parquet"
        with OutputsWriter(path) as writer:
            for table in pool_tables(context, pool):
                if vectors is not None:
                    table = table.with_columns(encoded=vectors[writer.rows : writer.rows + len(table)])
                    table = table.with_provenance(encoder=read_json(folders[0] / ENCODER_FILE))
                writer.write(table)
        if pool != "reference" and (labels := context.inputs.get("labels")):
            _, for_labels = per_file(context.params["reading"], path, labels)
            read_labelled(path, labels, **for_labels).save(path)


def pool_tables(context: JobContext, pool: str) -> Iterator[Outputs]:
    """The consecutive parts of a pool's outputs."""
    params, inputs = context.params, context.inputs
    if path := inputs.get(f"outputs-{pool}"):
        files = {name: file for name, file in inputs.items() if name.startswith(("outputs-", "labels"))}
        options = dict(zip(files, per_file(params["reading"], *files.values()), strict=True))
        yield read_outputs(path, **options[f"outputs-{pool}"])
    elif "published" in params:
        examples = Examples.load(inputs[f"pool-{pool}"] / EXAMPLES_FILE)
        yield published_outputs(params["published"], examples, Downloader(context.downloads, context.mirror))
    for folder in _numbered(context, "shard-"):
        if (folder / f"{pool}.parquet").exists():
            yield read_outputs(folder / f"{pool}.parquet")


def _numbered(context: JobContext, prefix: str) -> Iterator[Path]:
    names = takewhile(context.inputs.__contains__, (f"{prefix}{number}" for number in count()))
    return (context.inputs[name] for name in names)
