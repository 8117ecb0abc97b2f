"""What a user asks of a model, such as ``recall:hate >= 0.8 by shop``, and the segments that it speaks of."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from faultsift.core.arrays import Bools
from faultsift.core.errors import FaultsiftError, listing
from faultsift.metrics.base import Metric, metric_for
from faultsift.outputs.table import Outputs

_FORM = re.compile(
    r"(?:drop\s*\((?P<dropped>.+)\)|(?P<metric>.+?))\s*(?P<sign>>=|<=)\s*"
    r"(?P<bar>[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*(?P<percent>%)?"
    r"(?:\s+by\s+(?P<by>.+)|\s+where\s+(?P<where>.+=.+))?"
)
_AND = re.compile(r"\s+and\s+(?=(?:(?!\sand\s)[^=])+=)", re.IGNORECASE)
"""The last one before an equals sign. Any other is part of a value."""
_OTHER_LOGIC = re.compile(r"[<>=!,]|\s(or|and|by)\s", re.IGNORECASE)
_EXAMPLES = (
    "'recall:hate >= 0.8', 'accuracy >= 0.9 by shop', 'mae <= 2 where shop = north', 'drop(f1:hate) <= 0.02'"
)
_MOST_SEGMENTS = 200
_MISSING = "(missing)"


@dataclass(frozen=True)
class Requirement:
    """A `metric`, or how much worse than the baseline's it is, against a `bar`."""

    metric: Metric
    at_least: bool
    """Whether more is better. For a `drop`, that is the metric's own direction."""
    bar: float
    drop: bool = False
    by: str | None = None
    """An attribute, for each of whose values it must hold."""
    where: tuple[tuple[str, str], ...] = ()
    """Attributes, each with the one value for which it must."""
    title: str = field(default="", compare=False)

    def __str__(self) -> str:
        """As `read_requirements` reads it."""
        text = f"drop({self.metric})" if self.drop else str(self.metric)
        text += f" {'>=' if self.at_least and not self.drop else '<='} {self.bar:.12g}"
        if self.where:
            return f"{text} where {self.condition}"
        return f"{text} by {self.by}" if self.by else text

    @property
    def condition(self) -> str:
        """`where`, in words."""
        return " and ".join(f"{name} = {value}" for name, value in self.where)

    @property
    def is_plain(self) -> bool:
        """Whether it is on the accuracy of the whole pool, which the audit measures by default."""
        return self.metric.name == "accuracy" and not (self.by or self.where)

    def segments(self, pool: Outputs) -> dict[str, Bools]:
        """The rows of each, by a description that is empty for the whole pool."""
        if self.by:
            return {f"{self.by} = {value}": rows for value, rows in _values(pool, self.by).items()}
        return {"": segment(pool, dict(self.where))}


def read_requirements(texts: str | Iterable[str], pool: Outputs) -> list[Requirement]:
    """Refuses any that the `pool` cannot be asked. The one text ``none`` is no requirement."""
    texts = [texts] if isinstance(texts, str) else list(texts)
    return [] if texts == ["none"] else list(dict.fromkeys(_read(str(text).strip(), pool) for text in texts))


def segment(pool: Outputs, where: Mapping[str, Any] | None) -> Bools:
    """The rows that have each attribute's value, or one of a list of values. Refuses an empty segment."""
    if not isinstance(where, Mapping | None):
        raise FaultsiftError(f'where must name attributes and values, as {{"shop": "north"}}, not {where!r}.')
    rows = np.ones(len(pool), dtype=bool)
    for name, wanted in (where or {}).items():
        texts = _texts(pool, name)
        values = [_text(one) for one in (wanted if isinstance(wanted, list | tuple | set) else [wanted])]
        for value in values:
            if value not in texts:
                choices = listing(sorted(set(texts)), 30)
                raise FaultsiftError(f"No input has {name} = {value}. Choose from: {choices}.")
        if not (rows & np.isin(texts, values)).any():
            choices = listing(sorted(set(texts[rows])), 30)
            both = " and ".join(f"{each} = {value}" for each, value in (where or {}).items())
            raise FaultsiftError(f"No input has {both}. With the others, {name} is one of: {choices}.")
        rows &= np.isin(texts, values)
    return rows


