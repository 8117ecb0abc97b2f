"""What a study measured: how its jobs record it, how it is looked up, and how it becomes a section."""

import json
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from math import inf
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from faultsift.core.arrays import Array
from faultsift.core.jobs import JobContext
from faultsift.datasets.dataset import load_notes
from faultsift.reporting.runs import Measurement, load_runs, save_runs
from faultsift.reporting.section import Block, Cell, Section

COUNTED = {"faults": "Faults", "kinds": "Fault types"}
"""What is counted among chosen inputs, by its stored name."""

Limits = tuple[float, float]
"""The least and the most that a measure can be. No interval runs past them."""
UNLIMITED, SHARE, SIZE, SHARE_GAINED, POINTS = (-inf, inf), (0, 1), (0, inf), (-1, 1), (-100, 100)

_BLOCKS_FILE = "blocks.json"
_BLOCKS = TypeAdapter(list[Block])


class Findings:
    """Measurements, looked up by their fields: ``findings.mean("apfd", method="gini", k=20)``."""

    def __init__(self, measurements: Iterable[Measurement], blocks: Iterable[Block] = ()) -> None:
        self.measurements = list(measurements)
        self.blocks = {block.key: block for block in reversed(list(blocks))}
        """The plots that jobs drew themselves, by key. Of several training seeds', the first is kept."""
        self._groups: dict[tuple[str, ...], dict[Any, Findings]] = {}

    @classmethod
    def gather(cls, context: JobContext) -> "Findings":
        """All that a summary's jobs recorded."""
        folders = _job_folders(context)
        drawn = (_BLOCKS.validate_json((folder / _BLOCKS_FILE).read_bytes()) for folder in folders)
        measurements = (measurement for folder in folders for measurement in load_runs(folder))
        return cls(measurements, (block for blocks in drawn for block in blocks))

    def by(self, *fields: str) -> dict[Any, "Findings"]:
        """The measurements for each value of a field, or tuple of several, in the order of measuring."""
        if fields not in self._groups:
            groups = defaultdict(list)
            for measurement in self.measurements:
                groups[_key([_field(measurement, name) for name in fields])].append(measurement)
            self._groups[fields] = {key: Findings(group) for key, group in groups.items()}
        return self._groups[fields]

    def where(self, **fields: object) -> "Findings":
        return self.by(*fields).get(_key(list(fields.values()))) or Findings([])

    def values(self, measure: str, **fields: object) -> list[float]:
        """Every defined value."""
        found = self.where(measure=measure, **fields).measurements
        return [measurement.value for measurement in found if measurement.value is not None]

    def cell(self, measure: str, limits: Limits, **fields: object) -> Cell:
        """The mean. Repeats are averaged within a training seed, and the interval is over the seeds."""
        seeds = self.where(measure=measure, **fields).by("seed").values()
        return mean_interval([mean_of(each.value for each in seed.measurements) for seed in seeds], limits)

    def mean(self, measure: str, **fields: object) -> float | None:
        return self.cell(measure, UNLIMITED, **fields).value

    def each(self, field: str, measure: str, **fields: object) -> dict[Any, float]:
        """The mean for each value of `field` at which it is defined."""
        groups = self.where(measure=measure, **fields).by(field)
        return {key: mean for key, found in groups.items() if (mean := found.mean(measure)) is not None}


def record(context: JobContext, measurements: Iterable[Measurement], blocks: Iterable[Block] = ()) -> None:
    """Save what a job measured and drew. Where the job is about one trained model, each value says which."""
    model = context.params.get("model", {})
    save_runs(context.out, (measurement._replace(**model) for measurement in measurements))
    (context.out / _BLOCKS_FILE).write_bytes(_BLOCKS.dump_json(list(blocks)))


def save_section(context: JobContext, findings: Findings, section: Section) -> None:
    """End a study: save its section, its measurements, and the files that its jobs made for the user."""
    section.save(context.out)
    save_runs(context.out, findings.measurements)
    for folder in _job_folders(context):
        if (folder / "files").is_dir():
            shutil.copytree(folder / "files", context.out / "files", dirs_exist_ok=True)


def subject_notes(context: JobContext, more: Mapping[str, Sequence[str]] | None = None) -> Iterator[str]:
    """What is known of the subjects and their data, and `more`: each note once, after those it concerns."""
    concerned = defaultdict(list)
    for subject, notes in context.params["notes"]:
        data = context.inputs.get(f"data/{subject}")
        for note in [*notes, *(load_notes(data) if data else ()), *(more or {}).get(subject, ())]:
            concerned[note].append(subject)
    shared = defaultdict(list)
    for note, subjects in concerned.items():
        shared[", ".join(subjects)].append(note)
    return (f"{subjects}: {' '.join(notes)}" for subjects, notes in shared.items())


def mean_of(values: Iterable[float | None]) -> float | None:
    defined = [value for value in values if value is not None]
    return fmean(defined) if defined else None


def mean_interval(values: Iterable[float | None] | Array, limits: Limits) -> Cell:
    """The mean of the defined `values`, with Student's 95 % interval where there are at least two."""
    from scipy.special import stdtrit

    defined = np.array([value for value in values if value is not None], dtype=np.float64)
    if len(defined) < 2:
        return Cell(value=defined[0]) if len(defined) else Cell(status="undefined")
    mean, half = defined.mean(), stdtrit(len(defined) - 1, 0.975) * defined.std(ddof=1) / len(defined) ** 0.5
    return Cell(value=mean, low=max(mean - half, limits[0]), high=min(mean + half, limits[1]))


def _job_folders(context: JobContext) -> list[Path]:
    return [context.inputs[name] for name in context.params["jobs"]]


def _key(values: list[Any]) -> Any:
    return values[0] if len(values) == 1 else tuple(values)


def _field(measurement: Measurement, name: str) -> Any:
    return (
        getattr(measurement, name) if name in Measurement._fields else _parse(measurement.setting).get(name)
    )


@cache
def _parse(setting: str) -> dict[str, Any]:
    """``k=20,rates=fixed`` as ``{"k": 20, "rates": "fixed"}``."""
    fields: dict[str, Any] = {}
    for name, _, text in (part.partition("=") for part in setting.split(",")):
        fields[name := name.replace("-", "_")] = text
        with suppress(ValueError):
            fields[name] = json.loads(text)
    return fields
