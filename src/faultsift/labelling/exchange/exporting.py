"""A campaign's answers as a file, with the audit's design beside it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from faultsift.core.errors import FaultsiftError
from faultsift.core.files import check_version, read_json, to_json, write_text
from faultsift.core.progress import note
from faultsift.labelling.answers import Label, as_label, list_labels
from faultsift.labelling.storage.identity import difference
from faultsift.labelling.storage.log import EventLog
from faultsift.labelling.storage.packing import round_from_json, round_to_json
from faultsift.labelling.storage.state import Reply
from faultsift.outputs.exchange.answers import Answer
from faultsift.outputs.exchange.export import write_csv
from faultsift.outputs.exchange.seen import SEEN, seen_cell

_AUDIT_VERSION = 2
_OPTIONAL = ("note", "correction")


def export_answers(log: EventLog, path: Path | None, *, absent: bool = False) -> None:
    """As CSV. With `absent`, also the answers for inputs that earlier pools had."""
    with log.reading() as state:
        labels, seen = list_labels(state), state.inputs.seen(state.answered_rows())
        for one in (each for each in state.carried.get("absent", ()) if absent and each["replies"]):
            last, said = one["replies"][-1], one["predicted"]
            labels.append(as_label(one["id"], Reply(**last), last["label"], said, one["fault"], False, None))
            if seen:
                seen[SEEN].append(seen_cell(one["marks"], said if state.task.judges_output else None))
        write_csv(path, label_columns(labels) | seen)
        if path and path.is_file() and state.rounds and state.inputs.predicted is not None:
            unseen = state.unseen()
            rounds = [round_to_json(one.without(unseen)) for one in state.rounds]
            design = {"version": _AUDIT_VERSION, "pool": log.database.settings()["pool"], "rounds": rounds}
            write_text(_audit_path(path), to_json(design).replace("\n", ""))


def label_columns(labels: Sequence[Label]) -> dict[str, list[Any]]:
    columns = {field.name: [getattr(label, field.name) for label in labels] for field in fields(Label)}
    return {name: column for name, column in columns.items() if name not in _OPTIONAL or any(column)}


def restore_audit(log: EventLog, path: Path, answers: Iterable[Answer], by: str) -> None:
    """Let the audit's answers in an export count as such, or say why they cannot."""
    audited = {
        one.id for one in answers if not one.problem and one.others.get("audit", "").casefold() == "true"
    }
    with log.editing() as state:
        if not audited or audited <= {one.id for one in list_labels(state) if one.audit}:
            return
        beside = _audit_path(path)
        design: Mapping[str, Any] = read_json(beside) if beside.is_file() else {}
        if state.rounds:
            reason = "this campaign has an audit of its own"
        elif not design:
            reason = f"{beside.name}, which the export wrote beside it, is missing"
        else:
            try:
                check_version(design["version"], _AUDIT_VERSION, beside)
                rounds = [round_from_json(one, state.mask) for one in design["rounds"]]
                if not difference(design["pool"], log.database.settings()["pool"]):
                    log.write(by, "rounds", rounds=list(map(round_to_json, rounds)))
                    return
            except (LookupError, TypeError) as error:
                raise FaultsiftError(f"{beside} is damaged. Export again, or remove it.") from error
            reason = "they were drawn from another pool"
    note(
        f"{path}: {len(audited):,} answers of an audit count here only as labels, since {reason}. "
        "`faultsift campaign carry` keeps an audit."
    )


def _audit_path(path: Path) -> Path:
    return path.with_suffix(".audit.json")
