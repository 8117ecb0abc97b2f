"""A table as people read it."""

from contextlib import suppress
from typing import TYPE_CHECKING, Any

from faultsift.core.errors import FaultsiftError
from faultsift.outputs.content import MESSAGES, Content

if TYPE_CHECKING:
    import pandas as pd

_PREFIXES = {"signals": "signal_", "grades": "grade_", "attributes": "attribute_"}
"""What a frame's column is given if its name is taken."""


def as_data_frame(table: Content) -> "pd.DataFrame":
    """See `Outputs.to_pandas`."""
    import pandas as pd

    task, value = table.task, table.arrays.get("value")
    columns: dict[str, Any] = {"id": table.text("ids")}
    columns |= {name: table.text(name) for name in table.texts if name not in ("ids", "digest", MESSAGES)}
    if value is not None:
        columns["value"] = value
    elif "output" not in task.holds:
        columns |= {"predicted": task.show_outputs(table), "confidence": 1 - table.uncertainty}
    if (labels := table.arrays.get("labels")) is not None:
        columns["label"] = task.show_all(labels) if value is None else labels
        with suppress(FaultsiftError):  # a regression without a tolerance
            faults = pd.Series(task.faults(table.predicted, labels), dtype="boolean")
            columns["fault"] = faults.where(task.labelled(labels))
    for frame, prefix in _PREFIXES.items():
        for name, column in table.frames[frame].to_pandas().items() if frame in table.frames else ():
            columns[f"{prefix}{name}" if name in columns else str(name)] = column
    return pd.DataFrame(columns)
