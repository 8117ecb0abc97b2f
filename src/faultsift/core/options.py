"""Methods named with options, as in ``d-drt-p:k=20,score=entropy``."""

import dataclasses
import types
import typing
from collections.abc import Mapping
from typing import Any, Literal, TypeVar

from faultsift.core.errors import FaultsiftError, suggest
from faultsift.core.validation import what_fits

T = TypeVar("T")


def split_spec(spec: str) -> tuple[str, dict[str, str]]:
    """Split ``name:a=1,b`` into its name and options. A bare option means true."""
    if not isinstance(spec, str):
        raise FaultsiftError(f"A method is named by text, not by {spec!r}. `faultsift methods` lists them.")
    name, _, rest = spec.partition(":")
    options = {}
    for item in filter(None, (part.strip() for part in rest.split(","))):
        key, equals, value = item.partition("=")
        options[key.strip().replace("-", "_")] = value.strip() if equals else "true"
    return name.strip().lower(), options


def option_defaults(cls: type) -> dict[str, object]:
    """The options of a dataclass, spelt as users write them, with their defaults."""
    return {
        field.name.replace("_", "-"): None if field.default is dataclasses.MISSING else field.default
        for field in dataclasses.fields(cls)
        if field.init
    }


def configure(cls: type[T], name: str, options: Mapping[str, object]) -> T:
    """Make the dataclass `cls`, converting each textual option to its field's type."""
    known = option_defaults(cls)
    values = {}
    for key, value in options.items():
        spelt = key.replace("_", "-")
        if spelt not in known:
            raise FaultsiftError(f"{name} has no option {spelt!r}. {suggest(spelt, known)}")
        values[key] = value
        if isinstance(value, str):
            values[key] = _convert(value, typing.get_type_hints(cls)[key], f"{name}: {spelt}")
    return cls(**values)


def _convert(text: str, kind: Any, place: str) -> object:
    """Parse `text` as the first alternative of `kind` that fits. Other types than the plain ones get text."""
    from pydantic import ConfigDict, TypeAdapter, ValidationError

    wanted, is_union = [], typing.get_origin(kind) in (types.UnionType, typing.Union)
    for each in typing.get_args(kind) if is_union else [kind]:
        if each not in (bool, int, float, types.NoneType) and typing.get_origin(each) is not Literal:
            return text
        choices = {str(choice).lower(): choice for choice in (None, *typing.get_args(each))}
        try:
            adapter = TypeAdapter(each, config=ConfigDict(allow_inf_nan=False))
            return adapter.validate_python(choices.get(text.lower(), text))
        except ValidationError as error:
            wanted.append("none" if each is types.NoneType else what_fits(error.errors()[0]))
    raise FaultsiftError(f"{place} is {text!r}. Give {' or '.join(map(str, wanted))}.")
