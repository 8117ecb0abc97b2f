"""Running an encoder over texts or pictures. Only a model that runs in torch imports it."""

import heapq
import os
import random
import re
import shutil
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from PIL import Image

from faultsift.core.arrays import Array, Floats
from faultsift.core.errors import FaultsiftError, describe
from faultsift.core.files import StrPath
from faultsift.core.functions import FUNCTION_NAME, load_function
from faultsift.core.progress import note
from faultsift.datasets.feed import TEXTS_A_CHUNK, Advance, Chunk, Results, are_texts, as_texts, no_progress
from faultsift.datasets.pictures import as_bytes, on_white, open_picture
from faultsift.networks.hub import DEFAULT_ENCODERS
from faultsift.networks.loading.encoder_names import INT8, text_encoder
from faultsift.networks.loading.quantised import load_quantised, thread_count
from faultsift.outputs.pictures import is_picture
from faultsift.outputs.preambles import preamble_remover
from faultsift.outputs.scores import as_matrix

if TYPE_CHECKING:
    import torch


EncoderChoice: TypeAlias = StrPath | Callable[[Any], Any] | None
"""A model on the hub or in a folder, a function or its name, an object with ``encode``, or None."""

_PICTURES_AT_ONCE = (64, 256)
"""On the CPU, and on a GPU."""
_GPU_TOOLS = ("nvidia-smi", "rocm-smi", "xpu-smi")
_MOST_NAMED = 10
_SAMPLE = 20_000
_OTHER_FILE = re.compile(
    r".+\.(wav|mp3|flac|ogg|opus|m4a|aac|aiff?|wma|sph|mp4|mov|avi|mkv|webm|pdf|docx|dcm|nii|nii\.gz|np[yz])",
    re.IGNORECASE,
)


class Encoder(ExitStack):
    """Gives chunks their ``encoded`` vectors. Models load when first needed, and go when the block ends."""

    model = None
    task: str | None = None

    def __init__(
        self, choice: EncoderChoice, device: "str | torch.device" = "auto", batch_size: int | None = None
    ) -> None:
        super().__init__()
        self._choice: Any = (
            os.fspath(choice) if isinstance(choice, str | os.PathLike) else getattr(choice, "encode", choice)
        )
        self._device, self._batch_size = device, batch_size
        self._on_gpu = _is_gpu(device)
        self._models: dict[str, Any] = {}
        self._unreadable = 0
        if isinstance(self._choice, str) and FUNCTION_NAME.fullmatch(self._choice):
            self._choice = load_function(self._choice)

    def name(self, chunk: Chunk) -> str:
        """The encoder of a chunk's inputs. The first chunk settles the default, for all later ones."""
        if callable(self._choice):
            return getattr(self._choice, "__name__", type(self._choice).__name__)
        if not self._choice:
            _check_kind(chunk)
            self._choice = default_model(chunk) + ("" if self._on_gpu else INT8)
        return self._choice

    def load_for(self, chunk: Chunk) -> Any:
        """The model that a chunk's inputs need. If none will do, this says why."""
        if not callable(self._choice):
            _check_kind(chunk)
        return self._model(_modality(chunk), self.name(chunk))

    def run(self, chunk: Chunk, advance: Advance) -> Results:
        """With `Chunk.outputs`, the input's vector and then the output's, each of length 1."""
        model = self.load_for(chunk)
        if chunk.paths or chunk.pictures or not (chunk.is_text or callable(self._choice)):
            vectors = self._pictures(model, chunk, advance)
        else:
            vectors = model(chunk.inputs, advance)
        if chunk.outputs is not None:
            beside_pictures = DEFAULT_ENCODERS["text"] + (INT8 if self.name(chunk).endswith(INT8) else "")
            halves = vectors, self._model("text", beside_pictures)(as_texts(chunk.outputs), no_progress)
            vectors = np.hstack(
                [h / np.linalg.norm(h, axis=1, keepdims=True).clip(min=1e-12) for h in halves]
            )
        return {"encoded": vectors}

    def _pictures(self, model: Any, chunk: Chunk, advance: Advance) -> Floats:
        """A picture that cannot be read gets zeros, and a note."""
        items = chunk.paths or chunk.pictures or chunk.inputs
        decode: Any = self._open if chunk.paths else on_white if chunk.pictures else _array_picture
        size = self._batch_size or _PICTURES_AT_ONCE[self._on_gpu]
        found: dict[int, Floats] = {}

        def prepared(item: Any) -> Any:
            return None if (picture := decode(item)) is None else model.prepare_picture(picture)

        with ThreadPoolExecutor(thread_count()) as threads:
            for start in range(0, len(items), size):
                by_shape: dict[Any, dict[int, Any]] = defaultdict(dict)
                for row, picture in enumerate(threads.map(prepared, items[start : start + size]), start):
                    if picture is not None:
                        by_shape[getattr(picture, "shape", None)][row] = picture
                for alike in by_shape.values():
                    found.update(zip(alike, model(list(alike.values()), no_progress), strict=True))
                advance(min(size, len(items) - start))
        if not found:
            raise FaultsiftError(
                f"None of {len(items):,} pictures can be read, from {items[0]} on. Run this where they are."
            )
        blank = np.zeros_like(next(iter(found.values())))
        return np.stack([found.get(row, blank) for row in range(len(items))])

    def _open(self, path: str) -> Image.Image | None:
        try:
            return on_white(open_picture(Path(path)))
        except OSError as error:
            self._unreadable += 1
            if self._unreadable <= _MOST_NAMED:
                note(f"{path} cannot be read ({error}), so its vector is all zeros.")
            elif self._unreadable == _MOST_NAMED + 1:
                self.callback(lambda: note(f"{self._unreadable:,} pictures in all could not be read."))
            return None

    def _model(self, modality: str, name: str) -> Any:
        """The model in use for a kind of input, or else the one called `name`."""
        if callable(self._choice):
            return _Function(self._choice)
        if modality in self._models:
            return self._models[modality]
        if name.endswith(INT8):
            return self._models.setdefault(modality, load_quantised(name.removesuffix(INT8), modality))
        from faultsift.networks.loading.encoders import RunningEncoder, load_encoder
        from faultsift.networks.running.device import evaluating

        model = load_encoder(name, modality)
        self.enter_context(evaluating(model, self._device))
        return self._models.setdefault(modality, RunningEncoder(model, self._batch_size))


