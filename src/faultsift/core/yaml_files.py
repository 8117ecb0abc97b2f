"""Reading a user's YAML file."""

from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError

from faultsift.core.decoding import read_text
from faultsift.core.errors import FaultsiftError

_MOST_BYTES = 1_000_000
_MOST_VALUES = 1_000_000
"""Aliases can make a small file stand for any number of values."""


def read_yaml(path: Path, reader: YAML | None = None) -> dict[str, Any]:
    """The mapping in a YAML file. Without a `reader`, every value is text: ``007`` and ``true`` stay so."""
    try:
        if path.stat().st_size > _MOST_BYTES:
            raise FaultsiftError(f"{path} is larger than {_MOST_BYTES:,} bytes. Split it.")
        values = (reader or YAML(typ="base", pure=True)).load(read_text(path))
    except OSError as error:
        raise FaultsiftError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except (YAMLError, RecursionError, TypeError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{path}, line {mark.line + 1}" if mark else str(path)
        raise FaultsiftError(f"{place}: {getattr(error, 'problem', error)}. Correct the YAML.") from error
    if not isinstance(values, dict):
        raise FaultsiftError(f"{path} must hold keys and their values, as in the manual's examples.")
    found = [values]
    for value in found:
        found += value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
        if len(found) > _MOST_VALUES:
            raise FaultsiftError(f"{path} stands for over {_MOST_VALUES:,} values. Use fewer aliases.")
    return values
