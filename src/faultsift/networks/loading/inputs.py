"""Whatever a user calls their data, as a feed that suits their model."""

import inspect
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from PIL import Image
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset, IterableDataset, RandomSampler, default_collate

from faultsift.core.errors import FaultsiftError, listing
from faultsift.core.guard import note_read
from faultsift.core.progress import note
from faultsift.datasets.examples import Examples
from faultsift.datasets.feed import (
    Chunk,
    Feed,
    as_texts,
    count_rows,
    feed_examples,
    in_chunks,
    is_chat,
    joined_texts,
    model_input,
    numbered_chunks,
    regrouped,
    shard_rows,
    take_rows,
    within,
)
from faultsift.datasets.image_folder import ImageFormat, chunk_pictures, feed_folder, feed_paths
from faultsift.datasets.tables import TEXT_PARTS, TableOptions, feed_frame
from faultsift.datasets.user_files import feed_file
from faultsift.grading.hosted import HostedModel
from faultsift.networks.loading.pipelines import ZeroShot
from faultsift.networks.loading.wrappers import reads_texts
from faultsift.networks.modules.network import Network
from faultsift.networks.pretrained.base import TextModel
from faultsift.outputs.pictures import PICTURE_SUFFIXES, SOUND_SUFFIXES
from faultsift.outputs.readers.options import Columns, parse_columns
from faultsift.outputs.scores import as_array

_LABEL_KEYS = ("labels", "label", "target", "targets", "y")
_ID_KEYS = ("id", "ids")
_INPUT_KEYS = ("image", "images", "img", "text", "x", "input", "inputs")


class Source(NamedTuple):
    """A user's inputs, and what they said about reading them."""

    inputs: Any
    labels: Any = None
    ids: Any = None
    image_size: int | tuple[int, int] | None = None
    text_column: str | None = None
    label_column: str | None = None
    columns: Columns | None = None
    encoding: str | None = None
    rows: str | None = None
    shard: tuple[int, int] | None = None
    """``(i, n)`` takes part i, from 0, of n consecutive parts. Joined in order, they are the whole table."""

    @property
    def path(self) -> Path | None:
        return Path(self.inputs) if isinstance(self.inputs, str | os.PathLike) else None

    def feed(self, model: Any, preprocess: Any, *, judged: bool = False, transcribed: bool = False) -> Feed:
        """Numbered chunks. Pictures are converted as they are read: to suit `model`, or by `preprocess`."""
        stated = {"input": self.text_column, "label": self.label_column} | parse_columns(self.columns)
        table = TableOptions(
            {role: names for role, names in stated.items() if names},
            self.encoding,
            self.rows,
            reads_pairs=isinstance(model, TextModel) and model.reads_pairs,
            arguments=_arguments(model),
            judged=judged,
            transcribed=transcribed,
            has_ids=self.ids is not None,
        )

        def opened(shard: tuple[int, int] | None) -> Feed:
            form = _image_format(model, self.image_size, preprocess)
            feed = _with_columns(_open_feed(self.inputs, model, form, table, shard), self.ids, self.labels)
            return feed if feed.total == 0 and shard else replace(feed, chunks=numbered_chunks(feed))

        if self.shard is None or (self.path and self.path.is_dir() and self.ids is self.labels is None):
            return opened(self.shard)
        if isinstance(self.inputs, Iterator):
            raise FaultsiftError(
                "An iterator cannot be cut into shards. Give a file, a folder or a data set."
            )
        feed = opened(None)
        rows = shard_rows(self.shard, feed.total or sum(map(len, opened(None).chunks)))
        return replace(feed, chunks=within(feed.chunks, rows), total=rows.stop - rows.start)


def _open_feed(
    data: Any, model: object, form: ImageFormat, table: TableOptions, shard: tuple[int, int] | None
) -> Feed:
    """Only a folder heeds the `shard`, since reading past the rest of any other data costs little."""
    if isinstance(data, Examples):
        return feed_examples(data)
    if isinstance(data, str | os.PathLike):
        note_read(Path(data))
        if Path(data).is_dir() and table.transcribed:
            return feed_paths(
                Path(data), getattr(model, "suffixes", SOUND_SUFFIXES + PICTURE_SUFFIXES), shard
            )
        if Path(data).is_dir():
            return feed_folder(Path(data), form, shard)
        return feed_file(Path(data), _suited(table, model, form.preprocess, from_file=True))
    if table.transcribed and isinstance(data, Sequence):
        data = [os.fspath(each) if isinstance(each, os.PathLike) else each for each in data]
    if isinstance(data, Dataset):
        data = DataLoader(data, batch_size=256)
    if isinstance(data, DataLoader):
        return _feed_loader(data, table.arguments)
    if isinstance(data, pd.Series) and any(isinstance(item, str) for item in data.head(100)):
        return feed_frame(data.to_frame("text"), replace(table, stated={"input": "text"}))
    if isinstance(data, pd.DataFrame):
        return feed_frame(data, _suited(table, model, form.preprocess, from_file=False))
    if isinstance(data, Sequence) and data and isinstance(data[0], Image.Image):
        chunks, rest = chunk_pictures(((str(n), picture) for n, picture in enumerate(data)), form), iter(data)
        return Feed((replace(chunk, pictures=list(islice(rest, len(chunk)))) for chunk in chunks), len(data))
    if isinstance(data, Iterator):
        first = next(data, None)
        data = [] if first is None else chain([first], data)
        if first is not None and not isinstance(first, str):
            return Feed(regrouped(_batch_chunks(data, table.arguments)), None)
        data = list(data)
    if isinstance(model, TextModel | HostedModel) and isinstance(data, Sequence | np.ndarray) and len(data):
        if all(map(_is_record, data)):
            return _open_feed(pd.DataFrame(list(data)), model, form, table, shard)
        if all(map(_is_pair, data)):
            return Feed(in_chunks(Chunk(joined_texts(list(zip(*data, strict=True))))), len(data))
    keep = not isinstance(model, nn.Module) and hasattr(data, "shape") and np.ndim(data) != 1
    inputs = data if keep and not isinstance(data, Tensor) else _as_inputs(data)  # a sparse matrix stays one
    return Feed(in_chunks(Chunk(inputs)), count_rows(inputs))


