"""What ``faultsift lstm`` does in each of its modes."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from faultsift.cli.lstm.files import RunFiles, check_metrics
from faultsift.cli.printing import print_json, print_table
from faultsift.core.errors import FaultsiftError
from faultsift.core.files import read_json
from faultsift.core.functions import load_function
from faultsift.core.jobs import RECORD_FILE
from faultsift.core.progress import note
from faultsift.datasets.dataset import load_split
from faultsift.datasets.examples import Examples
from faultsift.generation.lstm.settings import Settings
from faultsift.pipeline.layout import DOWNLOADS, PARAMS_FILE, RunFolders
from faultsift.pipeline.project import write_params
from faultsift.pipeline.run import run_pipeline
from faultsift.pipeline.settings import load_settings
from faultsift.studies.lstm.params import Case
from faultsift.studies.lstm.study import LstmStudy

if TYPE_CHECKING:
    from torch import nn


NAMES = ("mnist", "sentiment", "lipo")

_PRESETS = (None, "full", "paper", "quick")
"""Where to look, in order. None is ``params.yaml``."""


@dataclass(frozen=True)
class LstmSubject:
    name: str
    preset: str | None
    model: Path
    data: Path
    case: Case | None
    """How the study tests it, which gives the command its windows and its mutator."""

    @property
    def source(self) -> str:
        return f"the preset {self.preset}" if self.preset else str(PARAMS_FILE)

    @property
    def is_trained(self) -> bool:
        return (self.model / RECORD_FILE).exists() and (self.data / RECORD_FILE).exists()


def short_name(model: str) -> str | None:
    """Which of our subjects `model` means, if any. The paper's command line says ``network``."""
    if model == "network" and not Path(model).exists():
        note("There is no folder called network, so the model is the paper's: mnist.")
        return "mnist"
    is_saved_model = Path(model, "network.json").is_file()
    return model if model in NAMES and not is_saved_model else None


def trained_subject(short: str, preset: str | None, mirror: Path | None) -> LstmSubject:
    """The first trained one under `preset`, or under any preset. Without one, the first is trained."""
    name = f"lstm-{short}"
    untrained = []
    for subject in filter(None, (_locate(name, each, mirror) for each in ([preset] if preset else _PRESETS))):
        if subject.is_trained:
            note(f"Using {name}, as trained under {subject.source}.")
            return subject
        untrained.append(subject)
    if not untrained:
        raise FaultsiftError(f"The preset {preset} has no subject {name}. Use --preset full.")
    subject = untrained[0]
    if not PARAMS_FILE.exists():
        write_params(None)
        note(f"Wrote {PARAMS_FILE} with the default settings.")
    note(f"Training {name} under {subject.source}. It is kept in {RunFolders(subject.preset).cache}.")
    run_pipeline([name], preset=subject.preset, mirror=mirror)
    return subject


def _locate(name: str, preset: str | None, mirror: Path | None) -> LstmSubject | None:
    settings, layout = load_settings(preset, mirror), RunFolders(preset)
    common = settings.common
    if name not in common.subjects:
        return None
    run = settings.subjects().runs(name)[0]
    study = settings.study("lstm") if "lstm" in settings.blocks else None
    case = study.subjects.get(name) if isinstance(study, LstmStudy) else None
    return LstmSubject(name, preset, layout.folder(run.model), layout.folder(run.data), case)


@dataclass(frozen=True)
class LstmRequest:
    """The command's options, apart from those of the search."""

    model: str
    weights: Path | None
    data: Path | None
    training: Path | None
    reading: Mapping[str, Any]
    """Options of `load_data`."""
    preset: str | None
    mirror: Path | None
    pictures: bool
    device: str
    as_json: bool


def train(request: LstmRequest) -> None:
    if (short := short_name(request.model)) is None:
        raise FaultsiftError(
            f"--mode train is for {', '.join(NAMES)}. Train other models with `faultsift run`."
        )
    subject = trained_subject(short, request.preset, request.mirror)
    figures = read_json(subject.model / "history.json")["validation"]
    if request.as_json:
        return print_json({"model": str(subject.model), "validation": figures})
    print(f"{subject.name} is in {subject.model}")
    return print("Validation: " + ", ".join(f"{name} {value:.4f}" for name, value in figures.items()))


