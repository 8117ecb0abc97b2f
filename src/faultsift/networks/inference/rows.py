"""What a model or an encoder has made of each input so far, so that a grown pool costs only what is new."""

import json
from collections import Counter
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from faultsift.core.files import atomic_path
from faultsift.core.keys import digest
from faultsift.datasets.digests import input_digests
from faultsift.datasets.feed import Advance, Chunk, Results, as_texts, take_rows
from faultsift.networks.inference.checkpoint import plain_array, read_arrays

_LEARNT = ("task", "classes", "_scores", "_has_logprobs")
"""What a predictor learns from its first results, and must know even if it never runs."""


class RowCache:
    """Stands in for a `predictor`. All that decides its results, but for the inputs, names the `folder`."""

    def __init__(self, predictor: Any, folder: Path) -> None:
        self._predictor, self._folder, self._seen = predictor, folder, Counter[str]()
        self._read = lru_cache(4)(read_arrays)
        self._places: dict[str, tuple[Path, int]] = {}
        for file in sorted(folder.glob("[!.]*.npz")):
            if part := self._read(file):
                self._places |= {key: (file, row) for row, key in enumerate(part["keys"].tolist())}
                vars(predictor).update(json.loads(part["learnt"].item()))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._predictor, name)

    def run(self, chunk: Chunk, advance: Advance) -> Results:
        keys = self._keys(chunk)
        new = np.flatnonzero([key not in self._places for key in keys])
        advance(len(chunk) - len(new))
        if len(new):
            self._keep([keys[row] for row in new], self._predictor.run(_rows(chunk, new), advance))
        files, places = map(np.array, zip(*map(self._places.get, keys), strict=True))
        groups = [np.flatnonzero(files == file) for file in dict.fromkeys(files)]
        parts = [_results(self._read(files[rows[0]]), places[rows]) for rows in groups]
        order = np.argsort(np.concatenate(groups))
        return {name: np.concatenate([part[name] for part in parts])[order] for name in parts[0]}

    def _keys(self, chunk: Chunk) -> list[str]:
        """A repeated input is counted, since a model may answer it differently each time."""
        inputs = as_texts(chunk.paths) if chunk.is_text and chunk.paths else chunk.inputs
        layout = [*map(str, getattr(inputs, "columns", ())), *getattr(inputs, "shape", ())[1:]]
        outputs = [None] * len(chunk) if chunk.outputs is None else chunk.outputs
        keys = []
        for content, output in zip(input_digests(Chunk(inputs)), outputs, strict=True):
            self._seen[content] += 1
            keys.append(digest([content, self._seen[content], layout, output])[:24])
        return keys

    def _keep(self, keys: list[str], results: Results) -> None:
        file = self._folder / f"{digest(keys)[:24]}.npz"
        learnt = {name: value for name, value in vars(self._predictor).items() if name in _LEARNT}
        arrays: Any = {name: plain_array(array) for name, array in results.items()}
        with atomic_path(file) as partial:
            np.savez(partial, keys=keys, learnt=json.dumps(learnt, default=lambda v: v.tolist()), **arrays)
        self._read.cache_clear()
        self._places |= {key: (file, row) for row, key in enumerate(keys)}


def remembering(predictor: Any, folder: Path | None) -> Any:
    """`predictor`, with its results kept in `folder` if there is one."""
    return predictor if folder is None else RowCache(predictor, folder)


def _results(part: Any, rows: Any) -> Results:
    return {name: array[rows] for name, array in part.items() if name not in ("keys", "learnt")}


def _rows(chunk: Chunk, rows: Any) -> Chunk:
    """What a predictor reads of some `rows`."""
    if len(rows) == len(chunk):
        return chunk
    lists = {name: getattr(chunk, name) for name in ("ids", "paths", "pictures", "outputs")}
    taken: Any = {
        name: [*map(list(cells).__getitem__, rows)] for name, cells in lists.items() if cells is not None
    }
    return replace(Chunk(take_rows(chunk.inputs, rows), **taken), start=chunk.start + int(rows[0]))
