"""What a study measured, a value to a row: how its jobs record that, and how it is looked up and averaged."""

import json
import shutil
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from math import inf
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import TypeAdapter

from faultsift.core.arrays import Array
from faultsift.core.files import atomic_path
from faultsift.core.jobs import JobContext
from faultsift.datasets.dataset import load_notes
from faultsift.reporting.section import Block, Cell, Section

RUNS_FILE = "runs.parquet"

SCORE = "apfd_normalized"
"""The stored name of APFD*."""
COUNTED = {"faults": "Faults", "kinds": "Fault types"}
"""What is counted among chosen inputs, by its stored name."""

Limits = tuple[float, float]
"""The least and the most that a measure can be. No interval runs past them."""
UNLIMITED, SHARE, SIZE, SHARE_GAINED, POINTS = (-inf, inf), (0, 1), (0, inf), (-1, 1), (-100, 100)

_BLOCKS_FILE = "blocks.json"
_BLOCKS = TypeAdapter(list[Block])


class Measurement(NamedTuple):
    measure: str
    value: float | None
    subject: str = ""
    seed: int | None = None
    """The training seed."""
    pool: str = ""
    method: str = ""
    setting: str = ""
    """Whatever else varied, as ``k=20,rates=fixed``. Each name there can be looked up like a field."""
    repeat: int | None = None


_TYPES = {"value": pa.float64(), "seed": pa.int64(), "repeat": pa.int64()}
SCHEMA = pa.schema([(name, _TYPES.get(name, pa.string())) for name in Measurement._fields])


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

    def overall(self, measure: str, **fields: object) -> float | None:
        """The mean in which each subject counts once."""
        return mean_of(self.each("subject", measure, **fields).values())


def save_runs(folder: Path, runs: Iterable[Measurement]) -> None:
    """Write `runs` beside a section."""
    with atomic_path(folder / RUNS_FILE) as partial:
        pq.write_table(pa.Table.from_pylist([run._asdict() for run in runs], schema=SCHEMA), partial)


def load_runs(folder: Path) -> list[Measurement]:
    """The runs that `save_runs` wrote."""
    return [Measurement(**row) for row in pq.ParquetFile(folder / RUNS_FILE).read().to_pylist()]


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


def related_interval(values: Iterable[float], groups: Iterable[Hashable], limits: Limits) -> Cell:
    """The `mean_interval` of figures that come in related groups, such as the pools of one data set.

    Each group counts once, by its mean, so adding seeds or pools of the same data narrows nothing falsely.
    """
    return mean_interval(_group_means(values, groups), limits)


def across_data_sets(values: Iterable[float], sources: Sequence[str], limits: Limits) -> Cell:
    """`related_interval`, but the mean alone for two data sets, which give one of ±13 standard errors."""
    mean = related_interval(values, sources, limits)
    return Cell(value=mean.value) if len(set(sources)) == 2 else mean


def paired_test(differences: Iterable[float], groups: Iterable[Hashable]) -> float | None:
    """The two-sided p of the t-test that goes with `related_interval`. None unless the groups differ."""
    from scipy.stats import ttest_1samp

    means = _group_means(differences, groups)
    return float(ttest_1samp(means, 0).pvalue) if len(set(means)) > 1 else None


def _group_means(values: Iterable[float], groups: Iterable[Hashable]) -> list[float]:
    members = defaultdict(list)
    for value, group in zip(values, groups, strict=True):
        members[group].append(value)
    return [fmean(each) for each in members.values()]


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
