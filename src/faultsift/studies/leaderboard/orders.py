"""The stage that simulates one ranker on one subject's pools, and keeps the orders."""

import numpy as np

from faultsift.core.arrays import Ints
from faultsift.core.errors import FaultsiftError, describe
from faultsift.core.files import write_json, write_text
from faultsift.core.jobs import JobContext
from faultsift.core.progress import track
from faultsift.ranking.base import RANKERS, Evidence
from faultsift.ranking.evaluation.measures import apfd_normalized
from faultsift.ranking.needs import UnmetNeed
from faultsift.ranking.selector import Selector
from faultsift.studies.leaderboard.evidence import LabelledPool, load_pool

SKIPPED_FILE = "skipped.txt"
CHOSEN_FILE = "settings.json"
"""By pool, the ranker with the options that were chosen, where there was a choice."""


def run(context: JobContext) -> None:
    method, chosen = context.params["method"], {}
    for pool in context.params["pools"]:
        try:
            test = load_pool(context, pool, [RANKERS.create(method)])
            if not context.params["opinions"]:
                test = LabelledPool(_unaided(test.evidence), test.labels)
            if validation := context.params["validation"].get(pool):
                chosen[pool] = _best_setting(context, validation)
            orders = _orders(context, chosen.get(pool, method), test)
        except UnmetNeed as error:  # what a file or a network lacks shows only when it is read
            write_text(context.out / SKIPPED_FILE, str(error))
            return
        except MemoryError:
            raise
        except Exception as error:
            raise FaultsiftError(f"on the pool {pool}: {describe(error)}") from error
        np.save(context.out / f"{pool}.npy", np.array(orders, dtype=np.int32))
    write_json(context.out / CHOSEN_FILE, chosen)


def _unaided(evidence: Evidence) -> Evidence:
    if not {"opinions", "grades"} & {*evidence.pool.content.frames}:
        raise UnmetNeed("needs opinions or grades to leave out")
    return Evidence(evidence.pool.with_columns(opinions=None, grades=None, reasons=None), evidence.reference)


def _orders(context: JobContext, spec: str, pool: LabelledPool) -> list[Ints]:
    ranker, params = RANKERS.create(spec), context.params
    seeds = track(range(params["seed"], params["seed"] + params["repeats"]), ranker.name)
    if params["answers"]:
        return [pool.order(ranker, seed, params["batch"]) for seed in seeds]
    return [Selector(ranker, pool.evidence, seed).next(len(pool.labels)) for seed in seeds]


def _best_setting(context: JobContext, pool: str) -> str:
    """The ranker's setting with the best APFD* on `pool`. Its default wins a tie."""
    method, held = context.params["method"], load_pool(context, pool)

    def score(spec: str) -> float:
        return sum(apfd_normalized(held.faults[order]) or 0 for order in _orders(context, spec, held))

    return max([method, *(f"{method}:{options}" for options in RANKERS.get(method).settings)], key=score)
