"""Models on the Hugging Face hub or in a folder. Planning reads this, so it does not import torch.

A name may end in ``@revision``. Only tensors are read from weights, and no model's own code is run.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from faultsift.core.errors import FaultsiftError

DEFAULT_ENCODERS = {"text": "sentence-transformers/all-MiniLM-L6-v2", "image": "facebook/dinov2-small"}

_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?(@[\w./-]+)?")
_FILES = (".pt", ".pth", ".safetensors", ".py", ".onnx", ".bin", ".ckpt")
_NO_CONVERSION = "DISABLE_SAFETENSORS_CONVERSION"
_PATIENCE = 10


def is_hub_name(name: str) -> bool:
    """Whether `name` can only mean a model on the hub."""
    return bool(_HUB_NAME.fullmatch(name)) and not name.endswith(_FILES) and not Path(name).exists()


def pinned(name: str) -> str:
    """A hub model as ``owner/name@commit``: the commit that was fetched here, or else the hub's present one.

    Any other name comes back as it is, and so does a model that neither the cache nor the hub knows.
    """
    repository, revision = _split(name)
    if not is_hub_name(name) or re.fullmatch(r"[0-9a-f]{40}", revision or ""):
        return name
    import huggingface_hub as hub

    config = hub.try_to_load_from_cache(repository, "config.json", revision=revision)
    if not isinstance(config, str):
        try:  # a download, since it records the commit in the cache for later runs without a network
            config = hub.hf_hub_download(repository, "config.json", revision=revision, etag_timeout=_PATIENCE)
        except Exception:  # the hub's errors, and those of whichever HTTP library it uses
            return name
    return f"{repository}@{Path(config).parent.name}"


def from_pretrained(loader: Any, name: str, **options: Any) -> Any:
    """What a transformers class, such as ``AutoConfig``, loads for `name`."""
    repository, revision = _split(name)
    with _fetching(name):
        return loader.from_pretrained(repository, revision=revision, trust_remote_code=False, **options)


def load_transformers(loader: Any, name: str, **options: Any) -> tuple[Any, set[str]]:
    """A model, and the weights that its files lack. The caller judges those, so the library stays quiet."""
    with quiet_transformers():
        model, report = from_pretrained(loader, name, weights_only=True, output_loading_info=True, **options)
    return model, set(report["missing_keys"])


@contextmanager
def quiet_transformers() -> Iterator[None]:
    from transformers import logging

    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)


def model_file(name: str, file: str) -> Path | None:
    """One of a model's files on this machine; None only if the model is known to have no such file."""
    import huggingface_hub as hub
    from huggingface_hub.errors import EntryNotFoundError, LocalEntryNotFoundError

    if not is_hub_name(name):
        return Path(name, file) if Path(name, file).is_file() else None
    repository, revision = _split(name)
    with _fetching(name):
        try:
            return Path(hub.hf_hub_download(repository, file, revision=revision))
        except LocalEntryNotFoundError as error:  # also for a mirror's 404, which lacks the hub's headers
            if getattr(getattr(error.__cause__, "response", None), "status_code", None) == 404:
                _remember_absence(name, file)
            elif hub.try_to_load_from_cache(repository, file, revision=revision) is None:
                raise OSError(f"the hub is out of reach, and the cache does not know of {file}") from None
        except EntryNotFoundError:
            pass
    return None


def _remember_absence(name: str, file: str) -> None:
    """Mark it in the cache as the hub's library would, for later runs without a network."""
    if snapshot := model_file(name, "config.json") if file != "config.json" else None:
        with suppress(OSError):
            mark = snapshot.parents[2] / ".no_exist" / snapshot.parent.name / file
            mark.parent.mkdir(parents=True, exist_ok=True)
            mark.touch()


def _split(name: str) -> tuple[str, str | None]:
    repository, _, revision = name.partition("@")
    return (repository, revision or None) if is_hub_name(name) else (name, None)


@contextmanager
def _fetching(name: str) -> Iterator[None]:
    """Left alone, transformers asks the hub to convert ``.bin`` weights, which opens a pull request there."""
    unset = _NO_CONVERSION not in os.environ
    os.environ.setdefault(_NO_CONVERSION, "1")
    try:
        yield
    except Exception as error:  # from the network, the files or a library that the model needs
        repository, revision = _split(name)
        fetch = f"hf download {repository}{f' --revision {revision}' if revision else ''} --local-dir FOLDER"
        cure = (
            f"Check its name. Without a network, run `{fetch}` elsewhere, copy that folder here and name it."
            if is_hub_name(name) and not isinstance(error, ImportError | ValueError)
            else "Name a transformers model that is whole, and install any library that it needs."
        )
        reason = str(error).strip().partition("\n")[0].partition(". ")[0].rstrip(".")
        raise FaultsiftError(f"Cannot load the model {name} ({reason}). {cure}") from error
    finally:
        if unset:
            os.environ.pop(_NO_CONVERSION, None)
