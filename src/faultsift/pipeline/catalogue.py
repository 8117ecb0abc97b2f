"""Every registered method of every family, described."""

import importlib
import inspect
from typing import Any

from faultsift.core.errors import FaultsiftError, suggest
from faultsift.core.options import option_defaults

_REGISTRIES = {
    "rankers": "ranking.base:RANKERS",
    "tasks": "outputs.tasks.base:TASKS",
    "graders": "grading.base:GRADERS",
    "metrics": "metrics.base:METRICS",
    "formats": "outputs.readers.formats.base:FORMATS",
    "criteria": "coverage.base:CRITERIA",
    "lstm-criteria": "coverage.lstm.base:LSTM_CRITERIA",
    "attacks": "generation.attacks.base:ATTACKS",
    "corruptions": "generation.corruptions.base:CORRUPTIONS",
    "mutators": "generation.lstm.base:MUTATORS",
    "algorithms": "art.base:ALGORITHMS",
    "architectures": "networks.base:ARCHITECTURES",
    "datasets": "datasets.base:DATASETS",
}


def catalogue(family: str | None = None) -> dict[str, list[dict[str, Any]]]:
    """The members of `family`, or of each one."""
    if family is not None and family not in _REGISTRIES:
        raise FaultsiftError(f"There is no family {family!r}. {suggest(family, _REGISTRIES)}")
    families = {}
    for name in [family] if family else _REGISTRIES:
        module, _, attribute = _REGISTRIES[name].partition(":")
        registry = getattr(importlib.import_module(f"faultsift.{module}"), attribute)
        families[name] = [_describe(member, registry.get(member)) for member in registry.names()]
    return families


def _describe(name: str, cls: type) -> dict[str, Any]:
    summary = inspect.cleandoc(cls.__doc__ or "").partition("\n\n")[0]
    options, takes = option_defaults(cls), getattr(cls, "takes", None)
    if takes is not None:  # a metric's subject follows a colon, and is no option
        name, options = f"{name}:{takes}".rstrip(":"), {}
    return {
        "name": name,
        "description": " ".join(summary.replace("`", "").split()),
        "citation": getattr(cls, "citation", ""),
        "needs": list(getattr(cls, "needs", ())),
        "options": options,
    }
