"""How capture finds the clips or pictures of a transcript, and runs a model on them."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from faultsift.core.errors import FaultsiftError, describe
from faultsift.datasets.feed import Advance, Chunk, Feed, Results, as_texts
from faultsift.datasets.pictures import on_white, open_picture
from faultsift.datasets.sounds import open_sound
from faultsift.networks.pretrained.replies import reply_results
from faultsift.networks.pretrained.transcriber import Transcriber
from faultsift.outputs.tasks.base import TASKS
from faultsift.outputs.tasks.transcript import Transcript

_A_CHUNK = 64
"""Few, so that a slow run that is cut short loses little."""


def transcribes(model: Any, task: str | None) -> bool:
    return isinstance(model, Transcriber) or bool(task and "edits" in TASKS.get(task).gives)


def with_files_found(feed: Feed, source: Path | None) -> Feed:
    """`feed` with whole paths. Relative ones start from the working folder, or else beside the `source`."""

    def found(text: str) -> str:
        places = (Path(text), *([source.parent / text] if source else ()))
        return next((str(place.absolute()) for place in places if os.path.isfile(place)), text)  # noqa: PTH113

    def chunks() -> Iterator[Chunk]:
        for chunk in feed.chunks:
            whole = replace(chunk, inputs=as_texts(map(found, chunk.inputs))) if chunk.is_text else chunk
            yield from (whole.part(start, start + _A_CHUNK) for start in range(0, len(whole), _A_CHUNK))

    return replace(feed, chunks=chunks())


class TranscriptPredictor:
    task: str | None

    def __init__(self, model: Transcriber, task: str | None) -> None:
        self.model, self.task = model, task or Transcript.name

    def run(self, chunk: Chunk, advance: Advance) -> Results:
        texts, logs = [], []
        for row in range(len(chunk)):
            given = self._read(chunk, row)
            try:
                text, tokens = self.model.transcribe(given)
            except Exception as error:
                raise FaultsiftError(
                    f"The model failed on {chunk.place(row)} ({describe(error)}). Capture a function from "
                    "paths to texts, with --task transcript."
                ) from error
            texts.append(text)
            logs.append(tokens)
            advance(1)
        results = reply_results(texts, logs)
        if self.model.model.can_generate() and (most := self.model.new_tokens):
            cut = f"count:reached {most:,} tokens, and may be cut; --max-new-tokens allows more"
            results[cut] = np.array([len(each) >= most for each in logs])
        return results

    def _read(self, chunk: Chunk, row: int) -> Any:
        rate = self.model.rate
        kind = "clips in WAV, FLAC, MP3 or Ogg" if rate else "pictures"
        if chunk.pictures is not None and not rate:
            return on_white(chunk.pictures[row]).convert("RGB")
        if not chunk.is_text:
            raise FaultsiftError(f"The model takes {kind}. Give a folder of them, or their paths.")
        try:
            path = Path(chunk.inputs[row])
            return open_sound(path, rate)[0] if rate else on_white(open_picture(path)).convert("RGB")
        except OSError as error:
            raise FaultsiftError(
                f"Cannot read {chunk.inputs[row]!r}, which is {chunk.place(row)}: {error}. "
                f"The model takes {kind}, so replace it or leave it out."
            ) from None
