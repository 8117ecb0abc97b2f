"""A task in one file: a tagger's spans, any number to a text.

faultsift rank tagged.jsonl --task spans --plugin examples/new_task.py
"""

import re
from dataclasses import dataclass

import numpy as np

from faultsift import FaultsiftError
from faultsift.outputs.tasks.base import TASKS, no_answer
from faultsift.outputs.tasks.objects import ObjectTask


@TASKS.register("spans")
@dataclass(frozen=True, eq=False)
class Spans(ObjectTask):
    """Marked spans of a text. A fault is one that is missed or added.

    A cell of ``spans`` lists ``[start, end, score]``. An answer is ``0-3 8-12``, or ``nothing``.
    """

    holds = ("spans",)

    threshold: float = 0.5

    def predict(self, pool, columns):
        kept = [[span[:2] for span in spans if span[2] >= self.threshold] for spans in columns["spans"]]
        return self.stack([sorted((int(start), int(end)) for start, end in spans) for spans in kept])

    def uncertainty(self, pool):
        return np.array([1 - np.prod([max(p, 1 - p) for *_, p in spans]) for spans in pool.column("spans")])

    def parse(self, answer, first_label=0):
        if nothing := no_answer(answer):
            return nothing
        if not re.fullmatch(r"nothing|(\d+-\d+\s*)+", text := str(answer).strip()):
            raise FaultsiftError(f"{text!r} lists no spans. Write 0-3 8-12, or nothing.")
        return tuple(sorted({(int(start), int(end)) for start, end in re.findall(r"(\d+)-(\d+)", text)}))

    def show(self, label):
        return " ".join(f"{start}-{end}" for start, end in label) or "nothing"

    def compare(self, predicted, label, of):
        said, true = set(predicted), set(label)
        return len(said & true), len(true - said), len(said - true), len(said ^ true)
