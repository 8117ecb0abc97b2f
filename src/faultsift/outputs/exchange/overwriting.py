"""Whether a file holds answers that would be lost if it were written over."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from faultsift.core.errors import FaultsiftError
from faultsift.core.guard import Keeper, is_campaign
from faultsift.outputs.checks import collected_notes, parsing
from faultsift.outputs.exchange.answer_columns import ANSWER_NAMES
from faultsift.outputs.readers.guessed import guessed_rows
from faultsift.outputs.readers.names import INPUT_NAMES, OUR_ID, key, says_id, says_truth
from faultsift.outputs.readers.tabular import format_of, read_table
from faultsift.outputs.storage.format import is_ours, open_parquet

_SHEETS = {".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods", ".numbers"}
_ANSWERS = {*ANSWER_NAMES, "verdict"}
_BESIDE = {"note", "notes", "correction", "baseline_label"}
_SHOWN = {"rank", "predicted", "output", "score", "seen", *INPUT_NAMES}
_EDITED_BATCH = "is a batch that has been edited. Put its answers under `label` and import it, or remove it."
_EDITED_GUESSES = (
    "has guesses, and has been edited. To keep a corrected guess, empty its model_labelled and by, and "
    "import the file. Then remove it."
)


def find_loss(
    old: Path, others: Iterable[Path] = (), keepers: Iterable[Keeper] = (), is_edited: bool = False
) -> str | None:
    """What is wrong with replacing `old`. Answers that the `others` or the `keepers` have are safe.

    A batch that `is_edited` may have its answers anywhere, as over the predictions.
    """
    try:
        answers = _answers(old)
    except FaultsiftError:
        if old.suffix.lower() in _SHEETS:
            return "cannot be read, and may hold answers. Write to another file, or remove it."
        return None
    with collected_notes():
        if is_edited and old.suffix.lower() in _SHEETS:
            edited = read_table(old)
            if not answers and edited.find("predicted", "output") and not edited.find("rank"):
                return _EDITED_BATCH
            if guessed_rows(edited):
                return _EDITED_GUESSES
        if not answers or any(keeper.holds(old) for keeper in keepers):
            return None
    for file in others:
        with suppress(FaultsiftError):
            answers -= _answers(file) if answers and not is_campaign(file) else set()
    if not answers:
        return None
    return (
        "holds answers that would be lost: not imported, nor in what is written. Import it with `faultsift "
        "campaign import` (--overwrite for corrections) and mend any that it leaves out, or write elsewhere."
    )


def _answers(path: Path) -> set[tuple[str | None, str, str]]:
    """The id, the kind and the text of each cell that a person may have filled in. No pool is needed."""
    with collected_notes(), parsing(path, "labels"):
        if format_of(path) == "parquet":
            with open_parquet(path) as file:
                if is_ours(file):  # a model's outputs, whose labels came from elsewhere
                    return set()
        table = read_table(path, flat=True)
        ids = table.find_nested(OUR_ID) or next(filter(says_id, table.names), None)
        labels = [name for name in table.names if key(name) in _ANSWERS or says_truth(name)]
        if table.names and all(name.startswith(("data.", "predictions")) for name in table.names):
            return set()  # Label Studio's tasks
        if not labels and (ids or len(table.names) == 2 or table.unit == "task"):
            labels = [name for name in table.names if name != ids and key(name) not in _SHOWN]
        kinds = dict.fromkeys(labels, "label") | {name: name for name in table.names if key(name) in _BESIDE}
        return {
            (row, kind, text.strip().casefold())
            for name, kind in kinds.items()
            if not name.startswith("data.")
            for row, text in zip(table.texts(ids or table.names[0]), table.texts(name), strict=True)
            if text and text.strip()
        }
