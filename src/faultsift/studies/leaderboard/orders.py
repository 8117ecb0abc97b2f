"""The stage that simulates one ranker on one subject's pools, and keeps the orders."""

from pathlib import Path

import numpy as np

from faultsift.core.arrays import Ints
from faultsift.core.errors import FaultsiftError, describe
from faultsift.core.files import read_json, write_json, write_text
from faultsift.core.jobs import JobContext, failure
from faultsift.core.progress import track
from faultsift.ranking.base import RANKERS, Evidence
from faultsift.ranking.evaluation.measures import apfd_normalized
from faultsift.ranking.needs import UnmetNeed
from faultsift.ranking.selector import Selector
from faultsift.reporting.section import Cell
from faultsift.studies.leaderboard.evidence import LabelledPool, load_pool

_SKIPPED_FILE = "skipped.txt"
_CHOSEN_FILE = "settings.json"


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
            write_text(context.out / _SKIPPED_FILE, str(error))
            return
        except MemoryError:
            raise
        except Exception as error:
            raise FaultsiftError(f"on the pool {pool}: {describe(error)}") from error
        np.save(context.out / f"{pool}.npy", np.array(orders, dtype=np.int32))
    write_json(context.out / _CHOSEN_FILE, chosen)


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


def load_setting(folder: Path, pool: str) -> str | None:
    """The ranker with the options that were chosen for `pool`, if there was a choice."""
    return read_json(folder / _CHOSEN_FILE).get(pool)


def load_orders(folder: Path, pool: str) -> Ints | Cell:
    """The orders of a pool's rows, repeats × inputs, or else why there are none."""
    if (folder / _SKIPPED_FILE).exists():
        return Cell(status="skipped", reason=(folder / _SKIPPED_FILE).read_text(encoding="utf-8"))
    if reason := failure(folder):
        return Cell(status="failed", reason=reason)
    return np.load(folder / f"{pool}.npy", allow_pickle=False)
