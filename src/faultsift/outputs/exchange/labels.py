"""A file of labels, joined to a pool by id."""

from typing import Unpack

from faultsift.core.errors import FaultsiftError, listing
from faultsift.core.files import StrPath
from faultsift.outputs.checks import shown
from faultsift.outputs.exchange.answers import Answer, read_answers
from faultsift.outputs.exchange.joining import Labellable
from faultsift.outputs.matching.own_labels import trusted_labels
from faultsift.outputs.read import per_file, read_resolved
from faultsift.outputs.readers.options import ReadOptions
from faultsift.outputs.table import Outputs
from faultsift.outputs.tasks.base import Label, NoAnswer


def read_labels(path: StrPath, pool: Labellable, **options: Unpack[ReadOptions]) -> dict[str, Label]:
    """Labels as the pool's task parses them, by id and in the file's order.

    Inputs that are missing, left empty or marked unsure are unlabelled. Unknown ids, wrong answers and
    conflicting answers are refused by name.
    """
    answers = read_answers(path, pool, need_answers=False, **options)
    if unknown := [answer for answer in answers if not answer.known]:
        others = f" Nor can {listing(shown(a.id) for a in unknown[1:])} be matched." if unknown[1:] else ""
        raise FaultsiftError(
            f"{path}, {unknown[0].place}: {unknown[0].problem}{others} Check that the labels are this pool's."
        )
    first: dict[str, Answer] = {}
    labels: dict[str, Label] = {}
    conflicts = []
    for answer in answers:
        if answer.problem:
            raise FaultsiftError(f"{path}, {answer.place}: {answer.problem}")
        if isinstance(answer.label, NoAnswer):
            continue
        labels[answer.id] = answer.label
        if (earlier := first.setdefault(answer.id, answer)).label != answer.label:
            conflicts.append(
                f"{shown(answer.id)} ({shown(earlier.text)} at {earlier.place}, "
                f"{shown(answer.text)} at {answer.place})"
            )
    if conflicts:
        raise FaultsiftError(f"{path} has conflicting labels for {listing(conflicts)}. Keep one for each id.")
    return labels


def read_labelled(
    path: StrPath, labels: StrPath | None, *, lean: bool = False, **options: Unpack[ReadOptions]
) -> Outputs:
    """The outputs at `path`, with the file `labels` laid over their own labels. See `read_lean`."""
    for_pool, for_labels = per_file(options, path, labels)
    pool = read_resolved(path, lean=lean, **for_pool)[0]
    if labels is None:
        return pool
    own = trusted_labels(pool)
    known = {} if own is None else dict(zip(pool.ids, pool.task.unstack(own), strict=True))
    return pool.with_labels(known | read_labels(labels, pool, **for_labels), encoded=True)
