"""How a campaign's pool is read, which its file remembers so that nothing is guessed twice."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

from faultsift.core.errors import FaultsiftError
from faultsift.core.progress import note
from faultsift.labelling.storage.identity import difference, identify
from faultsift.labelling.storage.upgrade import former_readings
from faultsift.outputs.checks import collected_notes
from faultsift.outputs.read import read_resolved, states_predictions
from faultsift.outputs.readers.options import JUDGING, ReadOptions, parse_columns
from faultsift.outputs.storage.format import KEY, is_ours, open_parquet
from faultsift.outputs.table import Outputs

_MOST_READINGS = 40


def options_for(
    pool: Path, kept: Mapping[str, Any], given: ReadOptions, *, is_next: bool = False
) -> ReadOptions:
    """The `given` options over those that were `kept`, for the campaign's `pool` or the one that `is_next`.

    A kept tolerance or threshold gives way to a file's own, unless it has overruled that very one before.
    """
    options = {"first_label": kept.get("first_label", 0), **kept.get("reading", {})}
    for name in ("tolerance", "normalise"):  # they may have been given in Python
        if (value := kept.get("task", {}).get(name)) is not None:
            options[name] = value
    own = _own_judging(pool)
    overruled = kept.get("own", own if "reading" in kept and not is_next else {})
    options = {key: value for key, value in options.items() if own.get(key) in (None, overruled.get(key))}
    stated = {key: value for key, value in given.items() if value is not None and key != "match"}
    found = cast(ReadOptions, options | stated)
    has_overruled = "threshold" in own or kept.get("roles", {}).get("columns", {}).get("predicted")
    is_inherited = is_next and "threshold" in options.keys() - stated.keys()
    if is_inherited and not has_overruled and states_predictions(pool, found):
        note(f"{pool} says what it predicted, so the campaign's threshold is not applied to it.")
        del found["threshold"]
    return found


def read_pool(
    pool: Path, options: ReadOptions, kept: Mapping[str, Any], given: ReadOptions
) -> tuple[Outputs, dict[str, Any]]:
    """The outputs at `pool`, and the settings with which a campaign reads them so again.

    Kept roles come first. A campaign that has none tries each reading that the file allows, to find its own.
    """
    if kept.get("roles") and not any(map(given.get, ("columns", "task", "encoding"))):
        with suppress(FaultsiftError):  # a column may have gone
            return _read(pool, options, kept["roles"])
    if "pool" in kept and "roles" not in kept:
        readings = former_readings(parse_columns(options.get("columns")), kept["pool"]["classes"])
        task = {"task": kept["task"]["name"]} if "task" in kept else {}
        for reading in readings:
            try:
                with collected_notes():
                    found = _read(pool, options, reading | task)
            except FaultsiftError as error:
                cures = getattr(error, "readings", {}).values() if len(readings) < _MOST_READINGS else ()
                readings += [reading | {"columns": columns} for columns in cures]
                continue
            if not difference(identify(found[0]), kept["pool"]):
                return found
    return _read(pool, options, {})


def _read(pool: Path, options: ReadOptions, roles: Any) -> tuple[Outputs, dict[str, Any]]:
    outputs, resolved = read_resolved(pool, need_labels=False, lean=True, **options | roles)
    roles = {key: value for key, value in resolved.items() if key in ("columns", "task", "rows", "encoding")}
    settings = {"reading": options, "roles": roles, "own": _own_judging(pool)}
    return outputs, settings | {"first_label": options.get("first_label", 0)}


def _own_judging(pool: Path) -> dict[str, Any]:
    with suppress(FaultsiftError, OSError):
        if is_ours(file := open_parquet(next(pool.glob("*.parquet"), pool))):
            task = json.loads(file.schema_arrow.metadata[KEY]).get("task", {})
            return {key: task[key] for key in JUDGING if task.get(key) is not None}
    return {}
