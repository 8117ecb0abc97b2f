"""The `encoded` column: a view of each input that owes nothing to the model under test."""

import os
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from faultsift.core.arrays import Array, Floats
from faultsift.core.errors import FaultsiftError
from faultsift.core.files import StrPath
from faultsift.core.keys import digest
from faultsift.core.progress import logger, progress
from faultsift.datasets.feed import TEXTS_A_CHUNK, Chunk, as_texts, in_chunks
from faultsift.networks.inference.checkpoint import ResumeCache
from faultsift.networks.inference.encoder import Encoder, EncoderChoice, TextReader, texts_or_paths
from faultsift.networks.inference.rows import remembering
from faultsift.outputs.parquet import OutputsWriter
from faultsift.outputs.read import iter_outputs, read_outputs
from faultsift.outputs.storage.format import parquet_path
from faultsift.outputs.table import Outputs

if TYPE_CHECKING:
    import torch


def encode(
    pool: Outputs | StrPath,
    encoder: EncoderChoice = None,
    *,
    batch_size: int | None = None,
    device: "str | torch.device" = "auto",
    path: StrPath | None = None,
) -> Outputs:
    """A copy of `pool` with `encoded`: a pretrained encoder's vector for each of its texts or pictures.

    `encoder` is a transformers or sentence-transformers model, on the hub or in a folder, or a function from
    a list of texts or of PIL images to a row of numbers each. None chooses a small one, by the kind of input
    and the language of texts. On a CPU that runs in ONNX Runtime with 8-bit weights, and its name ends in
    ``+int8``. The name is recorded as ``provenance["encoder"]``, and encodes another pool in the same way.

    A verdict pool gets the vectors of its input and its output, side by side. A preamble that the
    inputs share is left out, or the encoder would read nothing else.

    With `path` the result streams to that Parquet file, and a run that was cut short resumes.
    """
    if path is not None:
        encode_file(pool, path, encoder, batch_size=batch_size, device=device)
        return read_outputs(path)
    with Encoder(encoder, device, batch_size) as running:
        return Outputs.concatenate(_encoded(pool, running, None, {}), check=False)


def encode_file(
    pool: Outputs | StrPath,
    out: StrPath,
    encoder: EncoderChoice = None,
    *,
    batch_size: int | None = None,
    device: "str | torch.device" = "auto",
    **reading: Any,
) -> int:
    """`encode` from a file to a file, which may be the same, in bounded memory. Returns its rows."""
    with OutputsWriter(parquet_path(out)) as writer, Encoder(encoder, device, batch_size) as running:
        cache = ResumeCache(Path(out), None, "encode")
        with closing(_encoded(pool, running, cache, reading)) as parts:
            for part in parts:
                writer.write(part)
    cache.discard()
    return writer.rows


def encode_new(pool: Outputs, encoder: str, store: Path, device: str) -> Floats:
    """The vectors of `encode`. Those in the folder `store` are not made again, and the rest join them."""
    with Encoder(encoder, device) as running:
        remembered = remembering(running, store / digest(encoder)[:12])
        parts: list[Any] = [part.encoded for part in _encoded(pool, remembered, None, {})]
    return np.concatenate(parts)


def encode_inputs(
    inputs: Array | Sequence[str], encoder: EncoderChoice = None, *, device: str = "auto"
) -> Floats:
    """N×d vectors for texts, for the paths of pictures, or for an array of images."""
    whole = inputs_chunk(inputs)
    with Encoder(encoder, device) as running, progress("Encoding", len(whole)) as advance:
        running.load_for(whole)
        return np.concatenate([running.run(chunk, advance)["encoded"] for chunk in in_chunks(whole)])


def inputs_chunk(inputs: Array | Sequence[str]) -> Chunk:
    """What an encoder reads of texts, of the paths of pictures, or of an array of images."""
    return Chunk(inputs) if np.ndim(inputs[0]) else texts_or_paths(as_texts(inputs), None)


def sample_chunk(pool: Outputs) -> Chunk:
    """What an encoder reads of a sample of `pool`, which decides the default encoder."""
    return TextReader(_texts(pool)).sample


def _encoded(
    pool: Outputs | StrPath, encoder: Encoder, cache: ResumeCache | None, reading: dict[str, Any]
) -> Generator[Outputs, None, None]:
    def tables() -> Iterable[Outputs]:
        return [pool] if isinstance(pool, Outputs) else iter_outputs(pool, **reading)

    folder = Path(pool).parent if isinstance(pool, str | os.PathLike) else None
    with _without_notes():  # the second reading gives them
        reader = TextReader((text for table in tables() for text in _texts(table)), folder)
    name = encoder.name(reader.sample)
    with progress("Encoding", len(pool) if isinstance(pool, Outputs) else None) as advance:
        for table in tables():
            for start in range(0, len(table), TEXTS_A_CHUNK):
                part = table.take(slice(start, start + TEXTS_A_CHUNK))
                chunk = Chunk(_texts(part)) if part.input is None else reader.chunk(_texts(part))
                if part.input is not None and "output" in part.task.holds:
                    chunk = replace(chunk, outputs=part.output)
                results = (
                    cache.run(encoder, chunk, [name, *_digests(chunk)], advance)
                    if cache
                    else encoder.run(chunk, advance)
                )
                yield part.with_columns(**results).with_provenance(encoder=name)


@contextmanager
def _without_notes() -> Iterator[None]:
    was_disabled, logger.disabled = logger.disabled, True
    try:
        yield
    finally:
        logger.disabled = was_disabled


def _texts(pool: Outputs) -> Array:
    """Its inputs, or else its replies."""
    if pool.input is None and "output" not in pool.task.holds:
        if pool.encoded is not None:
            raise FaultsiftError("The pool is encoded already, and has no `input`. Use it as it is.")
        raise FaultsiftError(
            "The pool has no `input` column, so there is nothing to encode. Add each input's text or the "
            "path of its picture, or capture it again with --encode (encode=True in Python)."
        )
    return as_texts(pool.output if pool.input is None else pool.input)


def _digests(chunk: Chunk) -> list[str]:
    """A picture counts as changed once its file's time has."""
    times = [Path(path).stat().st_mtime_ns for path in chunk.paths or () if os.access(path, os.F_OK)]
    return [digest([list(chunk.inputs), times, None if chunk.outputs is None else list(chunk.outputs)])]
