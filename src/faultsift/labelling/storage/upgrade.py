"""Bring a campaign's file of an earlier version up to today's. No other code knows the earlier ones.

Version 1 kept no record of its pool, so it has only the ids that its events name until it is opened with the
pool. Version 2 knew an input by its text, path and digest alone.
"""

import base64
import hashlib
import json
import sqlite3
import zlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from faultsift.outputs.classes import UNSURE
from faultsift.outputs.readers import cells
from faultsift.outputs.readers.names import INDEX_NAMES
from faultsift.outputs.table import Outputs
from faultsift.outputs.texts import writable

_TYPICAL_SPREAD = 0.15
"""Puts version 1's precision of a round on today's scale."""
_PARTS = ("text", "path", "digest")


def upgrade(file: sqlite3.Connection) -> None:
    """Call it within a transaction."""
    kept = dict(file.execute("SELECT name, value FROM settings"))
    if "pool" not in kept:
        return
    pool = _read(kept["pool"])
    events = [
        (n, action, _read(text))
        for n, action, text in file.execute("SELECT number, action, details FROM events")
    ]
    for number, action, details in events:
        changed = json.dumps(details | _event(action, details, pool["inputs"]), separators=(",", ":"))
        file.execute("UPDATE events SET details = ? WHERE number = ?", (changed, number))
    if "inputs" in kept:
        inputs = _read(zlib.decompress(kept["inputs"]))
        pool["ids"] = hashlib.sha256(json.dumps(inputs["ids"]).encode()).hexdigest()
        if inputs["output"] is not None:
            said = json.dumps([text or "" for text in inputs["output"]])
            pool["predicted"] = hashlib.sha256(said.encode()).hexdigest()
    else:
        ids = list(dict.fromkeys(name for _, _, details in events for name in details["ids"]))
        inputs = {"ids": ids, "first": list(range(len(ids))), "predicted": None, "output": None}
    columns = zip(_PARTS, zip(*inputs.pop("contents", ()), strict=True), strict=False)
    marks = {name: np.array([int(text or "0", 16) for text in texts], "<u8") for name, texts in columns}
    inputs["marks"] = {
        name: ("<u8", base64.b64encode(mark.data).decode()) for name, mark in marks.items() if mark.any()
    }
    settings = {
        "pool": json.dumps(pool),
        "task": json.dumps(
            _read(kept["task"]) if "task" in kept else {"name": "classification", "classes": pool["classes"]}
        ),
        "inputs": zlib.compress(json.dumps(inputs | {"hints": {}}).encode(), 1),
    }
    file.executemany("INSERT OR REPLACE INTO settings VALUES (?, ?)", settings.items())


def former_readings(stated: Mapping[str, Any], classes: Sequence[str]) -> list[dict[str, Any]]:
    """The options by which version 2, which kept no roles, may have read a pool with these `classes`.

    It took a label of -1 for a class, and counted none of a pool's labels. It knew no tool's ids, preferred a
    data frame's index to a column such as ``tweet_id``, leant to Western encodings, and kept a row of means.
    """
    marked = [{"classes": classes, "label": []}] if {"-1", "-2"} & set(classes) else []
    ids = [{"id": names} for names in (["id"], [], *([name] for name in INDEX_NAMES))]
    columns = [stated, {"probs": classes}, *({**roles, **stated} for roles in marked + ids)]
    others = [{"encoding": "cp1252"}, {"encoding": "mac_roman"}, {"rows": "*"}]
    return [{"columns": each} for each in columns] + others


def were_wrapped(former: Sequence[str | None] | None, pool: Outputs) -> bool:
    """Whether the `former` outputs are the `pool`'s in their wrapping, which version 2 kept as a ``repr``."""
    if former is None or pool.output is None:
        return False
    unwrapped = Outputs(output=[cells.said(cells.parsed(text)) for text in former])
    return pool.task.show_outputs(unwrapped) == pool.task.show_outputs(pool)


def _read(text: str | bytes) -> Any:
    """Stored JSON, with the "?" that half an emoji is now read as."""
    return json.loads(writable(json.dumps(json.loads(text), ensure_ascii=False)))


def _event(action: str, details: Mapping[str, Any], size: int) -> dict[str, Any]:
    """The details that an event gains or changes."""
    match action:
        case "answer":  # no regression's label is a whole number here
            return {
                "labels": [None if type(one) is int and one == UNSURE else one for one in details["labels"]]
            }
        case "draw" if "density" not in details:
            return {
                "density": details["precision"] * _TYPICAL_SPREAD * size,
                "frame": None,
                "disputes": False,
            }
        case "audit" if "count" not in details:
            return {"round": -1, "count": len(details["ids"])}
        case "carry":
            flags = {name: set(details[name]) for name in ("failed", "fixed")}
            absent = [
                one | _marks(one["content"]) | {name: one["id"] in ids for name, ids in flags.items()}
                for one in details["absent"]
            ]
            return {"absent": absent}
    return {}


def _marks(content: Sequence[str]) -> dict[str, Any]:
    marks = {name: int(text, 16) for name, text in zip(_PARTS, content, strict=True) if text}
    return {"marks": marks, "hints": {}, "verdicts": {}}
