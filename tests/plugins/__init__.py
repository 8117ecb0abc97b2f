"""Plug-in files, and a way to load them that leaves the registries as they were."""

import sys
from pathlib import Path

from faultsift.grading.base import GRADERS
from faultsift.metrics.base import METRICS
from faultsift.outputs.tasks.base import TASKS

HERE = Path(__file__).parent
SPANS = HERE.parents[1] / "examples" / "new_task.py"
DICTATION = HERE / "dictation.py"


def forget_plugins_later(monkeypatch, *others):
    for registry in (TASKS, GRADERS, METRICS, *others):
        monkeypatch.setattr(registry, "_members", {name: registry.get(name) for name in registry.names()})
    for path in (SPANS, *HERE.glob("*.py")):
        monkeypatch.setitem(sys.modules, name := f"faultsift_plugin_{path.stem}", None)
        del sys.modules[name]
