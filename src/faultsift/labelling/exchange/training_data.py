"""Labelled inputs as a table or an image folder, which training code reads."""

import re
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from faultsift.core.arrays import Array, Bools
from faultsift.core.errors import FaultsiftError, listing
from faultsift.core.files import atomic_path
from faultsift.core.guard import set_access
from faultsift.core.progress import note
from faultsift.core.wording import counted
from faultsift.labelling.answers import Label, list_labels
from faultsift.labelling.arguments import labeller
from faultsift.labelling.audit.sampling import GONE
from faultsift.labelling.exchange.coco import export_coco, is_coco
from faultsift.labelling.exchange.exporting import label_columns
from faultsift.labelling.storage.log import EventLog
from faultsift.outputs.exchange.export import write_csv
from faultsift.outputs.pictures import is_picture
from faultsift.outputs.readers.guessed import GUESSER, MODEL_LABELLED
from faultsift.outputs.table import Outputs
from faultsift.outputs.texts import as_text
from faultsift.ranking.base import Evidence
from faultsift.ranking.guesses import guess

_LONGEST_NAME = 60
_UNSAFE = re.compile(r'[\x00-\x1f<>:"/\\|?*]|^\.|[. ]$')


def export_training_data(
    log: EventLog,
    pool: Outputs,
    path: Path | None,
    given: Array | None,
    folders: Sequence[Path],
    *,
    with_audit: bool,
    guess_from: Evidence | None = None,
) -> None:
    """Write the answers, over any `given` labels. Pictures are copied from `folders`.

    An image folder keeps the audit apart. A table leaves it out, or else the campaign is told.
    With `guess_from`, guesses follow. They are learned only from the labels that are written.
    """
    if guess_from and path and (not path.suffix or is_coco(path, pool)):
        raise FaultsiftError(f"Only a table can mark guesses as such. Write {path.stem}.parquet instead.")
    with log.editing() as state:
        labels = state.labels_over(given)
        table = training_table(pool, labels, list_labels(state))
        drawn = np.concatenate([np.empty(0, np.int64), *(one.rows for one in state.rounds)])
        # Draws that are still to be handed out will be the audit's too.
        audited = np.isin(state.first, state.first[drawn[drawn != GONE]])
        table["audit"] = audited[pool.rows(table["id"])]
        unlabelled = ~audited & ~pool.task.labelled(state.known_labels())
        if (count := int(table["audit"].sum())) and (path is None or path.suffix):
            if with_audit:
                log.write(labeller(None), "expose")
            else:
                table = table[~table["audit"]]
                note(
                    f"Left out the audit's {counted(count, 'input')}, to measure the next model. "
                    "--with-audit adds them."
                )
    if guess_from:
        table = _with_guesses(table, pool, guess_from, labels, unlabelled)
    if path and is_coco(path, pool):
        export_coco(path, pool, dict(zip(table["id"], table["label"], strict=True)))
    else:
        write_training_data(path, table, pool, folders)


def _with_guesses(
    table: pd.DataFrame, pool: Outputs, evidence: Evidence, labels: Array, unlabelled: Bools
) -> pd.DataFrame:
    rows = pool.rows(table["id"])
    guesses, confidence = guess(evidence, rows, labels[rows])
    guessed = training_table(pool, guesses, []).assign(by=GUESSER, fault=None, audit=False)
    guessed = guessed[(unlabelled & ~pool.task.labelled(labels))[pool.rows(guessed["id"])]]
    whole = pd.concat([table, guessed], ignore_index=True)
    whole = whole.rename(columns={name: f"attribute_{name}" for name in (MODEL_LABELLED, "confidence")})
    whole[MODEL_LABELLED] = whole.index >= len(table)
    whole["confidence"] = np.append(np.ones(len(table)), confidence[pool.rows(guessed["id"])]).round(4)
    return whole


