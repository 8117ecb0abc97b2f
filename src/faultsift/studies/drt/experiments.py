"""The stage that runs the paper's three experiments on one trained model."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from faultsift.core.arrays import Bools, Ints
from faultsift.core.jobs import JobContext
from faultsift.core.progress import track
from faultsift.ranking.base import Evidence, Ranker
from faultsift.ranking.evaluation.measures import apfd, apfd_normalized, f_measure, faults_at, labels_in
from faultsift.ranking.methods.gini import Gini
from faultsift.reporting.section import Heatmap, heatmap
from faultsift.studies.drt.cluster import load_clustered
from faultsift.studies.drt.design import DYNAMIC, ON_SUBSET, RATES, STATIC, SWEPT, VALIDATED, Design, Setting
from faultsift.studies.drt.diagnosis import diagnosis
from faultsift.studies.findings import SCORE, Measurement, record
from faultsift.studies.leaderboard.evidence import LabelledPool

_MOMENTS = 50
_TRIAL_PASSES = 25
"""The most passes by which a setting is judged on the validation pool."""


def run(context: JobContext) -> None:
    design, subject = Design(**context.params["design"]), context.params["model"]["subject"]
    test, validation = (load_clustered(context, *each) for each in design.clusterings.items())
    found = [Measurement("inputs", len(test.faults)), Measurement("faults", int(test.faults.sum()))]
    maps = []
    if apfd_normalized(test.faults) is not None:
        maps.append(profile_map(test, design, subject))
        found += comparison(test, validation, design)
        if context.params["in_depth"]:
            found += [*sweep(test, design), *on_subsets(test, design)]
        if context.params["diagnosed"]:
            found += diagnosis(test, design)
    record(context, (each._replace(pool=each.pool or design.pool) for each in found), maps)


def comparison(test: LabelledPool, validation: LabelledPool, design: Design) -> Iterator[Measurement]:
    """Every method on `test`, each dynamic one with the setting that suits it on `validation`."""
    for ranker in STATIC.values():
        yield from _measured(test, ranker, design, "")
    for method in DYNAMIC:
        tried = trials(validation, method, design)
        for setting, score in tried.items():
            yield Measurement(
                VALIDATED, score, pool=design.validation_pool, method=method, setting=str(setting)
            )
        chosen = max(tried, key=tried.__getitem__, default=design.usual)
        yield from _measured(test, design.ranker(method, chosen), design, str(chosen))


def trials(validation: LabelledPool, method: str, design: Design) -> dict[Setting, float]:
    """The mean APFD* of each setting on `validation`; empty if that cannot be measured."""
    scores = (
        (setting, validation.score(design.ranker(method, setting), design.seeds[:_TRIAL_PASSES]))
        for setting in design.clusterings[design.validation_pool]
    )
    return {setting: score for setting, score in scores if score is not None}


def _measured(test: LabelledPool, ranker: Ranker, design: Design, setting: str) -> Iterator[Measurement]:
    for repeat, seed in enumerate(design.seeds):
        faults = test.one_pass(ranker, seed)
        values = {SCORE: apfd_normalized(faults), "apfd": apfd(faults), "f_measure": f_measure(faults)}
        for measure, value in (values | {"e_measure": faults_at(faults, design.tests)}).items():
            yield Measurement(measure, value, method=ranker.name, setting=setting, repeat=repeat)


def sweep(test: LabelledPool, design: Design) -> Iterator[Measurement]:
    for rates, method, k in track([*product(RATES, DYNAMIC, design.ks)], "Sweeping k"):
        ranker, setting = design.ranker(method, Setting(k), rates), f"k={k},rates={rates}"
        for repeat, seed in enumerate(design.seeds):
            value = apfd_normalized(test.one_pass(ranker, seed))
            yield Measurement(SWEPT, value, method=method, setting=setting, repeat=repeat)


def sample_rows(faults: Bools, size: int, rng: np.random.Generator) -> Ints:
    """`size` random rows with the pool's share of faults, and at least one fault and one pass."""
    count = int(np.clip(round(size * faults.mean()), 1, size - 1))
    parts = (np.flatnonzero(faults), count), (np.flatnonzero(~faults), size - count)
    return np.sort(np.concatenate([rng.choice(rows, number, replace=False) for rows, number in parts]))


def on_subsets(test: LabelledPool, design: Design) -> Iterator[Measurement]:
    """APFD on smaller test sets. Each repeat draws a new one, which is clustered afresh."""
    rankers = [Gini(), *(design.ranker(method, design.usual) for method in DYNAMIC)]
    for size in sorted({max(2, labels_in(share, len(test.faults))) for share in design.shares}):
        rng = np.random.default_rng([design.seed, size])
        for repeat in track(range(design.repeats), f"Testing sets of {size:,}"):
            rows = sample_rows(test.faults, size, rng)
            subset = LabelledPool(Evidence(test.evidence.pool.take(rows)), test.labels[rows])
            for ranker in rankers:
                value = apfd(subset.one_pass(ranker, design.seed + repeat))
                yield Measurement(ON_SUBSET, value, method=ranker.name, setting=f"size={size}", repeat=repeat)


def profile_map(test: LabelledPool, design: Design, subject: str) -> Heatmap:
    """The testing profile at even moments of one pass."""
    ranker, pool = design.ranker("d-drt-p", design.usual), test.evidence.pool
    order = test.order(ranker, design.seed)
    session = ranker.start(test.evidence, np.random.default_rng(design.seed))
    profiles, done = {}, 0
    for rows in np.array_split(order, min(_MOMENTS, len(order))):
        profiles[f"{done:,}"] = np.round(100 * session.profile, 1)
        session.learn(rows, test.labels[rows])
        done += len(rows)

    cluster, gini = test.evidence.result(ranker.clustering())["cluster"], Gini().score(test.evidence)
    means = {number: gini[cluster == number].mean() for number in range(len(session.profile))}
    chances = {}
    for place, number in enumerate(sorted(means, key=lambda number: -means[number]), 1):
        commonest = pool.classes[np.bincount(pool.predicted[cluster == number]).argmax()]
        name = f"{place}. {commonest}, Gini {means[number]:.2f}"
        chances[name] = {moment: profile[number] for moment, profile in profiles.items()}
    title = "The testing profile over time"
    caption = (
        "Each cluster's chance of being drawn, in per cent, during one pass of d-drt-p. A cluster is named "
        "by its commonest predicted class and its mean Gini. One that has run out stays at 0."
    )
    return heatmap(f"{subject}-profile", title, "Tests done", "Cluster", chances, caption, tab=subject)
