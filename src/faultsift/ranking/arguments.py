"""Checks of the arguments that `rank` and campaigns share."""

from typing import Any

from faultsift.core.arrays import Array
from faultsift.core.errors import FaultsiftError
from faultsift.core.limits import check_count
from faultsift.outputs.table import Outputs


def check_tables(pool: object, reference: object) -> None:
    for name, table in (("pool", pool), ("reference", pool if reference is None else reference)):
        if not isinstance(table, Outputs):
            raise FaultsiftError(
                f"{name} must be an Outputs table, not {type(table).__name__}. "
                "Make one with faultsift.Outputs(probs=…) or faultsift.read_outputs(path)."
            )


def check_labels(labels: object) -> None:
    if not hasattr(labels, "items") or hasattr(labels, "columns"):
        raise FaultsiftError(
            f"labels must map ids to labels, as a dict or a Series does, not be a {type(labels).__name__}."
        )


def whole(name: str, number: Any, least: int = 0) -> int:
    check_count(name, number, least)
    return int(number)


def given_labels(pool: Outputs, labels: Any) -> Array:
    """The pool's own labels with `labels` laid over them: answers by id, or one for each input."""
    check_tables(pool, None)
    own = pool.content.labels
    if labels is None:
        return own
    by_id = hasattr(labels, "items") and not hasattr(labels, "columns")
    given = pool.with_labels(dict(labels.items()) if by_id else labels).labels
    if given is None:
        return own
    merged, known = own.copy(), pool.task.labelled(given)
    merged[known] = given[known]
    return merged
