"""The stage that runs a subject's model over its pools, or over one shard of each."""

import os
from collections.abc import Iterator, Sequence
from contextlib import chdir, contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from faultsift.core.errors import FaultsiftError
from faultsift.core.functions import load_function
from faultsift.core.jobs import JobContext
from faultsift.datasets.base import DATASETS
from faultsift.datasets.dataset import load_split
from faultsift.datasets.examples import EXAMPLES_FILE, Examples
from faultsift.datasets.fetch import Downloader
from faultsift.networks.inference.capture import Capture
from faultsift.networks.loading.saved import load_network
from faultsift.outputs.tasks.multilabel import Multilabel


def run(context: JobContext) -> None:
    copy = context.inputs.get("release")
    with _in_place_of(copy, context.params["copied"]) if copy else nullcontext():
        _capture(context)


@contextmanager
def _in_place_of(copy: Path, paths: Sequence[str]) -> Iterator[None]:
    """Work in a folder like this one, where `paths` are those in `copy`: a released model finds its own."""
    with TemporaryDirectory() as name:
        for path in paths:
            Path(name, path).parent.mkdir(parents=True, exist_ok=True)
            Path(name, path).symlink_to((copy / path).resolve())
        for folder in {Path(), *(parent for path in paths for parent in Path(path).parents)}:
            for other in folder.glob("*"):
                if other.name != "__pycache__" and not os.path.lexists(Path(name, other)):
                    Path(name, other).symlink_to(other.absolute())
        with chdir(name):
            yield


def _capture(context: JobContext) -> None:
    params, inputs, model = context.params, context.inputs, _model(context)
    if source := params.get("clips"):  # the pools hold only paths, and downloads are not cached with them
        DATASETS.create(source).load(Downloader(context.downloads, context.mirror))
    for pool in params["pools"]:
        if path := inputs.get(f"data-{pool}"):
            data: dict[str, Any] = {"inputs": path}
        else:
            data = _arguments(examples := Examples.load(inputs[f"pool-{pool}"] / EXAMPLES_FILE))
            if "data" in inputs:  # it was fitted to class numbers
                data["classes"] = examples.classes or None
        number, count = params["shard"]
        capture = Capture.of(
            model,
            **data | params["options"],
            weights=inputs.get("weights"),
            device=context.device,
            stores=context.stores,
            shard=(number, count) if count > 1 else None,
        )
        capture.save(context.checkpoints / f"{pool}.parquet")  # where a killed capture can resume
    for file in context.checkpoints.glob("[!.]*"):
        if file.is_file():
            file.rename(context.out / file.name)


def _model(context: JobContext) -> Any:
    if "model" in context.inputs:
        return load_network(context.inputs["model"], context.device)
    if "data" not in context.inputs:
        return context.params["model"]
    return fitted(context.params["model"], load_split(context.inputs["data"], "train"))


def fitted(model: str, train: Examples) -> Any:
    """The estimator that the function `model` returns, fitted to `train`."""
    if train.answers is not None:
        truth: Any = Multilabel(train.classes).encode(train.answers)
    else:
        truth = train.values if train.labels is None else train.labels
    if not hasattr(estimator := load_function(model)(), "fit"):
        raise FaultsiftError(f"{model} returns nothing that can be fitted. Leave out `fit`.")
    return estimator.fit(features(train), truth)


def _arguments(examples: Examples) -> dict[str, Any]:
    """A data set's examples, as `Capture` takes them."""
    if examples.inputs.ndim == 2:
        return {"inputs": features(examples), "ids": examples.ids, "labels": examples.labels}
    if examples.answers is None:
        return {"inputs": examples}
    texts, classes = list(examples.inputs), examples.classes or None
    return {"inputs": texts, "ids": examples.ids, "labels": examples.answers, "classes": classes}


def features(examples: Examples) -> Any:
    """Rows of numbers as a table, and other inputs as they are."""
    if examples.inputs.ndim != 2:
        return examples.inputs
    import pandas as pd

    return pd.DataFrame(examples.inputs).add_prefix("feature_")