def training_table(pool: Outputs, labels: Array, answers: Sequence[Label]) -> pd.DataFrame:
    """A row for each input with one of the `labels`: its text or path, label, author and attributes."""
    rows = np.flatnonzero(pool.task.labelled(labels))
    labelled = pool.with_labels(labels, encoded=True).take(rows)
    table = pd.DataFrame({"id": labelled.ids})
    if labelled.input is not None:
        table["input"] = labelled.input
    if labelled.messages is not None:
        table["messages"] = pd.Series(labelled.messages, dtype=object)
    table["label"] = pool.task.show_all(labels[rows]) if pool.value is None else labels[rows]
    table[pool.task.output_title] = pool.task.show_outputs(labelled)
    table["fault"] = labelled.faults
    about = pd.DataFrame(label_columns(answers), dtype=object).drop(columns=["label", "predicted", "fault"])
    table = table.merge(about.astype({"id": "str"}), on="id", how="left")
    for name, column in () if labelled.attributes is None else labelled.attributes.items():
        table["attribute_" * (name in table) + str(name)] = column
    return table


def write_training_data(
    path: Path | None, table: pd.DataFrame, pool: Outputs, folders: Sequence[Path]
) -> None:
    """The path's ending chooses the format. With none it is an image folder, copied from `folders`."""
    if pool.messages is not None and "messages" in table and not _can_nest(path, table["messages"]):
        table = table.assign(messages=table["messages"].map(as_text))
    match path and path.suffix.lower():
        case None | ".csv":
            cells = table.astype(object).where(table.notna())
            write_csv(path, {str(name): column for name, column in cells.items()})
        case ".parquet" if path:
            with atomic_path(path) as partial:
                table.to_parquet(partial, index=False)
        case ".jsonl" if path:
            with atomic_path(path) as partial:
                table.to_json(partial, orient="records", lines=True, date_format="iso", double_precision=15)
        case "" if path:
            _write_folder(path, table, pool, folders)
        case _:
            raise FaultsiftError(
                f"Cannot tell the format of {path}. Give .csv, .jsonl, .parquet or a new folder."
            )


def _can_nest(path: Path | None, chats: "pd.Series[Any]") -> bool:
    """Parquet needs each field to have one type throughout. Elsewhere a chat is written as JSON text."""
    if path and path.suffix.lower() == ".parquet":
        with suppress(ValueError, TypeError, NotImplementedError):
            return bool(chats.to_frame().to_parquet())
    return path is not None and path.suffix.lower() == ".jsonl"


def _write_folder(path: Path, table: pd.DataFrame, pool: Outputs, folders: Sequence[Path]) -> None:
    """``train/CLASS/``, and ``test/CLASS/`` for the audit's inputs, which a model must not be trained on."""
    if not pool.task.one_class or pool.input is None or not is_picture(pool.input[0] or ""):
        raise FaultsiftError(
            f"Only a classifier's pictures make an image folder. Write {path}.parquet instead."
        )
    if path.exists() and (path.is_file() or any(path.iterdir())):
        raise FaultsiftError(f"{path} exists, and is no empty folder. Name a new one.")
    if classless := int((~table["label"].isin(pool.classes)).sum()):
        note(f"Left out {classless:,} pictures that are none of the classes.")
    table = table[table["label"].isin(pool.classes)]
    files = [_picture(text, folders) for text in table["input"]]
    if lost := [text for text, file in zip(table["input"], files, strict=True) if file is None]:
        raise FaultsiftError(f"Cannot find {listing(lost)}. Run this in the folder where their paths start.")
    names = dict(zip(pool.classes, _file_names(pool.classes), strict=True))
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=path.parent, prefix=f".{path.name}.") as scratch:
        (whole := Path(scratch, "folder")).mkdir()
        stems = _file_names(list(table["id"]))
        for file, stem, label, audit in zip(files, stems, table["label"], table["audit"], strict=True):
            assert file is not None
            folder = whole / ("test" if audit else "train") / names[label]
            folder.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, folder / f"{stem}{file.suffix}")
        set_access(whole)
        whole.replace(path)


def _picture(text: object, folders: Sequence[Path]) -> Path | None:
    found = (folder / str(text) for folder in folders if is_picture(str(text)))
    return next((file for file in found if file.is_file()), None)


def _file_names(texts: Sequence[str]) -> list[str]:
    """Safe on any system. They are numbered if two would be the same."""
    names = [_UNSAFE.sub("_", text[:_LONGEST_NAME]) or "_" for text in texts]
    if len({name.casefold() for name in names}) == len(names):
        return names
    return [f"{number:0{len(str(len(names)))}}-{name}" for number, name in enumerate(names)]
