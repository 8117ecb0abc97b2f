"""From what a model gave for a chunk of inputs to a table of outputs."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from faultsift.core.errors import FaultsiftError
from faultsift.datasets.feed import Chunk, Feed, Results
from faultsift.grading.base import Grader
from faultsift.grading.journal import Journal
from faultsift.grading.run import GraderChoice, with_grades
from faultsift.networks.inference.predictors import Predictor
from faultsift.networks.loading.class_names import ClassMapping
from faultsift.networks.running.logits import classes_of, task_kind
from faultsift.outputs.arrow import from_texts
from faultsift.outputs.checks import RowError, located
from faultsift.outputs.layers import Layers
from faultsift.outputs.table import Outputs
from faultsift.outputs.texts import as_text


class Meaning(NamedTuple):
    """What the model's outputs and the data's labels stand for."""

    classes: Sequence[object] | None = None
    first_label: int = 0
    task: str | None = None
    tolerance: float | str | None = None
    threshold: Any = None
    judge: GraderChoice | None = None
    iou: float | None = None
    normalise: str | None = None


@dataclass
class TableBuilder:
    """Names the classes once, and counts what a note should tell at the end."""

    predictor: Predictor
    feed: Feed
    meaning: Meaning
    judge: Grader | None
    journal: Journal | None
    counts: Counter[str] = field(default_factory=Counter)
    mapping: ClassMapping | None = None

    def build(self, chunk: Chunk, results: Results, digests: list[str], provenance: Any) -> Outputs:
        columns: dict[str, Any] = {key: values for key, values in results.items() if ":" not in key}
        parts: list[Any] = [(*key.split(":", 1), values) for key, values in results.items() if ":" in key]
        self.counts.update({name: int(values.sum()) for role, name, values in parts if role == "count"})
        if signals := {name: values for role, name, values in parts if role == "signal"}:
            columns["signals"] = signals
        if layers := [part for part in parts if part[0] not in ("count", "signal", "attribute")]:
            roles, names, values = zip(*layers, strict=True)
            columns["layers"] = Layers(names, roles, values)
        if (scores := results.get("logits", results.get("probs"))) is not None:
            width = scores[0].size if task_kind(self.predictor.task).many_classes else max(2, scores[0].size)
            declared = getattr(self.predictor, "classes", None) or classes_of(self.predictor.model)
            self.mapping = self.mapping or ClassMapping(
                self.feed, width, self.meaning.classes, declared, self.meaning.first_label
            )
            columns["classes"] = self.mapping.classes
            if self.meaning.threshold is not None:
                columns.pop("predicted", None)
            elif np.ndim(columns.get("predicted", 0)) == 1:
                columns["predicted"] = np.array(self.mapping.classes, dtype=object)[columns["predicted"]]
        if "boxes" in results:
            columns |= {"boxes": list(map(json.loads, results["boxes"])), "classes": self._box_classes}
        with located(f"The outputs for {self.feed.name}", chunk.place):
            outputs = Outputs(
                **{"encoded": chunk.encoded} | columns,
                tolerance=self.meaning.tolerance,
                threshold=self.meaning.threshold,
                iou=self.meaning.iou,
                normalise=self.meaning.normalise,
                task=self.predictor.task,
                ids=chunk.ids,
                input=[getattr(text, "messages", text) for text in chunk.inputs]
                if chunk.is_text
                else chunk.paths,
                kind=chunk.kind,
                source=chunk.source,
                attributes=chunk.attributes,
                digest=digests,
                provenance=provenance,
            )
        if measured := {name: values for role, name, values in parts if role == "attribute"}:
            given = outputs.content.named("attributes").items()
            kept = {f"given_{name}" if name in measured else name: column for name, column in given}
            outputs = outputs.with_columns(attributes=kept | measured)
        with located(f"The labels of {self.feed.name}", chunk.place):
            return self._labelled(outputs, chunk)

    @cached_property
    def _box_classes(self) -> Sequence[object]:
        """Every chunk needs the same, and the first may not show them all."""
        given = self.meaning.classes
        classes = getattr(self.predictor.model, "classes", None) if given is None else given
        if classes is None:
            raise FaultsiftError(
                "The detector does not name its classes. Give them with --classes (classes=)."
            )
        return list(classes)

    def _labelled(self, outputs: Outputs, chunk: Chunk) -> Outputs:
        if self.judge is not None:
            if not outputs.task.judges_output:
                raise FaultsiftError(f"A judge is for texts, and this is {outputs.task}. Leave it out.")
            return _graded(outputs, self.judge, chunk.labels, self.journal)
        if chunk.labels is None or (
            self.feed.from_folders and (outputs.task.is_typed or not outputs.classes)
        ):
            return outputs
        if outputs.task.one_class and self.mapping:
            return outputs.with_labels(self.mapping.labels(chunk), encoded=True)
        try:
            return outputs.with_labels(chunk.labels, first_label=self.meaning.first_label)
        except RowError as error:
            hint = (
                " If these are the expected outputs, add --judge exact." if outputs.task.judges_output else ""
            )
            raise RowError(error.row, error.problem + hint) from None


def _graded(outputs: Outputs, grader: Grader, expected: Any, journal: Journal | None) -> Outputs:
    """With the grades, and the expected outputs as an attribute for labellers and later graders."""
    graded = with_grades(outputs, grader, expected, journal=journal).with_provenance(judge=grader.title)
    if expected is None:
        return graded

    texts = [as_text(list(each) if isinstance(each, tuple | np.ndarray) else each) for each in expected]
    return graded.with_columns(
        attributes={"expected": from_texts(texts)} | graded.content.named("attributes")
    )
