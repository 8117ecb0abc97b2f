"""Questions that are published with several systems' replies, and with a verdict on each."""

import gzip
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from faultsift.core.errors import FaultsiftError, suggest
from faultsift.datasets.base import Corpus, Source
from faultsift.datasets.examples import Examples
from faultsift.datasets.fetch import Downloader, Remote
from faultsift.datasets.text_files import answered_texts
from faultsift.grading.run import grade
from faultsift.outputs.table import Outputs

GRADED = "+grader"


class Reply(NamedTuple):
    id: str
    """The question's."""
    question: str
    expected: str
    """Right answers, with slashes between them."""
    system: str
    output: str
    is_right: bool
    grade: str | None = None
    reason: str | None = None


@dataclass(frozen=True, kw_only=True)
class PublishedSource(Source):
    """It comes with what several `systems` said of its inputs: a subject's ``published`` outputs."""

    modality = "text"
    systems: ClassVar[tuple[str, ...]]

    @abstractmethod
    def outputs(self, name: str, examples: Examples, store: Downloader) -> Outputs: ...

    def system(self, name: str) -> str:
        if (system := name.removesuffix(GRADED)) not in self.systems:
            raise FaultsiftError(f"{self.name} has no system {system!r}. {suggest(system, self.systems)}")
        return system


@dataclass(frozen=True, kw_only=True)
class ReplySource(PublishedSource):
    """Its inputs are the questions."""

    @abstractmethod
    def replies(self, store: Downloader) -> Iterable[Reply]: ...

    def load(self, store: Downloader) -> Corpus:
        return Corpus(answered_texts({each.id: each[:3] for each in self.replies(store)}.values()))

    def outputs(self, name: str, examples: Examples, store: Downloader) -> Outputs:
        """One system's replies to `examples`, with the others' as opinions.

        After ``+grader`` they have the makers' grades, or else those of the grader ``contains``.
        """
        asked = set(zip(examples.ids, examples.inputs, strict=True))
        replies = [each for each in self.replies(store) if each[:2] in asked]
        if len({each.id for each in replies}) < len(asked):
            raise FaultsiftError(f"These are not the questions of {self.name}. Use its clean inputs.")
        by_system = {system: [each for each in replies if each.system == system] for system in self.systems}
        pool = _table(own := by_system.pop(self.system(name)))
        for system, theirs in by_system.items():
            pool = pool.with_opinion(_table(theirs), system)
        if not name.endswith(GRADED):
            return pool
        if not any(each.grade for each in own):
            return grade(pool, "contains", expected=[each.expected.split("/") for each in own])
        grades, reasons = ({"judge": column} for column in zip(*(each[-2:] for each in own), strict=True))
        return pool.with_columns(grades=grades, reasons=reasons)


def read_unpacked(store: Downloader, remote: Remote) -> bytes:
    """A file that a mirror may keep compressed, with ``.gz`` after its name."""
    packed = store.mirrored(f"{remote.path}.gz")
    return gzip.decompress(packed.read_bytes()) if packed else store.fetch(remote).read_bytes()


def _table(replies: Sequence[Reply]) -> Outputs:
    return Outputs(
        input=[each.question for each in replies],
        output=[each.output for each in replies],
        labels=["pass" if each.is_right else "fail" for each in replies],
    )