def _suited(table: TableOptions, model: Any, preprocess: Any, *, from_file: bool) -> TableOptions:
    """`table`, with what the model tells of the columns that it reads."""
    if isinstance(model, Network) or preprocess is not None:
        return replace(table, takes_texts=getattr(model, "modality", "text") == "text")
    if isinstance(model, ZeroShot | HostedModel) or reads_texts(model):
        return replace(table, takes_texts=True)
    if not from_file or hasattr(model, "n_features_in_"):
        table = replace(table, takes_texts=False)
    elif hasattr(model, "predict_proba"):
        table = replace(table, takes_texts=True)
    names = getattr(model, "feature_names_in_", getattr(model, "feature_names", None))
    return table if names is None else replace(table, features=list(map(str, names)))


def is_raw(data: Any) -> bool:
    """Whether `data` is texts or pictures, which need encoding, and not tensors."""
    if isinstance(data, str | os.PathLike):
        return Path(data).suffix.lower() not in (".npz", ".npy")
    if isinstance(data, Examples):
        return True
    if isinstance(data, Dataset | DataLoader):
        dataset: Any = getattr(data, "dataset", data)
        item = None if isinstance(dataset, IterableDataset) else dataset[0]
        collates = getattr(data, "collate_fn", default_collate) is not default_collate
        text = item.get("text") if isinstance(item, Mapping) and "input_ids" not in item else item
        return not collates and isinstance(text[0] if isinstance(text, tuple | list) else text, str)
    if isinstance(data, Mapping | Tensor | Iterator):
        return False
    if isinstance(data, Sequence):
        return any(
            isinstance(item, str | Image.Image | os.PathLike)
            or is_chat(item)
            or _is_pair(item)
            or _is_record(item)
            for item in data[:100]
        )
    return hasattr(data, "columns") or np.asarray(data).dtype.kind in "OUT"


def image_channels(model: object) -> int | None:
    """How many channels a model's images have, as it declares or as its first convolution takes."""
    if isinstance(model, Network):
        return next(iter(model.blueprint.shape), None)
    parts = model.modules() if isinstance(model, nn.Module) else ()
    return next((part.in_channels for part in parts if isinstance(part, nn.Conv2d)), None)


def _image_format(
    model: object, size: int | tuple[int, int] | None, preprocess: Callable[[Any], Any] | None
) -> ImageFormat:
    size = (size, size) if isinstance(size, int) else size
    if size is not None and (len(size) != 2 or min(size) < 1):
        raise FaultsiftError(f"The image size is {size}. Give a height and a width of 1 or more.")
    if isinstance(model, Network) and model.modality == "image":
        preprocess = preprocess or getattr(model, "prepare_picture", None)
        size = size or (None if preprocess else (model.blueprint.shape[1], model.blueprint.shape[2]))
    channels = image_channels(model)
    return ImageFormat(channels if channels in (1, 3, 4) else None, size, preprocess)


def _is_pair(item: Any) -> bool:
    is_row = isinstance(item, list | tuple | np.ndarray) and len(item) == 2
    return is_row and all(isinstance(text, str) for text in item)


def _is_record(item: Any) -> bool:
    """Whether an input is a table's row that has a text, as pipelines take them."""
    return isinstance(item, Mapping) and not is_chat(item) and any(isinstance(v, str) for v in item.values())


