"""A pool's inputs as a page shows them: with their originals, the model's output and the attributes."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from faultsift.core.errors import listing
from faultsift.core.wording import counted
from faultsift.outputs.abridging import abridged, stock_phrases
from faultsift.outputs.pictures import is_media, is_picture, is_sound
from faultsift.outputs.table import Outputs
from faultsift.reporting.changes import LONGEST_TEXT, changed_words, excerpts, shortened
from faultsift.reporting.pictures import BOX_LEGEND, SECONDS, clip, thumbnail
from faultsift.reporting.section import Example, Gallery

_ORIGINAL = "original"
"""The attribute in which generators keep the input that each was made from."""
_MOST_ATTRIBUTES = 8
_LONGEST_INPUT, _LONGEST_UNFOLDED = 900, 20_000
_COMPARED = 200


@dataclass
class InputViewer:
    pool: Outputs
    folder: Path | None
    """Where a picture's relative path starts, if not in the working folder."""
    unread: set[str] = field(default_factory=set)
    """The pictures that could not be shown so far."""

    def gallery(self, key: str, title: str, captioned: Iterable[tuple[int, str]]) -> Iterator[Gallery]:
        """A gallery of rows, each with the start of its caption, if the pool holds anything to look at."""
        if self.pool.input is not None or self.pool.output is not None:
            examples = [self._example(*each) for each in captioned]
            has_pairs = any(len(each.images) + len(each.texts) == 2 for each in examples)
            caption = "In each pair the original comes first, then the input that was made from it."
            if not has_pairs:
                has_boxes = "boxes" in self.pool.task.holds and any(each.images for each in examples)
                caption = BOX_LEGEND if has_boxes else ""
            if any(each.corrected for each in examples):
                caption += " The model's text stands above the right one, with the changed words marked."
            if any(each.sounds for each in examples):
                caption += f" A clip plays for at most {SECONDS} seconds."
            yield Gallery(key=key, title=title, caption=caption.strip(), examples=examples)

    def output(self, row: int, length: int) -> str:
        return abridged(self.pool.task.brief_outputs(self.pool, [row])[0], length)

    def label(self, row: int) -> str | None:
        (label,) = self.pool.task.unstack(self.pool.content.labels[[row]])
        return None if label is None else self.pool.task.brief(label)

    def attributes(self, row: int) -> dict[str, str]:
        values = [(name, value) for name, value in self._record(row).items() if name != _ORIGINAL]
        shown = ((name, value) for name, value in values[:_MOST_ATTRIBUTES] if value is not None)
        return {name: shortened(f"{v:.6g}" if isinstance(v, float) else str(v), 80) for name, v in shown}

    def warning(self) -> str | None:
        if not self.unread:
            return None
        places = (
            f"the working folder{f' and in {self.folder}' if self.folder and self.folder != Path() else ''}"
        )
        return (
            f"{counted(len(self.unread), 'clip' if all(map(is_sound, self.unread)) else 'picture')}"
            " could not be found or read: "
            f"{listing(sorted(self.unread), 3)}. Relative paths were looked for in {places}. Make the report "
            "from the folder where they start."
        )

    def _example(self, row: int, start: str) -> Example:
        pool = self.pool
        facts = {pool.task.output_title.title(): self.output(row, LONGEST_TEXT)}
        if (label := self.label(row)) is not None:
            facts["Label"] = label
        corrected = None
        if label is not None and "edits" in pool.task.gives:
            (said,) = pool.task.brief_outputs(pool, [row])
            before, after = excerpts([said, label])
            corrected, facts = changed_words(before, after, key=getattr(pool.task, "normalised", str)), {}
        facts |= {f"Grade by {name}": said for name, said in grades_of(pool, row, LONGEST_TEXT).items()}
        if pool.kind is not None and pool.kind[row] not in (None, "clean"):
            facts["Made by"] = pool.kind[row]
        example = Example(
            caption=f"{start}id {pool.ids[row]}", facts=facts | with_titles(self.attributes(row), facts)
        )
        example.corrected = corrected
        texts, own = [], None if pool.input is None else pool.input[row]
        folders = [self.folder] if self.folder else []
        for shown in dict.fromkeys(filter(None, (self._original(row), own))):
            if is_picture(shown) and (image := thumbnail(shown, folders, pool.take([row]))):
                example.images.append(image)
            elif is_sound(shown) and (sound := clip(shown, folders)):
                example.sounds.append(sound)
            else:
                texts.append(shown)
                self.unread.update([shown] if is_media(shown) else [])
        if len(texts) == 1 and len(texts[0]) > _LONGEST_INPUT:
            example.texts = [abridged(texts[0], _LONGEST_INPUT, self._stock)]
            example.unfolded["The whole input"] = abridged(texts[0], _LONGEST_UNFOLDED)
        else:
            example.texts = excerpts(texts) if len(texts) == 2 else texts
        if len(output := self.output(row, _LONGEST_UNFOLDED)) > LONGEST_TEXT:
            example.unfolded["The whole output"] = output
        return example

    @cached_property
    def _stock(self) -> set[str]:
        """What the inputs have in common, such as a system prompt."""
        inputs = () if self.pool.input is None else self.pool.input[:: 1 + len(self.pool) // _COMPARED]
        return stock_phrases(abridged(text, _LONGEST_UNFOLDED) for text in inputs if text)

    def _original(self, row: int) -> str | None:
        """The text or picture that an input was made from: an attribute, or else its source's own input."""
        pool = self.pool
        if isinstance(original := self._record(row).get(_ORIGINAL), str):
            return original
        if pool.source is None or pool.input is None:
            return None
        source = pool.row_of.get(pool.source[row], row)
        return None if source == row else pool.input[source]

    def _record(self, row: int) -> dict[str, Any]:
        frame = self.pool.content.frames.get("attributes")
        return {} if frame is None else frame.slice(row, 1).to_pylist()[0]


def grades_of(pool: Outputs, row: int, length: int) -> dict[str, str]:
    """Each grader's grade of one row, with any reason."""
    found, reasons = {}, pool.content.named("reasons")
    for name, column in pool.content.named("grades").items():
        if (grade := column[row].as_py()) is not None and not math.isnan(grade):
            reason = reasons[name][row].as_py() if name in reasons else None
            is_verdict = grade in (0, 1) and np.isin(np.nan_to_num(column.to_numpy()), (0, 1)).all()
            said = ("pass" if grade else "fail") if is_verdict else f"{grade:g}"
            found[name] = abridged(f"{said}: {reason}" if reason else said, length)
    return found


def with_titles(attributes: dict[str, str], taken: Iterable[str]) -> dict[str, str]:
    """`attributes`, under names that do not clash with the `taken` ones."""
    return {f"{name} (attribute)" if name in taken else name: value for name, value in attributes.items()}