class _Function:
    """A user's function, which takes texts, PIL images or an array, in the place of a model."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self._function = function

    def prepare_picture(self, picture: Image.Image) -> Image.Image:
        return picture

    def __call__(self, inputs: Any, advance: Advance) -> Floats:
        try:
            returned = self._function(list(inputs) if are_texts(inputs) else inputs)
            vectors = as_matrix(returned, "what the encoder returned")
        except Exception as error:
            raise FaultsiftError(f"The encoder failed ({describe(error)}). Check its function.") from error
        if len(vectors) != len(inputs):
            raise FaultsiftError(
                f"The encoder gave {len(vectors)} rows for {len(inputs)} inputs. Give one each."
            )
        advance(len(vectors))
        return vectors.astype(np.float32)


class TextReader:
    """What an encoder reads of a pool's `texts`. A sample of them all decides, so their order does not."""

    def __init__(self, texts: Iterable[str], folder: Path | None = None) -> None:
        draw = random.Random(0).random
        sample = as_texts(heapq.nsmallest(_SAMPLE, texts, key=lambda _: draw()))
        self._own_part, self._folder = preamble_remover(sample), folder
        self._are_paths = _mostly(is_picture, sample)
        self.sample = self.chunk(sample[:TEXTS_A_CHUNK])
        """What decides the default encoder."""

    def chunk(self, texts: Array) -> Chunk:
        """Each text without the preamble that it shares, or the pictures that they name."""
        return texts_or_paths(as_texts(map(self._own_part, texts)), self._folder, self._are_paths)


def default_model(chunk: Chunk) -> str:
    """The model for a chunk's kind of input, and for the language of its texts."""
    return text_encoder(chunk.inputs) if _modality(chunk) == "text" else DEFAULT_ENCODERS["image"]


def texts_or_paths(texts: Array, folder: Path | None, pictures: bool | None = None) -> Chunk:
    """Texts, or paths if most of them name pictures. Those are sought from here, and then from `folder`."""
    if not (_mostly(is_picture, texts) if pictures is None else pictures):
        return Chunk(texts)
    return Chunk(
        texts,
        paths=[text if not folder or os.access(text, os.F_OK) else str(folder / text) for text in texts],
    )


def _check_kind(chunk: Chunk) -> None:
    is_images = isinstance(chunk.inputs, np.ndarray) and chunk.inputs.ndim in (3, 4)
    if not (chunk.is_text or is_images or chunk.paths or chunk.pictures):
        raise FaultsiftError(
            "The inputs are neither texts nor pictures, so no pretrained encoder reads them. Give a "
            "table's features as a DataFrame, or name a function as the encoder."
        )
    if _modality(chunk) == "text" and _mostly(_OTHER_FILE.fullmatch, chunk.inputs):
        raise FaultsiftError(
            f"The inputs name files, such as {next(filter(_OTHER_FILE.fullmatch, chunk.inputs))}, and "
            "the pretrained encoders read only texts and pictures. Name a function that takes these "
            "paths: --encoder package.module:function."
        )


def _is_gpu(device: "str | torch.device") -> bool:
    """Importing torch takes seconds, so it is asked about ``auto`` only where there is a sign of a GPU."""
    has_signs = "torch" in sys.modules or sys.platform == "darwin" or any(map(shutil.which, _GPU_TOOLS))
    if device == "cpu" or (device == "auto" and not (has_signs and find_spec("torch"))):
        return False
    from faultsift.networks.running.device import resolve_device

    return resolve_device(device).type != "cpu"


def _mostly(holds: Callable[[str], Any], texts: Array) -> bool:
    return 2 * sum(bool(holds(text)) for text in texts) > sum(map(bool, texts))


def _array_picture(pixels: Array) -> Image.Image:
    """The RGB picture of an H×W, C×H×W or H×W×C array. A normalised one is spread over its own range."""
    planes = np.atleast_3d(pixels)
    if pixels.ndim == 3 and (pixels.shape[0] in (1, 3, 4) or pixels.shape[2] > 4):
        planes = np.moveaxis(pixels, 0, 2)
    unusual = pixels.dtype != np.uint8 and bool(pixels.min() < 0 or pixels.max() > 1)
    planes = planes if planes.shape[2] in (3, 4) else planes.mean(axis=2)
    return on_white(Image.fromarray(as_bytes(planes, stretch=unusual)))


def _modality(chunk: Chunk) -> str:
    return "text" if chunk.is_text and chunk.paths is None else "image"
