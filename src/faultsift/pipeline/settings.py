"""All of ``params.yaml``, validated before any work starts."""

import importlib
import importlib.util
import json
import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar, get_args, get_origin

from pydantic import BaseModel, Field, NonNegativeInt, PositiveInt, ValidationError, field_validator

import faultsift.studies
from faultsift.core.errors import FaultsiftError, suggest
from faultsift.core.files import check_version
from faultsift.core.params import Params
from faultsift.core.validation import explain_invalid
from faultsift.pipeline.layout import PARAMS_FILE
from faultsift.pipeline.presets import DEFAULT_PRESET, defaults, overlay, read_yaml
from faultsift.studies.base import Study
from faultsift.studies.subjects.params import TAGS, AnySubject, DatasetParams, Name, OwnSubjectParams
from faultsift.studies.subjects.plan import Subjects

FORMAT_VERSION = 1

_ORDER = (
    *("strong", "leaderboard", "inspection", "sift"),
    *("drt", "deeprank", "repair", "structure", "lstm", "art"),
)
"""The studies in the order of the report. Any other follows them."""

M = TypeVar("M", bound=BaseModel)


class Common(Params):
    """Everything but the studies' own blocks."""

    version: int = FORMAT_VERSION
    seeds: list[NonNegativeInt] = Field(default=[0], min_length=1)
    device: str = Field(default="auto", pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$")
    threads: PositiveInt = 1
    gpus: NonNegativeInt = 0
    mirror: Path | None = None
    plugins: list[Path] = []
    datasets: dict[Name, DatasetParams] = {}
    subjects: dict[Name, AnySubject] = {}

    @field_validator("seeds")
    @classmethod
    def _distinct(cls, seeds: list[int]) -> list[int]:
        if len(set(seeds)) < len(seeds):
            raise ValueError("each seed may appear once")
        return seeds

    @field_validator("mirror")
    @classmethod
    def _expanded(cls, mirror: Path | None) -> Path | None:
        return mirror and mirror.expanduser()


@dataclass(frozen=True)
class PipelineParams:
    common: Common
    blocks: Mapping[str, Any]
    """The block of each study that is switched on."""
    source: str
    """Where the values came from, for messages."""

    def subjects(self) -> Subjects:
        common = self.common
        return Subjects(common.datasets, common.subjects, common.seeds, self.source, common.mirror)

    def study(self, name: str) -> Study:
        model = importlib.import_module(f"faultsift.studies.{name}.study").STUDY
        return _validate(model, self.blocks[name], self.source, (name,))


def study_names() -> list[str]:
    """Every package under ``studies`` that has a ``study`` module, in the order of the report."""
    packages = (found.name for found in pkgutil.iter_modules(faultsift.studies.__path__) if found.ispkg)
    found = (name for name in packages if importlib.util.find_spec(f"faultsift.studies.{name}.study"))
    return list(dict.fromkeys([*_ORDER, *found]))


def load_settings(preset: str | None = None, mirror: Path | None = None) -> PipelineParams:
    """The settings of ``params.yaml``, or the default ones without that file, under `preset`."""
    values = read_yaml(PARAMS_FILE) if PARAMS_FILE.exists() else overlay(defaults(), DEFAULT_PRESET)
    check_version(values.get("version", FORMAT_VERSION), FORMAT_VERSION, PARAMS_FILE)
    source = f"{PARAMS_FILE} under the preset {preset}" if preset else str(PARAMS_FILE)
    plain = json.loads(json.dumps(overlay(values, preset) if preset else values, default=str))
    if mirror is not None:
        plain["mirror"] = mirror

    studies = study_names()
    known = [*Common.model_fields, *studies]
    if unknown := [key for key in plain if key not in known]:
        raise FaultsiftError(f"{source}: there is no key {unknown[0]!r}. {suggest(unknown[0], known)}")
    blocks = {name: block for name in studies if (block := plain.pop(name, None)) is not None}
    common = _validate(Common, plain, source, ())
    own = [each for each in common.subjects.values() if isinstance(each, OwnSubjectParams)]
    if not blocks and own and not any(each.campaign for each in own) and "inspection" not in values:
        blocks["inspection"] = {}  # the report would be empty
    return PipelineParams(common, blocks, source)


def _validate(model: type[M], values: object, source: str, prefix: tuple[str, ...]) -> M:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        problems = error.errors()
    # A misspelt key also shows as a missing one, which would only distract.
    unknown = [problem for problem in problems if problem["type"] == "extra_forbidden"]
    lines = []
    for problem in unknown or problems:
        path = [part for part in problem["loc"] if part not in TAGS]
        place = ".".join(map(str, (*prefix, *path)))
        if unknown:
            *parents, key = path
            lines.append(f"there is no key {place}. {suggest(str(key), _keys_at(model, parents))}")
        else:
            lines.append(explain_invalid(place, problem))
    raise FaultsiftError("\n".join(f"{source}: {line}" for line in lines))


def _keys_at(annotation: Any, path: list[str | int]) -> list[str]:
    """The keys that are allowed at `path` below a type. Names in a mapping and list indices pass by."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        fields = annotation.model_fields
        if not path:
            return list(fields)
        return _keys_at(fields[str(path[0])].annotation, path[1:]) if path[0] in fields else []
    below = path[1:] if get_origin(annotation) in (dict, list) else path
    return [key for inner in get_args(annotation) for key in _keys_at(inner, below)]
