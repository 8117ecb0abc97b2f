"""The stage that runs Sift and Gini under the conditions of real labelling, and Sift with parts left out."""

import itertools
from collections.abc import Iterator

import numpy as np

from faultsift.core.arrays import Floats, Ints
from faultsift.core.jobs import JobContext
from faultsift.outputs.layers import Layers
from faultsift.outputs.table import Outputs
from faultsift.ranking.base import RANKERS, Evidence, Ranker
from faultsift.ranking.evaluation.measures import budget_name, labels_in
from faultsift.ranking.evaluation.truth import truth_of
from faultsift.ranking.selector import Selector
from faultsift.studies.findings import COUNTED, SCORE, Measurement, record
from faultsift.studies.leaderboard.evidence import load_pool

COMPARED = ("sift", "gini")
COPIES = 4
"""How many near-duplicates a copied input has, on average."""
DRIFT = 0.02
"""How far a near-duplicate lies from its original, as a share of the way to a random input."""


def run(context: JobContext) -> None:
    pools = context.params["pools"]
    record(context, (each._replace(pool=pool) for pool in pools for each in _trials(context, pool)))


def _trials(context: JobContext, pool: str) -> Iterator[Measurement]:
    params, seed, budgets = context.params, context.params["seed"], context.params["budgets"]
    plain = load_pool(context, pool)
    evidence, labels = plain.evidence, plain.labels
    truth = truth_of(evidence.pool, labels)
    rng = np.random.default_rng(seed)
    copies, copied = with_near_duplicates(evidence.pool, labels, params["near_duplicates"], rng)
    mistaken = with_wrong_answers(labels, len(evidence.pool.classes), params["wrong_answers"], rng)
    conditions = {
        "batches": (evidence, labels, truth, params["batch"]),
        "near-duplicates": (Evidence(copies, evidence.reference), copied, truth_of(copies, copied), None),
        "wrong-answers": (evidence, mistaken, truth, None),
    }
    count = max(labels_in(budget, len(labels)) for budget in budgets)
    names = [f"{what}_at_{budget_name(budget)}" for what in COUNTED for budget in budgets]
    for setting, (shown, answers, known, batch) in conditions.items():
        for method in COMPARED:
            order = opening(RANKERS.create(method), shown, answers, count, seed=seed, batch=batch)
            measures = known.measure(order, budgets)
            yield from (Measurement(name, measures[name], method=method, setting=setting) for name in names)
    for method in params["variants"]:
        measures = truth.measure(plain.order(RANKERS.create(method), seed), budgets)
        yield from (Measurement(name, measures[name], method=method) for name in (SCORE, *names))


def with_near_duplicates(
    pool: Outputs, labels: Ints, share: float, rng: np.random.Generator
) -> tuple[Outputs, Ints]:
    """A pool of the same size, in which `share` of the inputs are near-copies of others, and its labels."""
    count = len(pool)
    replaced, kept = np.split(rng.permutation(count), [min(round(share * count), count - 1)])
    originals = np.arange(count)
    originals[replaced] = rng.choice(kept[: max(1, len(replaced) // COPIES)], len(replaced))
    towards = rng.integers(count, size=len(replaced))

    def copied(values: Floats) -> Floats:
        copies = values[originals]
        copies[replaced] += DRIFT * (values[towards] - copies[replaced])
        return copies

    layers = pool.layers
    duplicated = Outputs(
        logits=copied(pool.log_probs if pool.logits is None else pool.logits),
        trace=None if pool.trace is None else copied(pool.trace),
        encoded=None if pool.encoded is None else copied(pool.encoded),
        layers=layers and Layers(layers.names, layers.roles, map(copied, layers.values)),
        input=None if pool.input is None else pool.input[originals],
        classes=pool.classes,
    )
    return duplicated, labels[originals]


def with_wrong_answers(labels: Ints, classes: int, share: float, rng: np.random.Generator) -> Ints:
    """`labels`, with `share` of them changed to another class at random."""
    answers = labels.copy()
    wrong = rng.choice(len(labels), round(share * len(labels)), replace=False)
    answers[wrong] = (labels[wrong] + rng.integers(1, classes, len(wrong))) % classes
    return answers


def opening(
    ranker: Ranker, evidence: Evidence, answers: Ints, count: int, *, seed: int, batch: int | None = None
) -> Ints:
    """An order whose first `count` rows are the ranker's choices. The rest follow as they lie."""
    selector = Selector(ranker, evidence, seed)
    sizes = itertools.repeat(batch or count) if batch or not ranker.adaptive else ranker.batch_sizes()
    order = np.empty(0, dtype=np.int64)
    while len(order) < count:
        rows = selector.next(next(sizes))
        selector.tell(rows, answers[rows])
        order = np.concatenate([order, rows])
    return np.concatenate([order, np.flatnonzero(selector.available)])
