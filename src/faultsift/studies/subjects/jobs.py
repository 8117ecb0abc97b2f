"""The jobs that make a subject's outputs: capture, encode and gather. Outside files enter the keys."""

import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

from faultsift.core.errors import FaultsiftError
from faultsift.core.jobs import Job
from faultsift.core.keys import code_digest, digest, file_digest, locate, module_digests
from faultsift.grading.base import GRADERS
from faultsift.grading.hosted import PREFIX
from faultsift.networks.hub import DEFAULT_ENCODERS, pinned
from faultsift.networks.loading.encoder_names import ALL_DEFAULTS, INT8
from faultsift.outputs.readers.options import ANSWER_ROLES, ReadOptions, parse_columns
from faultsift.outputs.storage.layers_file import layers_path
from faultsift.studies.subjects.params import POOL, REFERENCE, CapturedParams, ModelParams, OwnSubjectParams
from faultsift.studies.subjects.sources import from_here, imported_names, library_versions, named_files

STAGES = "faultsift.studies.subjects"

_ANSWERS = ("label", *ANSWER_ROLES)
_CAPTURE_OPTIONS = {*ModelParams.model_fields, *ReadOptions.__annotations__} - {"model", "weights"}
_CAPTURE_OPTIONS |= {"layers", "text_column", "label_column"}


def own_outputs(name: str, params: OwnSubjectParams, release: Mapping[str, Any] | None = None) -> Job:
    """The job with the outputs of a user's own files. New labels do not run the model again.

    With the record of a `release`, the model is the copy that it names.
    """
    given = {POOL: params.outputs or params.data, REFERENCE: params.reference}
    paths = {pool: path for pool, path in given.items() if path}
    images = {"images": Path(params.images)} if params.images else {}
    for path in filter(None, (*paths.values(), *images.values(), params.labels, params.weights)):
        file_digest(path)  # a missing file is refused here, where the message can name the subject
    labels = {"labels": params.labels} if params.labels else {}
    reading = {"reading": params.model_dump(include=set(ReadOptions.__annotations__), exclude_defaults=True)}
    columns = {role: names for role, names in parse_columns(params.columns).items() if role not in _ANSWERS}
    if params.model:
        if labels and params.columns:
            params = params.model_copy(update={"columns": columns})
        # Arrays leave no text or path in the outputs, so they are encoded as they pass.
        are_arrays = params.encoder and paths[POOL].suffix.lower() in (".npy", ".npz")
        files = {f"data-{pool}": path for pool, path in paths.items()}
        shards = capture_jobs(name, params, list(paths), {}, files, encode=bool(are_arrays), release=release)
        encoded = {} if are_arrays else encode_outputs(shards, params)
        return gather_job(name, list(paths), shards, encoded, reading if labels else {}, labels)

    files = {f"outputs-{pool}": path for pool, path in paths.items()} | images
    unlabelled = {"reading": {**reading["reading"], "columns": columns}}
    encoded = {
        pool: encode_jobs(f"{name}-{pool}", params, {**unlabelled, "pool": pool, "lead": POOL}, {}, files)
        for pool in paths
    }
    layers = {f"layers-{pool}": file for pool, path in paths.items() if (file := layers_path(path)).is_file()}
    return gather_job(name, list(paths), [], encoded, reading, files | layers | labels)


def capture_jobs(
    name: str,
    params: CapturedParams,
    pools: Sequence[str],
    inputs: Mapping[str, Job],
    files: Mapping[str, Path] | None = None,
    *,
    encode: bool = False,
    release: Mapping[str, Any] | None = None,
) -> list[Job]:
    """A job for each shard. The model is the one that `params` names, or else the input ``model``."""
    options = params.model_dump(include=_CAPTURE_OPTIONS, exclude_defaults=True)
    settings: dict[str, Any] = {"pools": sorted(pools), "options": options}
    if isinstance(params, ModelParams) and params.model:
        identity = release["identity"] if release else model_identity(params)
        settings |= {**identity, "libraries": library_versions(identity["imports"])}
        settings["judge"] = params.judge and _grader_key(params.judge)
        files = {**(files or {}), **({"weights": params.weights} if params.weights else {})}
        if isinstance(params, OwnSubjectParams):
            decides = [identity, settings["libraries"], {**options, "judge": bool(params.judge)}]
            settings["stores"] = {"model": _store_key("capture", decides)}
            settings["stores"] |= {"judge": settings["judge"]} if params.judge else {}
        if release:
            settings["copied"], files["release"] = list(release["copied"]), Path(release["folder"])
    if encode:
        encoder = _encoder(str(params.encoder), "image")
        settings["stores"] |= encoder["stores"]
        options["encode"] = encoder["encoder"]
    code = _grader_code(options.get("judge", ""))
    whole = Job("capture", name, f"{STAGES}.capture:run", settings, inputs, files or {}, code)
    return _sharded(whole, params.shards)


def encode_jobs(
    name: str,
    params: CapturedParams,
    settings: Mapping[str, Any],
    inputs: Mapping[str, Job],
    files: Mapping[str, Path] | None = None,
    modality: str | None = None,
    lead: Job | None = None,
) -> list[Job]:
    """A job for each shard of one pool; none if the subject has no encoder.

    All of a subject's jobs settle ``auto`` on the same inputs: those of the job `lead`, or else its own pool.
    """
    if not params.encoder:
        return []
    settings = {**settings, **_encoder(params.encoder, modality)}
    if lead and settings["encoder"] is None:
        inputs = {**inputs, "lead": lead}
    return _sharded(Job("encode", name, f"{STAGES}.encode:run", settings, inputs, files or {}), params.shards)


