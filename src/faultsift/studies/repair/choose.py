"""The stage in which each ranker chooses what one model is retrained on."""

import numpy as np

from faultsift.core.errors import FaultsiftError
from faultsift.core.jobs import JobContext
from faultsift.datasets.examples import EXAMPLES_FILE, Examples
from faultsift.ranking.base import RANKERS
from faultsift.ranking.evaluation.measures import labels_in
from faultsift.ranking.guesses import guess
from faultsift.ranking.selector import Selector
from faultsift.studies.deeprank.design import GUESSED, HELD_OUT, ORDERS_FILE
from faultsift.studies.findings import Measurement, record
from faultsift.studies.leaderboard.evidence import load_pool


def run(context: JobContext) -> None:
    params, settings = context.params, context.params["retraining"]
    pools = (Examples.load(context.inputs[name] / EXAMPLES_FILE) for name in ("pool", HELD_OUT))
    chosen_from, held_out = (set(pool.ids if pool.source is None else pool.source) for pool in pools)
    if chosen_from & held_out:
        raise FaultsiftError(f"The pool {params['pool']} shares inputs with the held-out one. Set `start`.")
    rankers = {method: RANKERS.create(method) for method in params["methods"]}
    pool = load_pool(context, params["pool"], rankers.values())
    evidence, labels = pool.evidence, pool.labels
    budget, repeats = labels_in(settings["share"], len(labels)), settings["repeats"]
    chosen = {name: np.empty((repeats, budget), dtype=np.int64) for name in rankers}
    guessed = np.empty((repeats, len(labels)), dtype=np.int64)
    for repeat in range(repeats):
        for name, ranker in rankers.items():
            selector = Selector(ranker, evidence, params["model"]["seed"] * repeats + repeat)
            for batch in np.array_split(chosen[name][repeat], params["batches"]):
                batch[:] = selector.next(len(batch))
                selector.tell(batch, labels[batch])
        rows = chosen["repair"][repeat]
        guessed[repeat] = guess(evidence, rows, labels[rows])[0]
        guessed[repeat, rows] = labels[rows]
    np.savez(context.out / ORDERS_FILE, allow_pickle=False, **chosen, **{GUESSED: guessed})
    record(context, [Measurement("labels", budget, pool=params["pool"])])
