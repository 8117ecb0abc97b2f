"""The stage that runs Sift and Gini under stress, and Sift with parts left out, on one subject's pools."""

from collections.abc import Iterator

import numpy as np

from faultsift.core.jobs import JobContext
from faultsift.ranking.base import RANKERS, Evidence
from faultsift.ranking.evaluation.measures import budget_name, labels_in
from faultsift.ranking.evaluation.simulate import simulate
from faultsift.ranking.evaluation.truth import truth_of
from faultsift.reporting.runs import Measurement
from faultsift.studies.findings import COUNTED, record
from faultsift.studies.leaderboard.evidence import load_evidence
from faultsift.studies.leaderboard.standings import SCORE
from faultsift.studies.sift.stress_tests import COMPARED, opening, with_near_duplicates, with_wrong_answers


def run(context: JobContext) -> None:
    pools = context.params["pools"]
    record(context, (each._replace(pool=pool) for pool in pools for each in _trials(context, pool)))


def _trials(context: JobContext, pool: str) -> Iterator[Measurement]:
    params, seed, budgets = context.params, context.params["seed"], context.params["budgets"]
    evidence, labels = load_evidence(context, (), pool)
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
        measures = truth.measure(simulate(RANKERS.create(method), evidence, labels, seed=seed), budgets)
        yield from (Measurement(name, measures[name], method=method) for name in (SCORE, *names))
