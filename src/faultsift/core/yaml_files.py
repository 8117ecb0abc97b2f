"""Reading a user's YAML file."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import yaml

from faultsift.core.errors import FaultsiftError

_MOST_BYTES = 1_000_000
_MOST_VALUES = 1_000_000
"""Aliases can make a small file stand for any number of values."""


class _Texts(yaml.BaseLoader):
    """Every value is text: ``007`` and ``true`` stay so. A key may stand only once."""

    def construct_mapping(self, node: Any, deep: bool = False) -> dict[Any, Any]:
        mapping, seen = super().construct_mapping(node, deep), set()
        for key, _ in node.value:
            if key.value in seen:
                problem = f"found the duplicate key {key.value!r}"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.add(key.value)
        return mapping


def read_yaml(
    path: Path,
    load: Callable[[str], Any] = lambda text: yaml.load(text, _Texts),
    invalid: type[Exception] = yaml.YAMLError,
) -> dict[str, Any]:
    """The mapping in a YAML file, with texts for values. Another parser's `load` may raise `invalid`."""
    try:
        if path.stat().st_size > _MOST_BYTES:
            raise FaultsiftError(f"{path} is larger than {_MOST_BYTES:,} bytes. Split it.")
        values = load(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise FaultsiftError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except (invalid, UnicodeDecodeError, RecursionError, TypeError) as error:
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