def _as_inputs(data: Any) -> Any:
    if isinstance(data, Mapping):
        if not data:
            raise FaultsiftError("There are no inputs. Give at least one.")
        return {name: as_array(values, name) for name, values in data.items()}
    if not isinstance(data, Sized):
        raise FaultsiftError(
            f"A {type(data).__name__} cannot be the inputs. Give an array, a list of texts or pictures, a "
            "DataLoader, or the path of a file or folder."
        )
    if isinstance(data, Sequence) and any(isinstance(item, str) or is_chat(item) for item in data[:100]):
        return as_texts(data)
    if isinstance(data, tuple) and len({np.shape(item) for item in data}) > 1:
        raise FaultsiftError(
            "The inputs are a tuple of unlike arrays. Give one array, and any labels as labels=."
        )
    if isinstance(data, Sequence) and data and isinstance(data[0], Tensor):
        data = [as_array(item, "an input") for item in data]
    array = as_array(data, "an input")
    if array.ndim == 0:
        raise FaultsiftError("The inputs are a single value. Give one row per input.")
    if array.ndim > 1 or array.dtype.kind not in "OUT":
        return array
    if len(array) and not any(isinstance(item, str) for item in array):
        raise FaultsiftError(f"Each input is a {type(array[0]).__name__}. Give numbers, texts or PIL images.")
    return as_texts(array)


def _feed_loader(loader: DataLoader[Any], arguments: Sequence[str]) -> Feed:
    if isinstance(loader.sampler, RandomSampler):
        note("The DataLoader shuffles, so row numbers will not be its data set's. Pass shuffle=False.")
    if loader.drop_last:
        note("The DataLoader drops its last batch, whose inputs will be missing. Pass drop_last=False.")
    counted = not isinstance(loader.dataset, IterableDataset) and isinstance(loader.sampler, Sized)
    total = len(loader.sampler) if counted else None  # type: ignore[arg-type]
    classes = tuple(map(str, getattr(loader.dataset, "classes", ())))
    return Feed(regrouped(_batch_chunks(loader, arguments)), total, classes, numbered=True)


def _batch_chunks(batches: Iterable[Any], arguments: Sequence[str]) -> Iterator[Chunk]:
    """Each batch is inputs, ``(inputs, labels, …)``, or a mapping that may hold labels and ids."""
    for batch in batches:
        labels = ids = None
        if isinstance(batch, tuple | list) and not isinstance(batch[0], str):
            batch, labels = batch[0], batch[1] if len(batch) > 1 else None
        elif isinstance(batch, Mapping):
            labels, ids = (
                next((batch[k] for k in keys if k in batch), None) for keys in (_LABEL_KEYS, _ID_KEYS)
            )
            rest = {key: value for key, value in batch.items() if key not in (*_LABEL_KEYS, *_ID_KEYS)}
            batch = _named_input(rest, arguments)
        ids, labels = (None if column is None else as_array(column, "a column") for column in (ids, labels))
        yield Chunk(_as_inputs(batch), ids, labels)


def _named_input(batch: dict[str, Any], arguments: Sequence[str]) -> Any:
    """What the model takes of a mapping: the part that is named as the input, or else all its tensors."""
    parts = {key: value for key, value in batch.items() if hasattr(value, "shape")} or batch
    names = list(parts) if len(parts) == 1 else [key for key in _INPUT_KEYS if key in parts]
    if len(texts := [key for key in parts if key in TEXT_PARTS]) > 1 and parts is batch:
        raise FaultsiftError(f"Each batch has the texts {listing(texts)}. Give them as a data frame.")
    return model_input(names[0], parts, arguments) if names else parts


def _arguments(model: object) -> list[str]:
    """The names of a torch module's arguments. TorchScript does not tell them."""
    if isinstance(model, nn.Module) and inspect.ismethod(model.forward):
        return list(inspect.signature(model.forward).parameters)
    return []


def _with_columns(feed: Feed, ids: Any, labels: Any) -> Feed:
    """`feed` with the caller's own ids and labels, where given, in place of the data's."""
    if isinstance(labels, Mapping):
        raise FaultsiftError("Give a label per input, or call with_labels({id: label}) on the outputs.")
    given = {
        name: _as_column(each, name) for name, each in (("ids", ids), ("labels", labels)) if each is not None
    }
    if isinstance(labels, pd.DataFrame) and all(isinstance(name, str) for name in labels.columns):
        feed = replace(feed, classes=feed.classes or tuple(labels.columns))

    def check(count: int) -> None:
        for name, column in given.items():
            if len(column) != count:
                raise FaultsiftError(f"There are {len(column):,} {name} for {count:,} inputs. Give one each.")

    def chunks() -> Iterator[Chunk]:
        stop = 0
        for chunk in feed.chunks:
            start, stop = stop, stop + len(chunk)
            if any(len(column) < stop for column in given.values()):
                check(stop + sum(map(len, feed.chunks)))
            yield replace(
                chunk, **{name: take_rows(column, slice(start, stop)) for name, column in given.items()}
            )
        check(stop)

    if feed.total is not None and not feed.from_folders:
        check(feed.total)
    if labels is not None:
        return replace(feed, chunks=chunks(), numbered=False, from_folders=False)
    return replace(feed, chunks=chunks())


def _as_column(values: Any, name: str) -> Any:
    if isinstance(values, pd.DataFrame):  # a column for each class
        return values
    values = values.toarray() if hasattr(values, "toarray") else values
    return as_array(values, name) if hasattr(values, "shape") else np.array(list(values), dtype=object)