def _read(text: str, pool: Outputs) -> Requirement:
    if not (parts := _FORM.fullmatch(text.replace("≥", ">=").replace("≤", "<="))):
        raise FaultsiftError(
            f"{text!r} is no requirement. Write one with >= or <=, in quotes, like these: {_EXAMPLES}."
        )
    metric = metric_for(parts["dropped"] or parts["metric"], pool)
    drop, at_least = bool(parts["dropped"]), parts["sign"] == ">="
    bar = float(f"{float(parts['bar']) / (100 if parts['percent'] else 1):.12g}")
    if drop and at_least:
        raise FaultsiftError(f"{text!r} asks for a worse model. Write drop({metric}) <= {abs(bar):g}.")
    if drop and not metric.has_direction:
        raise FaultsiftError(
            f"Nothing says whether a higher {metric} is better or worse, so it has no drop. "
            f"Give it a bar, as in '{metric} >= 4' or '{metric} <= 4'."
        )
    if not drop and metric.name != "mean" and at_least != metric.higher_is_better:
        sign = ">=" if metric.higher_is_better else "<="
        raise FaultsiftError(f"{text!r} asks for a worse model. Write {metric} {sign} {bar:g}.")
    if metric.is_share and not -drop <= bar <= 1:
        raise FaultsiftError(
            f"In {text!r}, the bar must be a number from 0 to 1, or a percentage such as 90%."
        )
    if parts["percent"] and not metric.is_share:
        raise FaultsiftError(f"In {text!r}, {metric.name} is no share. Give the bar in its own units.")
    where = _read_where(parts["where"], pool) if parts["where"] else ()
    requirement = Requirement(
        metric, metric.higher_is_better if drop else at_least, bar, drop, parts["by"], where
    )
    requirement.segments(pool)
    return requirement


def _read_where(text: str, pool: Outputs) -> tuple[tuple[str, str], ...]:
    """A value that the pool has is taken whole, whatever words and signs it holds."""

    def pair(condition: str) -> tuple[str, str]:
        name, _, value = condition.partition("=")
        return name.strip(), value.removeprefix("=").strip().strip("'\"")

    def exists(name: str, value: str) -> bool:
        return name in pool.content.named("attributes") and _text(value) in _texts(pool, name)

    pairs = (pair(text),) if exists(*pair(text)) else tuple(map(pair, _AND.split(text)))
    is_beyond = any(_OTHER_LOGIC.search(" ".join(one)) and not exists(*one) for one in pairs)
    if is_beyond or len(dict(pairs)) < len(pairs):
        raise FaultsiftError(
            f"{text!r} names no segment. Give each attribute one value that it has, as in "
            "'where shop = north and device = tv'. For another value, add another requirement."
        )
    return pairs


def _values(pool: Outputs, name: str) -> dict[str, Bools]:
    values, numbers = np.unique(_texts(pool, name), return_inverse=True)
    if len(values) > _MOST_SEGMENTS:
        raise FaultsiftError(
            f"The attribute {name} has {len(values):,} values. Group them into at most {_MOST_SEGMENTS}."
        )
    return {value: numbers == number for number, value in enumerate(values.tolist())}


def _texts(pool: Outputs, name: str) -> Any:
    """Each row's value of an attribute. Those without one are a segment too."""
    attributes = pool.attributes
    if attributes is None or name not in attributes:
        names = "It has none" if attributes is None else f"Choose from: {listing(attributes.columns, 30)}"
        raise FaultsiftError(f"The pool has no attribute {name!r}. {names}.")
    numbers, values = attributes[name].factorize()
    return np.array([*map(_text, values), _MISSING])[numbers]


def _text(value: object) -> str:
    """So that 3 and 3.0 are one value, as are True and true."""
    text = _MISSING if value is None else str(value).removesuffix(" 00:00:00")
    return text.lower() if text in ("True", "False") else re.sub(r"^(-?\d+)\.0$", r"\1", text)
