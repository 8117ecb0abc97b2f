"""The stage that fits the loss and ranks one run's pools (RQ1 and RQ2)."""

from collections.abc import Iterator

import numpy as np

from faultsift.core.arrays import Bools, Floats, Ints
from faultsift.core.jobs import JobContext
from faultsift.generation.perturbation.success_rate import success_rate
from faultsift.outputs.table import Outputs
from faultsift.ranking.base import RANKERS
from faultsift.ranking.evaluation.measures import apfd_normalized, rauc
from faultsift.ranking.methods.deeprank import cross_entropy
from faultsift.ranking.selector import Selector
from faultsift.reporting.section import Chart, Series, chart
from faultsift.studies.deeprank.design import ATTACKED, COVERAGE_CAM, DEEPRANK, ORDERS_FILE, PER_CLASS, SIFT
from faultsift.studies.findings import Measurement, record
from faultsift.studies.leaderboard.curves import found_curve
from faultsift.studies.leaderboard.evidence import load_pool

_SAMPLED_INPUTS = 200
_CURVE_POINTS = 61


def run(context: JobContext) -> None:
    rankers = {method: RANKERS.create(spec) for method, spec in context.params["methods"]}
    subject, repeats = context.params["model"]["subject"], context.params["repeats"]
    seed = context.params["model"]["seed"] * repeats  # so that training seeds share no random order
    measurements, charts = [], []
    for pool in context.params["pools"]:
        test = load_pool(context, pool, rankers.values())
        faults, actual = test.faults, cross_entropy(test.evidence.pool, test.labels)
        predicted = Selector(rankers[DEEPRANK], test.evidence, 0).scores()
        assert predicted is not None
        found = [Measurement("inputs", len(faults)), Measurement("accuracy", 1 - faults.mean())]
        found += loss_fit(actual, predicted)
        first = {}
        for method, ranker in rankers.items():
            orders = [test.order(ranker, seed + repeat) for repeat in range(repeats)]
            first[method] = orders[0]
            found += [
                Measurement(measure.__name__, measure(faults[order]), method=method, repeat=repeat)
                for repeat, order in enumerate(orders)
                for measure in (rauc, apfd_normalized)
            ]
        if pool == ATTACKED:
            found += success_rates(test.evidence.pool, faults)
            charts = [_fit_chart(subject, actual, predicted), _found_chart(subject, first, faults)]
            if context.params["sift"]:  # the top of its order owes nothing to any label below it
                first[SIFT] = test.order(RANKERS.create("sift"), seed)
            np.savez(context.out / ORDERS_FILE, allow_pickle=False, **first)
        measurements += [each._replace(pool=pool) for each in found]
    record(context, measurements, charts)


def loss_fit(actual: Floats, predicted: Floats) -> list[Measurement]:
    """R², which is undefined for a constant loss, and the root mean squared error."""
    error, variance = float(np.mean((actual - predicted) ** 2)), float(actual.var())
    return [Measurement("r2", 1 - error / variance if variance else None), Measurement("rmse", error**0.5)]


def success_rates(pool: Outputs, faults: Bools) -> Iterator[Measurement]:
    """For each attack, the share of rightly classified sources whose attacked version is a fault."""
    assert pool.kind is not None and pool.source is not None
    for kind in dict.fromkeys(pool.kind[pool.kind != "clean"]):
        rows = pool.kind == kind
        rate = success_rate(faults[pool.rows(pool.source[rows])], faults[rows])
        yield Measurement("success_rate", rate, method=kind)


def _fit_chart(subject: str, actual: Floats, predicted: Floats) -> Chart:
    sample = np.random.default_rng(0).permutation(len(actual))[:_SAMPLED_INPUTS]
    inputs = Series(name="Input", x=actual[sample].round(3).tolist(), y=predicted[sample].round(3).tolist())
    ends = [0, actual[sample].round(3).max()]
    exact = Series(name="Exact", x=ends, y=ends, style="guide")
    title = "Predicted against actual loss (the paper's Figure 3)"
    axes = "Actual cross-entropy", "Predicted cross-entropy"
    caption = f"{len(sample)} random inputs of the attacked pool."
    return chart(f"fit-{subject}", title, *axes, [inputs, exact], caption, mark="scatter", tab=subject)


def _found_chart(subject: str, orders: dict[str, Ints], faults: Bools) -> Chart:
    spent = np.unique(np.linspace(0, len(faults), _CURVE_POINTS).astype(int))
    styles = dict.fromkeys([*COVERAGE_CAM, PER_CLASS, "MaxP"], "hidden") | {"Best order": "guide"}
    curves = (
        found_curve(name, [faults[order]], spent, styles.get(name, "normal"))
        for name, order in (orders | {"Best order": np.argsort(~faults)}).items()
    )
    title = "Faults found on the attacked pool"
    caption = "RAUC is the area under a curve over the area under the best order's."
    return chart(f"found-{subject}", title, "Inputs labelled", "Faults found", curves, caption, tab=subject)
