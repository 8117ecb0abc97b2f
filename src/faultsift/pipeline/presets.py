"""Reading ``params.yaml`` and laying presets over it."""

import io
import re
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from faultsift.core import yaml_files
from faultsift.core.errors import FaultsiftError, suggest
from faultsift.pipeline.layout import WORKFLOW_ROOT

DEFAULT_PRESET = "quick"

_PRESETS = WORKFLOW_ROOT / "workflow" / "presets"
_SHARED_BLOCKS = ("datasets", "subjects")


def read_yaml(path: Path) -> dict[str, Any]:
    """The mapping in a YAML file, with its comments and line numbers."""
    return yaml_files.read_yaml(path, _yaml())


def preset_files(preset: str) -> list[Path]:
    """A built-in preset is a folder with a file per study. A user's own is one YAML file."""
    if preset.endswith((".yaml", ".yml")):
        if not Path(preset).is_file():
            raise FaultsiftError(f"The preset file {preset} does not exist. Check its path.")
        return [Path(preset)]
    known = sorted(folder.name for folder in _PRESETS.iterdir() if folder.is_dir())
    if preset not in known:
        raise FaultsiftError(f"There is no preset {preset!r}. {suggest(preset, known)}")
    return sorted((_PRESETS / preset).glob("*.yaml"))


def defaults() -> dict[str, Any]:
    """The settings that belong to no preset."""
    return read_yaml(_PRESETS / "defaults.yaml")


def overlay(values: dict[str, Any], preset: str) -> dict[str, Any]:
    """Replace, in `values`, each top-level block that `preset` has."""
    blocks: dict[str, Any] = {}
    for key, block in (item for path in preset_files(preset) for item in read_yaml(path).items()):
        if key in _SHARED_BLOCKS and key in blocks:
            blocks[key].update(block)
        else:
            blocks[key] = block
    values.update(sorted(blocks.items(), key=lambda item: item[0] not in _SHARED_BLOCKS))
    return values


def dump_yaml(values: dict[str, Any]) -> str:
    """YAML with its comments, and an empty line before each block."""
    text = io.StringIO()
    _yaml().dump(values, text)
    return re.sub(r"^([^#\n].*\n)(?=\w+:$)", r"\1\n", text.getvalue(), flags=re.MULTILINE)


def _yaml() -> YAML:
    yaml = YAML()
    yaml.width = 200
    yaml.preserve_quotes = True
    yaml.representer.ignore_aliases = lambda _: True
    yaml.representer.add_representer(
        type(None), lambda writer, _: writer.represent_scalar("tag:yaml.org,2002:null", "null")
    )
    return yaml
