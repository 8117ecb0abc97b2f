"""The file of all layers' neurons that lies beside an outputs file: Arrow IPC, a column per layer."""

import json
import zlib
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from faultsift.core.arrays import Floats
from faultsift.core.errors import FaultsiftError
from faultsift.outputs.arrow import from_matrix, to_vector
from faultsift.outputs.checks import parsing
from faultsift.outputs.layers import Layers

_VERSION = 1


def layers_path(outputs_path: Path) -> Path:
    return outputs_path.with_name(f"{outputs_path.stem}.layers.arrow")


class LayersWriter:
    """Appends rows. Each batch carries a running checksum, whose last value the outputs file holds too."""

    def __init__(self, path: Path, layers: Layers) -> None:
        self.checksum = 0
        about = {"version": _VERSION, "names": layers.names, "roles": layers.roles}
        self._schema = self._batch(layers).schema.with_metadata({"faultsift": json.dumps(about)})
        self._writer = pa.ipc.new_file(str(path), self._schema)

    def write(self, layers: Layers) -> None:
        batch = self._batch(layers)
        if not batch.schema.equals(self._schema):
            raise FaultsiftError("The layers changed their widths between chunks. Capture from one model.")
        self.checksum = zlib.crc32(np.ascontiguousarray(layers.values[-1]).data, self.checksum)
        self._writer.write_batch(batch, custom_metadata={"checksum": str(self.checksum)})

    def close(self) -> None:
        self._writer.close()

    @staticmethod
    def _batch(layers: Layers) -> pa.RecordBatch:
        return pa.RecordBatch.from_arrays([from_matrix(array) for array in layers.values], list(layers.names))


def stored_layers(outputs_path: Path, checksum: object, rows: int) -> Layers | None:
    """The layers beside an outputs file, read when first used; None if that file has gone."""
    path = layers_path(outputs_path)
    if not path.is_file():
        return None
    with parsing(path, "layers"):
        reader = pa.ipc.open_file(pa.memory_map(str(path)))
        about = json.loads(reader.schema.metadata[b"faultsift"])
        return Layers(about["names"], about["roles"], cache(partial(_load, path, reader, checksum, rows)))


def _load(path: Path, reader: pa.ipc.RecordBatchFileReader, checksum: object, rows: int) -> Sequence[Floats]:
    with parsing(path, "layers"):
        batches = [reader.get_batch_with_custom_metadata(index) for index in range(reader.num_record_batches)]
        found = int(batches[-1].custom_metadata[b"checksum"]), sum(len(batch) for batch, _ in batches)
        if found != (checksum, rows):
            raise FaultsiftError("These layers belong to other outputs. Capture the two files together.")
        return [
            np.concatenate([to_vector(b.column(index).flatten()).reshape(len(b), -1) for b, _ in batches])
            for index in range(len(reader.schema))
        ]