def generate(
    request: LstmRequest, settings: Settings, files: RunFiles, synonyms: str, only: Sequence[str]
) -> None:
    check_metrics(only, list(settings.create_criteria()))
    files.check_writable()
    model, seeds, training, settings = _load(request, settings, "train")

    from faultsift.generation.lstm.record import write_log, write_mat
    from faultsift.generation.lstm.run import generate_tests
    from faultsift.generation.lstm.saving import save_suite
    from faultsift.reporting.cells import shown_rows
    from faultsift.studies.lstm.figures import controls_table, describe_run
    from faultsift.studies.lstm.views import view

    has_words = seeds.modality == "text" and any(" " in text for text in seeds.inputs)
    sets = _synonym_sets(synonyms, request) if has_words else None
    generated = generate_tests(
        model, seeds, training, synonym_sets=sets, device=request.device, **settings.model_dump()
    )
    files.set_earlier_aside()
    save_suite(generated, model, files.suite, device=request.device, pictures=request.pictures)
    write_log(generated, files.log)
    write_mat(generated, files.mat)
    files.save_view(view(generated), request.model)
    files.draw(only)

    summary = generated.summary()
    paths = {name: str(getattr(files, name)) for name in ("log", "mat", "page", "suite")}
    if request.as_json:
        return print_json({**summary, "files": paths})
    table = controls_table([summary], key="controls", title="")
    print(describe_run(summary), end="\n\n")
    print_table([column.title for column in table.columns], ([*map(str, row)] for row in shown_rows(table)))
    return print(f"\n{table.caption}\n\nWrote {', '.join(paths.values())}")


def measure(request: LstmRequest, settings: Settings) -> None:
    model, tests, training, settings = _load(request, settings, "test")

    from faultsift.generation.lstm.run import measure_coverage
    from faultsift.studies.lstm.figures import describe_settings

    found = measure_coverage(model, tests, training, device=request.device, **settings.model_dump())
    if request.as_json:
        return print_json({"inputs": len(tests), "criteria": found})
    rows = (
        [name.upper(), describe_settings(each), f"{each['coverage']:.1%}", f"{each['ceiling']:.1%}"]
        for name, each in found.items()
    )
    return print_table(
        ["Criterion", "Settings", "Coverage", "Ceiling"], rows, title=f"{len(tests):,} inputs", left=2
    )


def replay(request: LstmRequest, files: RunFiles) -> None:
    from faultsift.generation.lstm.saving import read_header, replay_suite

    read_header(files.suite)
    found = replay_suite(_model(request)[0], files.suite, device=request.device)
    if request.as_json:
        return print_json(found._asdict())
    return print(
        f"{found.valid:,} of {found.tests:,} tests lie inside their radius. {found.adversarial:,} fool the "
        f"model, among them {found.still_adversarial:,} of the {found.saved_adversarial:,} that did when "
        "saved."
    )


def _model(request: LstmRequest) -> tuple["nn.Module", LstmSubject | None]:
    short = short_name(request.model)
    subject = None if short is None else trained_subject(short, request.preset, request.mirror)

    from faultsift.networks.loading.models import load_model

    model = load_model(subject.model if subject else request.model, request.weights)
    if (preprocess := request.reading["preprocess"]) and not hasattr(model, "encode"):
        function = load_function(preprocess)
        vars(model)["encode"] = lambda texts: function(list(texts))
    return model, subject


def _read(path: Path, model: "nn.Module", request: LstmRequest, settings: Settings) -> Examples:
    from faultsift.networks.loading.models import load_data

    if path.suffix == ".parquet":
        with suppress(FaultsiftError):  # a saved suite or split is in the model's form already
            return Examples.load(path)
    if settings.regression and not hasattr(model, "config"):  # or its targets would be taken for classes
        vars(model)["config"] = SimpleNamespace(problem_type="regression")
    return load_data(path, model, **request.reading)


def _load(
    request: LstmRequest, settings: Settings, split: str
) -> tuple["nn.Module", Examples, Examples, Settings]:
    """The model, inputs and training inputs, and `settings` with the study's choices for our subjects."""
    for path in filter(None, (request.data, request.training)):
        if not path.exists():
            raise FaultsiftError(f"{path} does not exist. Check the path.")
    model, subject = _model(request)

    from faultsift.generation.lstm.instrumented import find_layer

    find_layer(model, settings.layer, settings.reverse)

    def inputs(path: Path | None, split: str) -> Examples | None:
        if path is not None:
            return _read(path, model, request, settings)
        return load_split(subject.data, split) if subject else None

    if (examples := inputs(request.data, split)) is None:
        raise FaultsiftError("Give the inputs with --data.")
    is_same = request.data is None and request.training is None and split == "train"
    training = examples if is_same else inputs(request.training, "train")
    if training is None:
        note("The thresholds are calibrated on --data itself. Give --reference to use the training inputs.")
    if subject and (case := subject.case):
        chosen: dict[str, object] = {"window": case.window, "span": case.span, "mutator": case.mutators[0]}
        chosen |= {} if settings.distance else {"radius": case.radius}
        settings = settings.but(
            **{name: value for name, value in chosen.items() if getattr(settings, name) is None}
        )
    return model, examples, examples if training is None else training, settings


def _synonym_sets(source: str, request: LstmRequest) -> Iterable[str] | None:
    from faultsift.datasets.fetch import Downloader
    from faultsift.datasets.sources.wordnet import WordNet

    if source == "embedding":
        return None
    store = Downloader(DOWNLOADS, request.mirror or load_settings(request.preset).common.mirror)
    if source == "wordnet" or WordNet.is_local(store):
        return WordNet().load(store).train.inputs
    note("WordNet is not here, so synonyms come from the model's embedding. --synonyms wordnet downloads it.")
    return None