def encode_outputs(
    shards: Sequence[Job], params: CapturedParams, modality: str | None = None
) -> dict[str, list[Job]]:
    """By pool, the jobs that encode what each shard of a capture holds."""
    whole = params.model_copy(update={"shards": 1})
    pools, last = shards[0].params["pools"], shards[-1]  # only the last shard cannot be empty
    lead = min(pools, key=lambda pool: pool == REFERENCE)
    encoded: dict[str, list[Job]] = {pool: [] for pool in pools}
    for pool, shard in product(pools, shards):
        name, settings = f"{shard.name}-{pool}", {"pool": pool, "lead": lead}
        encoded[pool] += encode_jobs(name, whole, settings, {"shard-0": shard}, {}, modality, last)
    return encoded


def gather_job(
    name: str,
    pools: Sequence[str],
    shards: Sequence[Job],
    encoded: Mapping[str, Sequence[Job]],
    settings: Mapping[str, Any] | None = None,
    files: Mapping[str, Path] | None = None,
    inputs: Mapping[str, Job] | None = None,
) -> Job:
    """The job whose folder holds each pool as one table. A lone capture is that already."""
    parts = {f"shard-{number}": job for number, job in enumerate(shards)}
    parts |= {f"encoded/{pool}/{n}": job for pool, jobs in encoded.items() for n, job in enumerate(jobs)}
    if len(shards) == len(parts) == 1 and not files:
        return shards[0]
    settings = {"pools": sorted(pools), **(settings or {})}
    return Job("gather", name, f"{STAGES}.gather:run", settings, {**parts, **(inputs or {})}, files or {})


def grade_job(outputs: Job, params: OwnSubjectParams, opinions: Mapping[str, Job]) -> Job:
    """`outputs` with the subject's grades and `opinions`, if it has any."""
    if not (params.graders or opinions):
        return outputs
    settings = {"opinions": list(opinions), "stores": {name: _grader_key(name) for name in params.graders}}
    inputs = {"pool": outputs, **{f"opinion-{name}": job for name, job in opinions.items()}}
    files = {"rubric": params.rubric} if params.rubric else {}
    return Job("grade", outputs.name, f"{STAGES}.grade:run", settings, inputs, files)


def model_identity(params: ModelParams) -> dict[str, Any]:
    """What tells a model from any other, wherever its files lie."""
    code, files = model_files(params)
    return {
        "model": pinned(str(params.model)),
        "code": list(map(fingerprint, _functions(params))),
        "reads": {str(path): file_digest(path) for path in files},
        "imports": [*imported_names(code), *(re.split("[.:]", name)[0] for name in _functions(params))],
    }


def model_files(params: ModelParams) -> tuple[list[Path], list[Path]]:
    """A model's own code, and the other files and folders that it reads."""
    code = sorted({file for name in _functions(params) for file in _code(name)[1]})
    given = [params.weights, *getattr(params, "files", ()), *filter(Path.is_dir, [Path(str(params.model))])]
    return code, sorted({*named_files(code, getattr(params, "data", None)), *filter(None, given)} - {*code})


def _functions(params: ModelParams) -> list[str]:
    return [str(params.model), *(name for name in [params.preprocess] if name and ":" in name)]


def _grader_key(name: str) -> str:
    code = _grader_code(name)
    return _store_key("grade", [name, code_digest(code)] if code else _function_identity(name))


def _grader_code(name: str) -> list[str]:
    """The module of a registered grader. A function has none."""
    kind = name.partition(":")[0]
    return [GRADERS.module(kind)] if kind and kind in GRADERS.names() else []


def _function_identity(name: str) -> list[Any]:
    identity = model_identity(ModelParams(model=name))
    return [identity, library_versions(identity["imports"])]


def _store_key(stage: str, decides: object) -> str:
    return digest([decides, code_digest([f"{STAGES}.{stage}"])])[:12]


def fingerprint(named: str) -> str:
    """What decides a named model or function: a digest of its code or folder, or its commit on the hub."""
    return _code(named)[0]


def _code(named: str) -> tuple[str, list[Path]]:
    """Its `fingerprint`, and the files of its code that belong to no library."""
    if named.startswith(PREFIX):
        return named, []
    module, colon, _ = named.rpartition(":")
    if not colon:
        return file_digest(Path(named)) if Path(named).is_dir() else pinned(named), []
    folder = Path.cwd()
    if module.endswith(".py"):
        file_digest(path := Path(module))
        folder, module = path.resolve().parent, path.stem
    sys.path.insert(0, str(folder))
    try:
        digests = module_digests([module])
        files = [locate(name) for name in digests if not name.startswith("faultsift.")]
        return digest(digests), [from_here(file) for file in files if "site-packages" not in file.parts]
    except (ImportError, OSError, SyntaxError) as error:
        raise FaultsiftError(f"Cannot read the code of {named} ({error}). Correct it.") from None
    finally:
        sys.path.remove(str(folder))


def _encoder(name: str, modality: str | None) -> dict[str, Any]:
    """``auto`` is the 8-bit form on any device, so that jobs which run on different machines agree.

    Unless the inputs are known to be pictures, its model is settled only once they are read.
    """
    if name == "auto" and modality != "image":
        encoder, possible = None, list(ALL_DEFAULTS)
    else:
        name = DEFAULT_ENCODERS["image"] + INT8 if name == "auto" else name
        model = name.removesuffix(INT8)
        encoder, possible = pinned(model) + name.removeprefix(model), [model]
    store = _store_key("encode", [encoder, *map(_function_identity, possible)])
    return {"encoder": encoder, "stores": {"encoder": store}}


def _sharded(job: Job, count: int) -> list[Job]:
    shards = [replace(job, params={**job.params, "shard": [number, count]}) for number in range(count)]
    if count == 1:
        return shards
    return [replace(each, name=f"{job.name}-shard{number}") for number, each in enumerate(shards)]
