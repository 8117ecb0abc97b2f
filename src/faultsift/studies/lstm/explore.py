"""The stage that tests one trained subject: both searches, the controls, and what thresholds change."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from faultsift.core.files import write_json
from faultsift.core.jobs import JobContext
from faultsift.coverage.lstm.meter import Meter, create_criteria
from faultsift.datasets.dataset import Dataset
from faultsift.datasets.examples import Examples
from faultsift.datasets.fetch import Downloader
from faultsift.datasets.sources.wordnet import WordNet
from faultsift.generation.distances import DISTANCES
from faultsift.generation.lstm.harness import Harness, open_harness
from faultsift.generation.lstm.record import write_log, write_mat
from faultsift.generation.lstm.run import Generated, generate
from faultsift.generation.lstm.saving import replay_suite, save_suite
from faultsift.generation.lstm.settings import Settings
from faultsift.generation.oracle import Oracle
from faultsift.networks.loading.saved import load_network
from faultsift.networks.training.loop import evaluate
from faultsift.outputs.table import Outputs
from faultsift.ranking.evaluation.fault_types import NO_TYPE, fault_types
from faultsift.reporting.section import Chart, Series, Table, chart, series, table
from faultsift.studies.coverage_value import compare_with_random
from faultsift.studies.findings import Measurement, record
from faultsift.studies.lstm import paper
from faultsift.studies.lstm.params import Case
from faultsift.studies.lstm.views import view

_THRESHOLDS = 60
_SEARCH_MEASURES = {
    *("tests", "attempts", "seeds", "radius", "area", "mean_perturbation"),
    *("adversarial", "adversarial_rate", "fooled_seeds"),
}


def run(context: JobContext) -> None:
    case, sizes, model = Case(**context.params["case"]), context.params, context.params["model"]
    network, data = load_network(context.inputs["model"]), Dataset.load(context.inputs["data"])
    wordnet = (
        WordNet().load(Downloader(context.downloads, context.mirror)) if case.synonyms == "wordnet" else None
    )
    sets = None if wordnet is None else wordnet.train.inputs
    count, repeats = case.count or sizes["count"], case.repeats or sizes["repeats"]
    base = case.settings(
        case.mutators[0], count=count, calibration=sizes["calibration"], seed=model["seed"] * repeats
    )

    with open_harness(
        network, data.train, data.train, base, synonym_sets=sets, device=context.device
    ) as harness:
        main, searches = _search(harness, base, case.mutators, sizes["more_mutants"], repeats)
        found = [each for search in searches for each in _search_measurements(search)]
        found += [*_minimal(harness, main), Measurement("replay_error", harness.probe.replay_error)]
        found += _on_test_split(
            harness, data.test.take(slice(case.test)), sizes["suite_size"], sizes["suite_repeats"], base.seed
        )
        blocks: list[Chart | Table] = [*_threshold_charts(model["subject"], harness, main)]
        blocks += [_variants(model["subject"], case, harness, main)] if case.variants else []
        blocks += [_as_released(harness, base)] if case.paper else []
    trained = evaluate(network, data.train.take(slice(sizes["calibration"])), device=context.device)
    found += (Measurement(name, value, pool="train") for name, value in trained.items() if name == "accuracy")
    files = context.out / "files" / "{subject}-s{seed}".format(**model)
    save_suite(main, network, files / "suite", device=context.device, pictures=False)
    write_log(main, files / "record.txt")
    write_mat(main, files / "record.mat")
    replayed = replay_suite(network, files / "suite", device=context.device)
    found += (Measurement(f"replayed_{name}", count) for name, count in replayed._asdict().items())
    record(context, found, blocks)
    details = {
        "notes": wordnet.notes if wordnet else [],
        "view": view(main) | ({"pairs": []} if data.sensitive else {}),
        "searches": [
            each for each in searches if (each["search"], each["mutator"]) == ("random", case.mutators[0])
        ],
    }
    write_json(context.out / "found.json", model | details)


def _search(
    harness: Harness, base: Settings, mutators: list[str], more_mutants: list[int], repeats: int
) -> tuple[Generated, list[dict[str, Any]]]:
    """The main suite, and every search's summary. A genetic search gets the random one's seeds and budget."""
    main, summaries = None, []
    for mutator, mutants, repeat in product(mutators, [None, *more_mutants], range(repeats)):
        method = f"{mutator}, {mutants} mutants a seed" if mutants else mutator
        settings = base.but(mutator=mutator, mutants=mutants or base.mutants, seed=base.seed + repeat)
        random = generate(harness, settings, controls=method == mutators[0])
        equal_cost = settings.but(search="genetic", count=random.attempts, attempts=random.attempts)
        for generated in (random, generate(harness, equal_cost, controls=False)):
            summaries.append(generated.summary() | {"mutator": method, "repeat": repeat})
        main = main or random
    assert main is not None
    return main, summaries


def _search_measurements(summary: Mapping[str, Any]) -> Iterator[Measurement]:
    suites = {f"control={name}": control for name, control in summary["controls"].items()}
    for setting, suite in {f"search={summary['search']}": summary, **suites}.items():
        values = {name: value for name, value in suite.items() if name in _SEARCH_MEASURES}
        values |= {f"coverage_{name}": share for name, share in suite["coverage"].items()}
        for measure, value in values.items():
            yield Measurement(
                measure, value, method=summary["mutator"], setting=setting, repeat=summary["repeat"]
            )


def _minimal(harness: Harness, main: Generated) -> Iterator[Measurement]:
    kept = main.made.take(harness.meter.minimal(main.made.signals))
    yield Measurement("minimal_tests", len(kept))
    yield Measurement("minimal_keeps_coverage", float(harness.meter.coverage(kept.signals) == main.coverage))


def _variants(subject: str, case: Case, harness: Harness, main: Generated) -> Table:
    rows = []
    for spec in case.variants:
        meter = Meter.calibrate(harness.training, create_criteria([spec], short=case.window, long=case.span))
        [(name, conditions)] = meter.criteria.items()
        suite, training = (meter.coverage(signals)[name] for signals in (main.made.signals, harness.training))
        rows.append({"Criterion": spec, "Suite": suite, "Training": training, "Ceiling": conditions.ceiling})
    title = "Other thresholds and options"
    caption = "The first model's first suite, beside the training sample that calibrates the criteria."
    return table(f"{subject}-variants", title, rows, caption, format=".1%", publish=False)


def _threshold_charts(subject: str, harness: Harness, main: Generated) -> Iterator[Chart]:
    """The coverage of each per-step signal, at thresholds that span its training values."""
    caption = "From the median of the training values to their maximum."
    for name, signal, symbol in (("cc", "change", "change Δ"), ("gc", "forget", "forget rate R")):
        suite, training = (getattr(signals, signal) for signals in (main.made.signals, harness.training))
        thresholds = np.linspace(np.nanmedian(training), np.nanmax(training), _THRESHOLDS)
        lines = []
        for label, values in {"generated suite": suite, "training sample": training}.items():
            peaks = np.fmax.reduce(values, axis=0, initial=-np.inf)
            lines.append(series(label, {float(bar): (peaks > bar).mean() for bar in thresholds}))
        used: Any = harness.meter.describe()[name]["threshold"]
        lines.append(Series(name="calibrated threshold", x=[used, used], y=[0, 1], style="guide"))
        key, title = f"{subject}-threshold-{name}", f"{name.upper()} against its threshold"
        yield chart(key, title, f"Threshold on the {symbol}", "Coverage", lines, caption)


def _as_released(harness: Harness, base: Settings) -> Table:
    """A run like the one in the authors' sample log: unshrunk gradient steps, judged by their distance."""
    theirs = replace(harness, oracle=Oracle("spectral", DISTANCES["spectral"].radius))
    settings = base.but(mutator="gradient:shrink=false", count=paper.LOG["tests"])
    ours = generate(theirs, settings, controls=False).summary()
    rows = (
        {"Run": name, "Tests": (run["tests"], ",.0f")}
        | {criterion.upper(): run["coverage"][criterion] for criterion in paper.LOG["coverage"]}
        | {"Adversarial": run["adversarial_rate"]}
        for name, run in {"the authors' log": paper.LOG, "ours": ours}.items()
    )
    caption = (
        "The paper gives plots only, so this row is from the log in the 2019 release, whose thresholds are "
        "not recorded. Ours has calibrated thresholds, and that release's mutator and oracle: unshrunk "
        "gradient steps, valid within 0.005 of largest singular value ÷ pixels changed. The release counts "
        "invalid mutants among its tests; we do not. Ours is one search of the first model."
    )
    return table("release", "Beside the authors' sample log", rows, caption, format=".1%")


def _on_test_split(
    harness: Harness, test: Examples, size: int, repeats: int, seed: int
) -> Iterator[Measurement]:
    """The model's quality, and whether test inputs that are chosen for coverage hold more of its faults."""
    answers, signals = harness.probe.read(test.inputs)
    if test.values is not None:
        types = fault_types(Outputs(value=answers[:, 0], tolerance=harness.oracle.tolerance), test.values)
        yield Measurement("rmse", float(np.sqrt(np.mean((answers[:, 0] - test.values) ** 2))), pool="test")
    else:
        assert test.labels is not None
        types = fault_types(Outputs(logits=answers), test.labels)
        yield Measurement("accuracy", float(np.mean(types == NO_TYPE)), pool="test")
    fitted = signals.with_steps(harness.meter.steps)
    for name, found in harness.meter.criteria.items():
        profile = found.profile(fitted)
        yield from compare_with_random(
            profile, types, size=size, repeats=repeats, seed=seed, pool="test", method=name
        )
