"""How often the audit's interval holds the true accuracy, and what it gains on a plain random sample.

The pools are the mirror's ``published_outputs/*.npz``. Without a mirror they are made up.
The runs call the campaign's own sampler and estimator on arrays, which spares a thousand set-ups of the
ranker; the first run of each plan is checked against a real `Campaign`.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.stats import beta, hypergeom

from benchmarks.harness import MIRROR, Figure, report
from faultsift.core.arrays import Floats, Ints
from faultsift.labelling.audit.accuracy import Accuracy, Audit
from faultsift.labelling.audit.sampling import Sampler, round_generator
from faultsift.labelling.campaign import Campaign
from faultsift.metrics.doubt import doubt
from faultsift.outputs.read import read_outputs
from faultsift.outputs.rows import mask_of
from faultsift.outputs.table import Outputs
from faultsift.ranking.base import RANKERS, Evidence
from faultsift.ranking.selector import Selector
from tests.labelling.pools import MADE_UP, answer, with_errors

RUNS = 1_000
AUDIT = 200
BATCH = 25


@dataclass(frozen=True)
class Plan:
    """`rounds` times: label `greedy` inputs by `method`, then audit. Several rounds need a static method."""

    name: str
    method: str
    greedy: int
    rounds: int = 1
    unanswered: bool = False
    """Whether every audit input that is a fault is left without an answer."""


FIRST = Plan("audit first", "sift", 0)
AFTER = Plan("after 300 greedy labels", "sift", 300)
PLANS = [
    FIRST,
    AFTER,
    Plan("in 4 rounds, each after 75 greedy labels", "gini", 75, rounds=4),
    Plan("with the faults left unanswered", "gini", 0, unanswered=True),
]


class Trial:
    """One plan on one pool. Every run shares the greedy order of seed 0, and draws its own audit."""

    def __init__(self, plan: Plan, evidence: Evidence, truth: Ints) -> None:
        self.plan, self.pool, self.truth = plan, evidence.pool, truth
        self.faults, self.doubts = truth != self.pool.predicted, doubt(self.pool)
        selector = Selector(RANKERS.create(plan.method), evidence, 0)
        for _ in range(plan.greedy // BATCH if plan.rounds == 1 else 0):
            rows = selector.next(BATCH)
            selector.tell(rows, truth[rows])
        self.frame = np.ones(len(truth), dtype=bool)
        self.free = selector.available.copy()
        chances = selector.scores() if plan.method == "sift" and plan.greedy else None
        self.sampler = Sampler.of_faults(np.arange(len(truth)), self.doubts, chances)
        self.order = selector.next(plan.greedy * plan.rounds + AUDIT if plan.rounds > 1 else 0)

    def run(self, seed: int) -> Accuracy:
        free, rounds, size = self.free.copy(), [], AUDIT // self.plan.rounds
        for number in range(self.plan.rounds):
            free[self.order[free[self.order]][: self.plan.greedy]] = False
            rounds.append(self.sampler.draw(self.frame, free, size, round_generator(seed, number)))
            free[rounds[-1].rows] = False
        known = ~free & ~self.faults if self.plan.unanswered else ~free
        # A campaign takes it that nobody has come to the draws after the last one that was answered.
        drawn = rounds[-1].drawn
        unseen = mask_of(drawn[np.flatnonzero(known[drawn])[-1] + 1 :], len(known))
        audit = Audit(rounds, known, ~self.frame, ~self.frame, unseen)
        return audit.accuracy(known & self.faults, self.doubts, 0.95, anytime=False)

    def check(self) -> None:
        campaign = Campaign(self.pool, self.plan.method)
        for _ in range(self.plan.rounds):
            for _ in range(self.plan.greedy // BATCH):
                answer(campaign, self.truth, campaign.next(BATCH))
            rows = self.pool.rows(campaign.audit(AUDIT // self.plan.rounds))
            answer(campaign, self.truth, self.pool.ids[rows[~(self.faults[rows] & self.plan.unanswered)]])
        if campaign.accuracy() != self.run(0):
            raise AssertionError(f"A real campaign differs from the simulated one, {self.plan.name}.")


def plain_sample(size: int, faults: int, labels: int = AUDIT) -> tuple[float, float]:
    """The mean width of Clopper and Pearson's interval on a plain random sample, and its squared error."""
    seen = np.arange(labels + 1)
    high = np.nan_to_num(beta.ppf(0.975, seen + 1, labels - seen), nan=1)
    low = np.nan_to_num(beta.ppf(0.025, seen, labels - seen + 1), nan=0)
    chances = hypergeom.pmf(seen, size, faults, labels)
    return chances @ (high - low), chances @ (seen / labels - faults / size) ** 2


def measure(pool: Outputs, truth: Ints) -> dict[Plan, Floats]:
    """For each plan: the percentage of intervals that hold, and width and squared error over plain ones."""
    evidence, right = Evidence(pool), truth == pool.predicted
    width, error = plain_sample(len(pool), np.count_nonzero(~right))
    results = {}
    for plan in PLANS:
        trial = Trial(plan, evidence, truth)
        trial.check()
        value, low, high = np.array([(run.value, run.low, run.high) for run in map(trial.run, range(RUNS))]).T
        held = (low - 1e-12 <= right.mean()) & (right.mean() <= high + 1e-12)
        squares = (value - right.mean()) ** 2
        results[plan] = np.array([100 * held.mean(), (high - low).mean() / width, squares.mean() / error])
    return results


def pools() -> Iterator[tuple[str, Outputs, Ints]]:
    if not (paths := sorted(MIRROR.glob("published_outputs/*.npz")) if MIRROR else []):
        yield from ((f"made up ({name})", *with_errors(10_000, **recipe)) for name, recipe in MADE_UP.items())
        return
    for path in paths:
        pool = read_outputs(path)
        errors = np.mean(pool.labels != pool.predicted)
        yield f"{path.stem} ({errors:.1%} errors)", pool.without_labels(), pool.labels


def figures() -> Iterator[Figure]:
    results = {name: measure(pool, truth) for name, pool, truth in pools()}

    def readings(plan: Plan, column: int, form: str) -> tuple[Floats, str]:
        values = np.array([result[plan][column] for result in results.values()])
        return values, "; ".join(
            f"{name} {value:{form}}" for name, value in zip(results, values, strict=True)
        )

    for plan in PLANS:
        held, text = readings(plan, 0, ".1f")
        how = f"The worst pool, over {RUNS:,} seeded audits of {AUDIT} labels, ranked by {plan.method}."
        what = f"95 % intervals that hold the accuracy, {plan.name}"
        yield Figure(what, held.min(), "%", "at least", 94, how, text)
    for column, what, target in ((1, "Width against Clopper-Pearson's", 1), (2, "Squared error", 0.5)):
        for plan in (FIRST, AFTER):
            ratios, text = readings(plan, column, ".2f")
            how = f"The mean over pools, of the ratio to a plain random sample of {AUDIT}."
            yield Figure(f"{what}, {plan.name}", ratios.mean(), "times", "at most", target, how, text)


if __name__ == "__main__":
    report("audit", "The audit's interval for the accuracy", figures())
