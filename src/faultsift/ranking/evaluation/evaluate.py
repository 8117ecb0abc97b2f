"""Several rankers on one labelled pool, under the same conditions."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import TYPE_CHECKING, Any

import numpy as np

from faultsift.core.arrays import Array, Ints
from faultsift.core.errors import FaultsiftError, describe
from faultsift.core.progress import note, track
from faultsift.outputs.table import Outputs
from faultsift.ranking.arguments import check_tables, given_labels, whole
from faultsift.ranking.base import RANKERS, Evidence, Ranker
from faultsift.ranking.evaluation.measures import Measures, why_undefined
from faultsift.ranking.evaluation.simulate import simulate
from faultsift.ranking.evaluation.truth import truth_of
from faultsift.ranking.needs import UnmetNeed, check_needs, usable_reference
from faultsift.ranking.rank import DEFAULT_METHOD

if TYPE_CHECKING:
    import pandas as pd

ALL = "all"


def expand(methods: Sequence[str]) -> list[str]:
    """`methods`, with every registered ranker that seeks faults in place of ``all``."""
    seekers = [name for name in RANKERS.names() if RANKERS.get(name).seeks_faults] if ALL in methods else []
    return list(dict.fromkeys(name for spec in methods for name in (seekers if spec == ALL else [spec])))


def create_rankers(methods: Sequence[str]) -> dict[str, Ranker]:
    return {method: RANKERS.create(method) for method in expand(methods)}


def evaluate(
    pool: Outputs,
    methods: str | Sequence[str] = DEFAULT_METHOD,
    *,
    labels: Any = None,
    reference: Outputs | None = None,
    repeats: int = 1,
    batch: int | None = None,
    seed: int = 0,
) -> "pd.DataFrame":
    """Score rankers on a labelled pool. Each hears only the labels that it asks for.

    Args:
        pool: The model's outputs. Inputs without a label are left out.
        methods: Rankers, with any options, or ``"all"`` for each that can run.
        labels: Answers by id, laid over the pool's own labels.
        reference: The model's outputs on labelled inputs, such as its training set.
        repeats: How many runs to average.
        batch: Labels between a ranker's updates. By default, its own choice.
        seed: The seed of the first run.

    The table has a row for each method and a column for each measure, with NaN where one is undefined. If a
    ranker crashes the others go on, and a column ``failed`` gives the reason. ``attrs`` holds the counts of
    ``inputs`` and ``faults``, and why any measures are ``undefined`` or rankers were ``skipped``.
    """
    import pandas as pd

    check_tables(pool, reference)
    methods = [methods] if isinstance(methods, str) else methods
    rankers, seed, repeats = create_rankers(methods), whole("seed", seed), whole("repeats", repeats, least=1)
    pool.task.check_judges()
    pool, known = labelled_part(pool.with_labels(given_labels(pool, labels), encoded=True))
    evidence = Evidence(pool, usable_reference(pool, reference))
    if evidence.reference is not None and (shared := _count_shared(pool, evidence.reference)):
        note(
            f"The reference holds {shared:,} of the pool's inputs, whose labels flatter rankers that use it."
        )
    skipped = _unable(rankers, methods, evidence)
    truth = truth_of(pool, known)
    about: dict[str, Any] = {"inputs": len(pool), "faults": int(truth.faults.sum())}
    if reason := why_undefined(about["inputs"], about["faults"]):
        note(f"Some measures are undefined: {reason}.")
        about["undefined"] = reason
    rows: dict[str, Mapping[str, object]] = {}
    for method in (method for method in rankers if method not in skipped):
        try:
            orders = repeated_orders(
                rankers[method], evidence, known, repeats=repeats, seed=seed, batch=batch
            )
            rows[method] = _average([truth.measure(order) for order in orders])
        except Exception as error:
            note(f"{method} failed: {describe(error)}")
            rows[method] = {"apfd": None, "apfd_normalized": None, "rauc": None, "failed": describe(error)}
    table = pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="method"))
    table = table.astype({name: float for name in table if name != "failed"})
    table.attrs = {**about, "skipped": skipped} if skipped else about
    return table


def labelled_part(pool: Outputs) -> tuple[Outputs, Array]:
    """The rows of `pool` that have a label, and their labels."""
    if pool.labels is None:
        raise FaultsiftError(
            "The pool has no labels, so no order can be scored. Add a label column or give --labels; "
            "to choose what to label, use `faultsift rank`."
        )
    rows = np.flatnonzero(pool.task.labelled(pool.labels))
    if len(rows) == len(pool):
        return pool, pool.labels
    note(
        f"Scoring the {len(rows):,} labelled inputs, and leaving out {len(pool) - len(rows):,} with no label."
    )
    return pool.take(rows), pool.labels[rows]


def repeated_orders(
    ranker: Ranker, evidence: Evidence, labels: Array, *, repeats: int, seed: int, batch: int | None
) -> list[Ints]:
    """One simulated order for each of the seeds `seed`, `seed` + 1, …"""
    seeds = track(range(seed, seed + repeats), ranker.name)
    return [simulate(ranker, evidence, labels, seed=each, batch=batch) for each in seeds]


def _average(runs: Sequence[Measures]) -> Measures:
    """Each measure's mean over the runs in which it is defined."""
    defined = {name: [value for run in runs if (value := run[name]) is not None] for name in runs[0]}
    return {name: fmean(values) if values else None for name, values in defined.items()}


def _unable(rankers: Mapping[str, Ranker], named: Sequence[str], evidence: Evidence) -> dict[str, str]:
    """Why some rankers cannot run. That is an error for one that was `named`, and not brought by ``all``."""
    reasons = {}
    for method, ranker in rankers.items():
        try:
            check_needs(ranker, evidence)
        except UnmetNeed as error:
            if method in named:
                raise
            reasons[method] = str(error)
    if reasons:
        note(f"Skipped {', '.join(reasons)}. `faultsift methods` shows what they need.")
    return reasons


def _count_shared(pool: Outputs, reference: Outputs) -> int:
    """The inputs of `pool` that are certainly in `reference`. Equal ids prove nothing: most count rows."""
    if pool.digest is not None and reference.digest is not None:
        known = set(filter(None, reference.digest))
        return sum(digest in known for digest in pool.digest)
    said = next(name for name in ("probs", "value", "output") if name in pool.task.holds)
    return len(pool) if np.array_equal(getattr(pool, said), getattr(reference, said)) else 0
