"""The stage that simulates one ranker on one subject's pools, and keeps the orders."""

from pathlib import Path

import numpy as np

from faultsift.core.arrays import Array, Ints
from faultsift.core.errors import FaultsiftError, describe
from faultsift.core.files import read_json, write_json, write_text
from faultsift.core.jobs import JobContext, failure
from faultsift.ranking.base import RANKERS, Evidence
from faultsift.ranking.evaluation.evaluate import repeated_orders
from faultsift.ranking.evaluation.measures import apfd_normalized
from faultsift.ranking.evaluation.truth import truth_of
from faultsift.ranking.needs import UnmetNeed
from faultsift.ranking.selector import Selector
from faultsift.reporting.section import Cell
from faultsift.studies.leaderboard.evidence import load_evidence

_SKIPPED_FILE = "skipped.txt"
_CHOSEN_FILE = "settings.json"


def run(context: JobContext) -> None:
    method, chosen = context.params["method"], {}
    for pool in context.params["pools"]:
        try:
            evidence, labels = load_evidence(context, [RANKERS.create(method)], pool)
            if not context.params["opinions"]:
                evidence = _unaided(evidence)
            if validation := context.params["validation"].get(pool):
                chosen[pool] = _best_setting(context, validation)
            orders = _orders(context, chosen.get(pool, method), evidence, labels)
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


def _orders(context: JobContext, spec: str, evidence: Evidence, labels: Array) -> list[Ints]:
    ranker = RANKERS.create(spec)
    repeats, seed, batch = (context.params[name] for name in ("repeats", "seed", "batch"))
    if context.params["answers"]:
        return repeated_orders(ranker, evidence, labels, repeats=repeats, seed=seed, batch=batch)
    return [Selector(ranker, evidence, each).next(len(labels)) for each in range(seed, seed + repeats)]


def _best_setting(context: JobContext, pool: str) -> str:
    """The ranker's setting with the best APFD* on `pool`. Its default wins a tie."""
    method = context.params["method"]
    evidence, labels = load_evidence(context, (), pool)
    faults = truth_of(evidence.pool, labels).faults

    def score(spec: str) -> float:
        return sum(apfd_normalized(faults[order]) or 0 for order in _orders(context, spec, evidence, labels))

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
