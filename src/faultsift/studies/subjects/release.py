"""A subject's released model, which is its baseline: a copy of the model's files, to be run on new data too.

The record ``released/NAME.json`` has the model's ``settings`` and ``identity``, the ``folder`` of the copy,
and the checksums of what is ``copied`` there and of what lies ``outside`` the project.
"""

import shutil
from pathlib import Path
from typing import Any

from faultsift.core.errors import FaultsiftError
from faultsift.core.files import check_version, read_json, write_json
from faultsift.core.jobs import Job
from faultsift.core.keys import file_digest
from faultsift.core.progress import note
from faultsift.studies.subjects.jobs import model_files, model_identity, own_outputs
from faultsift.studies.subjects.params import POOL_FILE, ModelParams, OwnSubjectParams

FORMAT_VERSION = 1
RELEASED = Path("released")

_OUTPUTS = f"released-{POOL_FILE}"
_SETTINGS = set(ModelParams.model_fields) - {"judge"}


def release(name: str, params: OwnSubjectParams, outputs: Path) -> Path:
    """Make the subject's model the released one, and return the record. `outputs` is its result's folder."""
    record, folder = RELEASED / f"{name}.json", RELEASED / name / outputs.name
    paths = [path for each in model_files(params) for path in each] if params.model else []
    paths = [path for path in paths if path != params.data]
    outside = [path for path in paths if path.is_absolute() or ".." in path.parts]
    copied = {path: path for path in paths if path not in outside and not {*path.parents} & {*paths}}
    if outside or not params.model:  # it may not run again
        copied[Path(_OUTPUTS)] = outputs / POOL_FILE
    for path, source in copied.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        if source.is_dir():
            shutil.copytree(source, folder / path, dirs_exist_ok=True)
        else:
            shutil.copy(source, folder / path)
    folder.mkdir(parents=True, exist_ok=True)
    fields = {"version": FORMAT_VERSION, "folder": str(folder), **_described(params)}
    fields["copied"] = {str(path): file_digest(source) for path, source in copied.items()}
    write_json(record, {**fields, "outside": {str(path): file_digest(path) for path in outside}})
    for earlier in set(folder.parent.glob("[0-9a-f]" * 12)) - {folder}:
        shutil.rmtree(earlier)
    return record


def released_outputs(name: str, params: OwnSubjectParams, candidate: Job) -> Job | None:
    """The job with the released model's outputs: the `candidate`'s own if that is it, and None if none is."""
    if not (path := RELEASED / f"{name}.json").exists():
        return None
    check_version((record := read_json(path)).get("version"), FORMAT_VERSION, path)
    if params.model and _described(params).items() <= record.items():
        return candidate
    folder, name = Path(record["folder"]), f"{name}-released"
    if changed := _changed(folder, record["copied"]):
        raise FaultsiftError(f"{changed} is not as it was released. Restore it, with git or `dvc pull`.")
    if changed := _changed(Path(), record["outside"]):
        note(
            f"{changed} has changed since the release, so the baseline has only the inputs that it had then."
        )
    if changed or not record["identity"]:
        return own_outputs(name, OwnSubjectParams(outputs=folder / _OUTPUTS))
    if not params.data:
        raise FaultsiftError(f"The released model needs `data` to run on. Give it, or remove {path}.")
    then = dict(ModelParams(**record["settings"], judge=params.judge), encoder=None, reference=None)
    then["weights"] = then["weights"] and folder / then["weights"]
    return own_outputs(name, params.model_copy(update=then), record)


def _described(params: OwnSubjectParams) -> dict[str, Any]:
    settings = params.model_dump(mode="json", include=_SETTINGS, exclude_defaults=True)
    return {"settings": settings, "identity": model_identity(params) if params.model else None}


def _changed(folder: Path, checksums: dict[str, str]) -> Path | None:
    paths = {folder / name: checksum for name, checksum in checksums.items()}
    return next((path for path in paths if not path.exists() or file_digest(path) != paths[path]), None)
