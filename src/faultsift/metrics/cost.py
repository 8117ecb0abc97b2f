"""The mean cost of a classifier's mistakes."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from faultsift.core.arrays import Array, Floats
from faultsift.core.errors import FaultsiftError, listing
from faultsift.core.yaml_files import read_yaml
from faultsift.metrics.base import METRICS, Case, Metric, tempered
from faultsift.outputs.table import Outputs

_FORM = """Give each true class the costs of its predictions, as in cost:{"hate": {"ok": 10}}, \
or put that table in a YAML or JSON file and write cost:FILE."""


@METRICS.register("cost")
@dataclass(frozen=True)
class Cost(Metric):
    """The mean cost of an input, from a table of costs. A mistake that the table leaves out costs 1."""

    takes = "TABLE"
    higher_is_better = is_share = False

    @classmethod
    def suits(cls, pool: Outputs) -> bool:
        return pool.task.one_class

    def resolve(self, pool: Outputs) -> Metric:
        """With the table itself as its subject, so that its file may go."""
        named = {name for truth, row in self._table.items() for name in (truth, *row)}
        if unknown := named.difference(pool.classes):
            raise FaultsiftError(
                f"The table of costs names {listing(map(repr, sorted(unknown)))}, which is no class. "
                f"Choose from: {listing(pool.classes, 30)}."
            )
        return Cost(json.dumps(self._table, ensure_ascii=False))

    def terms(self, pool: Outputs, labels: Array) -> tuple[Floats, int]:
        return self._matrix(pool.classes)[np.maximum(labels, -1), pool.predicted], 1

    def cases(self, pool: Outputs, labels: Array) -> Sequence[Case]:
        """The input is of each class in turn, in the order of their names, or of none."""
        costs = self._matrix(pool.classes)[:, pool.predicted]
        chances = tempered(pool.probs.T.clip(0, 1).astype(np.float64))
        return [*(Case(costs[of], 1, chances[of]) for of in np.argsort(pool.classes)), Case(costs[-1], 1, 0)]

    def pairs(self, new: Outputs, old: Outputs, labels: Array) -> Sequence[tuple[Case, Case]]:
        return list(zip(self.cases(new, labels), self.cases(old, labels), strict=True))

    @cached_property
    def _table(self) -> dict[str, dict[str, float]]:
        if not self.subject:
            raise FaultsiftError(f"The metric cost needs a table. {_FORM}")
        stated = None if self.subject.startswith("{") else read_yaml(Path(self.subject))
        try:
            rows = (stated or json.loads(self.subject)).items()
            table = {truth: {said: float(cost) for said, cost in row.items()} for truth, row in rows}
            json.dumps(table, allow_nan=False)
        except (AttributeError, TypeError, ValueError):
            raise FaultsiftError(f"{self.subject} is no table of costs. {_FORM}") from None
        return table

    def _matrix(self, classes: Sequence[str]) -> Floats:
        """By truth and prediction. The last row is for an input of no class."""
        matrix = 1 - np.eye(len(classes) + 1, len(classes))
        for truth, row in self._table.items():
            matrix[classes.index(truth), [classes.index(said) for said in row]] = list(row.values())
        return matrix
