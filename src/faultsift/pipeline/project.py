"""Sets a folder up for the pipeline."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from faultsift.core.errors import FaultsiftError
from faultsift.core.files import write_text
from faultsift.core.progress import note
from faultsift.pipeline.layout import PARAMS_FILE, WORKFLOW_ROOT
from faultsift.pipeline.presets import DEFAULT_PRESET, defaults, dump_yaml, overlay, read_yaml

BACKUP_FILE = PARAMS_FILE.with_name(f"{PARAMS_FILE.name}.bak")

_DVC_FILES = ("dvc.yaml", ".dvcignore", "workflow/curves.vega.json")
_PROJECT_FILES = {
    "Snakefile": "workflow/project/Snakefile",
    "dvc.yaml": "workflow/project/stages.yaml",
    ".gitignore": "workflow/project/ignored",
    "profiles/default/config.yaml": "workflow/profiles/default/config.yaml",
    **{
        name: name
        for name in (".dvcignore", "workflow/profiles/slurm/config.yaml", "workflow/history.vega.json")
    },
}


def write_params(preset: str | None) -> Path | None:
    """Write a preset's values into ``params.yaml``, keeping the settings that belong to no preset.

    Returns the copy of the file as it was, if there was one.
    """
    if not PARAMS_FILE.exists():
        values = overlay(defaults(), DEFAULT_PRESET)
        write_text(PARAMS_FILE, dump_yaml(overlay(values, preset) if preset else values))
        return None
    if preset is None:
        raise FaultsiftError(
            f"{PARAMS_FILE} exists already. To write a preset's values into it, give --preset."
        )
    text = dump_yaml(overlay(read_yaml(PARAMS_FILE), preset))
    backup, number = BACKUP_FILE, 1
    while backup.exists():
        number += 1
        backup = BACKUP_FILE.with_suffix(f".bak{number}")
    shutil.copyfile(PARAMS_FILE, backup)
    write_text(PARAMS_FILE, text)
    return backup


def write_project(
    model: str | None,
    data: Path | None,
    weights: Path | None,
    outputs: Path | None,
    require: Sequence[str],
    *,
    task: str | None = None,
    images: Path | None = None,
) -> list[Path]:
    """Write the files of the week's run on the subject ``model``, and return them. Others' files stay."""
    from faultsift.studies.subjects.jobs import own_outputs
    from faultsift.studies.subjects.params import CampaignParams, OwnSubjectParams
    from faultsift.studies.subjects.sources import from_here

    if model and not (data or outputs) and Path(model).is_file():
        outputs, model = Path(model), None
    if bool(outputs) == bool(model and data) or (outputs and (model or data or weights)):
        raise FaultsiftError("Give --model and --data, or else --outputs.")
    if images and not outputs:
        raise FaultsiftError("--images goes with --outputs. A model takes its pictures from --data.")
    if PARAMS_FILE.exists():
        raise FaultsiftError(f"{PARAMS_FILE} exists already. Edit it, or use another folder.")
    paths = {"data": data, "weights": weights, "outputs": outputs, "images": images}
    subject: dict[str, Any] = {"model": model.removeprefix(f"{Path.cwd()}/")} if model else {}
    subject |= {name: str(from_here(path)) for name, path in paths.items() if path}
    subject |= {"task": task} if task else {}
    subject["campaign"] = {"require": [*require] or CampaignParams().require, "batch": CampaignParams().batch}
    own_outputs("model", OwnSubjectParams(**subject))  # refuses a missing file before anything is written
    write_text(PARAMS_FILE, dump_yaml({"version": 1, "subjects": {"model": subject}}))
    written = [PARAMS_FILE]
    for name, source in _PROJECT_FILES.items():
        text, path = (WORKFLOW_ROOT / source).read_text(encoding="utf-8"), Path(name)
        if path.exists() and not name.endswith("ignore"):
            note(f"{path} is left as it is. Ours is {WORKFLOW_ROOT / source}.")
            continue
        write_text(path, f"{path.read_text(encoding='utf-8')}\n{text}" if path.exists() else text)
        written.append(path)
    return written


def write_dvc_files() -> list[Path]:
    """Copy in the files that let DVC version this folder's runs, and return those that were not there."""
    missing = [path for path in map(Path, _DVC_FILES) if not path.exists()]
    for path in missing:
        text = (WORKFLOW_ROOT / path).read_text(encoding="utf-8")
        write_text(path, _dvc_stages() if path.name == "dvc.yaml" else text)
    return missing


def _dvc_stages() -> str:
    """Our ``dvc.yaml``, without the parameters that this folder's file lacks: DVC would insist on them."""
    values, keys = read_yaml(WORKFLOW_ROOT / "dvc.yaml"), read_yaml(PARAMS_FILE)
    for stage in values["stages"].values():
        if "params" in stage:
            stage["params"] = [key for key in stage["params"] if key in keys] or ["version"]
    return dump_yaml(values)
