"""Ids that have been through a spreadsheet, which turns 007 into 7 and 1e5 into 1.00E+05."""

import re
import unicodedata
from collections.abc import Collection
from contextlib import suppress
from decimal import Decimal
from functools import cached_property

from faultsift.core.errors import FaultsiftError, listing
from faultsift.outputs.checks import shown

_NUMBER = re.compile(r"[+-]?(\d{1,40}([.,]\d{0,40})?|\.\d{1,40})([eE][+-]?\d{1,3})?", re.ASCII)
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
_DATE_OR_AMOUNT = re.compile(
    rf"\d{{1,4}}([-/:.]\d{{1,4}}){{1,2}}( ?[ap]m)?|{_MONTH}[-/ ]?\d{{1,4}}|\d{{1,2}}[-/ ]?{_MONTH}"
    r"|[$€£(][\d.,]+\)?|[\d.,]+ ?%",
    re.IGNORECASE,
)
_MOST_DIGITS_KEPT = 11
_DIGITS_SHOWN_WITH_EXPONENT = 3


class IdMatcher:
    """Finds a pool's id from what has become of it, where only one id can have become that."""

    def __init__(self, ids: Collection[str]) -> None:
        self._ids = ids if isinstance(ids, dict | set | frozenset) else set(ids)

    def match(self, text: str) -> str:
        """The id that `text` is, or was."""
        for candidate in (text, text.removeprefix("'"), text.strip()):
            if candidate in self._ids:
                return candidate
        match self._alike.get(_essence(text), []):
            case [only] if not _may_be_rounded(text, only):
                return only
            case [_, _, *_] as several:
                raise FaultsiftError(
                    f"the id {shown(text)} could be any of {listing(map(shown, several))}. "
                    "Write it exactly, in a column formatted as text."
                )
        raise FaultsiftError(f"the id {shown(text)} is not in the pool.")

    def find(self, text: str | None) -> str | None:
        """`match`, or None."""
        with suppress(FaultsiftError):
            return text and self.match(text)
        return None

    def protect(self, name: str) -> str:
        """An id for a CSV file: behind an apostrophe if `match` could not undo a spreadsheet's changes."""
        essence = _essence(name)
        is_shared = len(self._alike[essence]) > 1
        if isinstance(essence, Decimal):
            digits, exponent, _ = re.sub(r"[^\de]", "", name.lower()).partition("e")
            is_rounded = exponent and len(digits.strip("0")) > _DIGITS_SHOWN_WITH_EXPONENT
            lost = is_shared or is_rounded or len(re.sub(r"\D", "", name).lstrip("0")) > _MOST_DIGITS_KEPT
        else:
            lost = (is_shared and essence in ("true", "false")) or bool(_DATE_OR_AMOUNT.fullmatch(name))
        return f"'{name}" if lost and f"'{name}" not in self._ids else name

    @cached_property
    def _alike(self) -> dict[str | Decimal, list[str]]:
        alike: dict[str | Decimal, list[str]] = {}
        for name in self._ids:
            alike.setdefault(_essence(name), []).append(name)
        return {essence: sorted(names) for essence, names in alike.items()}


def kept_as_text(text: str) -> str:
    """`text` for a CSV file: behind an apostrophe if a spreadsheet would show a date or another number."""
    if _NUMBER.fullmatch(text):
        lost = "e" in text or text != f"{float(text.replace(',', '.')):.{_MOST_DIGITS_KEPT}g}"
    else:
        lost = bool(_DATE_OR_AMOUNT.fullmatch(text))
    return f"'{text}" if lost else text


def _essence(text: str) -> str | Decimal:
    """What a spreadsheet keeps of a cell."""
    text = unicodedata.normalize("NFC", text).strip()
    if _NUMBER.fullmatch(text):
        return Decimal(text.replace(",", "."))
    return text.lower() if text.lower() in ("true", "false") else text


def _may_be_rounded(text: str, name: str) -> bool:
    """Whether `text` is a long number's short form, such as 1.23457E+11, which others may share."""
    return "e" in text.lower() and name.isdecimal() and len(name) > _MOST_DIGITS_KEPT
