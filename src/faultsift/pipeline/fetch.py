"""Downloads all that a run will need, for compute nodes with no internet."""

from collections.abc import Iterator
from itertools import groupby

from faultsift.core.errors import FaultsiftError
from faultsift.datasets.base import DATASETS
from faultsift.datasets.fetch import Downloader
from faultsift.datasets.published import fetch_published
from faultsift.networks.hub import is_hub_name
from faultsift.networks.loading.encoder_names import ALL_DEFAULTS, INT8, text_encoder
from faultsift.pipeline.layout import DOWNLOADS
from faultsift.pipeline.plan import RunPlan

_SAMPLE = 32


def fetch_all(plan: RunPlan) -> Iterator[str]:
    """Fetch each data set, pretrained model and encoder of `plan`, and yield its name when it is here."""
    from faultsift.networks.loading.models import load_any_model
    from faultsift.networks.loading.saved import build_network

    downloader, jobs = Downloader(DOWNLOADS, plan.settings.common.mirror), plan.jobs.values()
    wanted = {(job.params["source"], "") for job in jobs if job.rule == "prepare"}
    trainings = (job for job in jobs if job.rule == "train")
    wanted |= {(job.inputs["data"].params["source"], job.params["architecture"]) for job in trainings}
    for source, pairs in groupby(sorted(wanted), key=lambda pair: pair[0]):
        examples = DATASETS.create(source).load(downloader).train
        yield source
        for architecture in (architecture for _, architecture in pairs if architecture):
            # Building a network gets whatever it starts from into the model hub's cache.
            build_network(architecture, examples.take(slice(_SAMPLE)), seed=0)
            yield f"{architecture} for {source}"
    for name in sorted({job.params["published"] for job in jobs if "published" in job.params}):
        fetch_published(name, downloader)
        yield f"the published outputs {name}"
    for name in sorted({job.params.get("model", "") for job in jobs if job.rule == "capture"}):
        if is_hub_name(name):
            load_any_model(name)
            yield name
    chosen = {job.params["encoder"] for job in jobs if "encoder" in job.params}
    if None in chosen:
        text_encoder([])  # fetches the words that tell English from other languages
        chosen = chosen - {None} | {name + INT8 for name in ALL_DEFAULTS}
    for name in sorted(chosen):
        if is_hub_name(name.removesuffix(INT8)):
            _fetch_encoder(name)
            yield name


def _fetch_encoder(name: str) -> None:
    """Only a user's data can tell whether it is for texts or for pictures."""
    from faultsift.networks.loading.encoders import load_encoder
    from faultsift.networks.loading.quantised import load_quantised

    load = load_quantised if name.endswith(INT8) else load_encoder
    try:
        load(name.removesuffix(INT8), "text")
    except FaultsiftError:
        load(name.removesuffix(INT8), "image")
