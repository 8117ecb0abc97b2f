"""What a grader adds to an audit, against a plain sample and prediction-powered inference.

The runs call the campaign's own sampler and estimator on arrays.
"""

import os
from collections.abc import Iterator

import numpy as np

import faultsift as fs
from benchmarks.audit import plain_sample
from benchmarks.harness import STORE, Figure, report
from benchmarks.opinions import SYSTEMS, replies
from faultsift.datasets.fetch import Downloader
from faultsift.labelling.audit.accuracy import Audit
from faultsift.labelling.audit.sampling import Sampler, round_generator
from faultsift.labelling.baseline import Baseline
from faultsift.labelling.choosing.live_ranker import LiveRanker
from faultsift.labelling.estimates.agreement import agreement
from faultsift.labelling.estimates.assessment import Assessment
from faultsift.metrics.doubt import doubt
from faultsift.ranking.base import Evidence
from tests.labelling.pools import holds

RUNS = int(os.environ.get("RUNS", 1000))
LABELS = 150


def audits(pool: fs.Outputs, sampler: Sampler, baseline: Baseline | None = None) -> Iterator[Assessment]:
    frame = np.ones(len(pool), dtype=bool) if baseline is None else baseline.disputed
    doubts, none = doubt(pool), np.zeros(len(pool), dtype=bool)
    for seed in range(RUNS):
        drawn = sampler.draw(frame, ~none, LABELS, round_generator(seed, 0))
        known = np.bincount(drawn.rows, minlength=len(pool)) > 0
        yield Assessment(
            pool, doubts, np.where(known, pool.labels, -1), Audit([drawn], known, none, none), baseline
        )


def level(pool: fs.Outputs) -> np.ndarray:
    """Against a plain sample: times less squared error, and the width. Then how often intervals hold."""
    with fs.Campaign(pool.without_labels()).transaction() as state:
        sampler = LiveRanker("sift", Evidence(pool), 0).audit_sampler(state, doubt(pool))
    truth, passed, runs = 1 - pool.faults.mean(), pool.grades.iloc[:, 0].to_numpy() == 1, []
    for now in audits(pool, sampler):
        found, grader = now.accuracy(0.95, anytime=False), agreement(now, None, None, 0.95)
        mistakes = (grader.missed, pool.faults & passed), (grader.false_alarms, ~pool.faults & ~passed)
        held = [holds(found, truth), *(holds(one, rows.sum()) for one, rows in mistakes)]
        runs.append([(found.value - truth) ** 2, found.high - found.low, *held])
    (width, error), means = plain_sample(len(pool), int(pool.faults.sum()), LABELS), np.mean(runs, axis=0)
    return np.array([error / means[0], means[1] / width, *100 * means[2:]])


def powered(pool: fs.Outputs) -> float:
    """The same gain of ppi_py, which tunes the grader's weight, on a plain sample."""
    from ppi_py import ppi_mean_pointestimate

    right, grades, errors = 1.0 - pool.faults, pool.grades.iloc[:, 0].to_numpy(), []
    for seed in range(RUNS):
        drawn, rest = np.split(np.random.default_rng(seed).permutation(len(pool)), [LABELS])
        errors.append(ppi_mean_pointestimate(right[drawn], grades[drawn], grades[rest]).item() - right.mean())
    return plain_sample(len(pool), int(pool.faults.sum()), LABELS)[1] / np.mean(np.square(errors))


def change(old: fs.Outputs, new: fs.Outputs) -> tuple[float, float]:
    """Times less squared error than a paired plain sample, and how often the interval holds."""
    baseline, gains = Baseline(old, new), 1.0 * old.faults - new.faults
    gains *= baseline.disputed
    found = [
        now.change(0.95, anytime=False)
        for now in audits(new, baseline.sampler(np.arange(len(new))), baseline)
    ]
    plain = gains.var() / LABELS * (1 - LABELS / len(new))
    return plain / np.mean([(one.value - gains.mean()) ** 2 for one in found]), 100 * np.mean(
        [holds(one, gains.mean()) for one in found]
    )


def figures(store: Downloader) -> Iterator[Figure]:
    heard = [replies(f"evouna/{name}+grader", store) for name in SYSTEMS]
    alone = [
        fs.Outputs(
            input=one.input,
            output=one.output,
            grades=one.grades,
            labels=one.labels.astype(bool).choose(["pass", "fail"]),
        )
        for one in heard
    ]

    def each(values: np.ndarray) -> tuple[str, str]:
        listed = ", ".join(f"{name} {value:.3g}" for name, value in zip(SYSTEMS, values, strict=True))
        return f"The mean of EVOUNA's three systems, over {RUNS:,} audits of {LABELS} labels each.", listed

    found, both, peer = (
        np.array(list(map(level, alone))),
        np.array(list(map(level, heard))),
        np.array(list(map(powered, alone))),
    )
    for what, gains, target in (
        ("With a grader: less squared error than a plain sample", found[:, 0], 3),
        ("With other systems' opinions too", both[:, 0], 3),
        ("With a grader: less squared error than ppi_py", found[:, 0] / peer, 1),
    ):
        yield Figure(what, gains.mean(), "times", "at least", target, *each(gains))
    yield Figure(
        "Width against a plain sample's", found[:, 1].mean(), "times", "at most", 0.8, *each(found[:, 1])
    )
    rng, grades = np.random.default_rng(0), [one.grades.iloc[:, 0].to_numpy() for one in alone]
    cases = {"sound": found}
    for name, spoil in (("useless", rng.permutation), ("reversed", lambda one: 1 - one)):
        cases[name] = np.array(
            [
                level(one.with_columns(grades={"bad": spoil(own)}))
                for one, own in zip(alone, grades, strict=True)
            ]
        )
    for name, results in cases.items():
        how = "The least of the pass rate's and the grader's two, over those systems. "
        how += f"The squared error is {1 / results[:, 0].mean():.2g} times a plain sample's."
        yield Figure(
            f"Intervals that hold with a {name} grader", results[:, 2:].min(), "%", "at least", 94, how
        )
    gain, held = change(alone[1], alone[0])
    how = (
        f"From ChatGPT to GPT-4, against a paired plain sample. The interval holds {held:.1f} % of the time."
    )
    yield Figure(
        "A change between two graded systems: less squared error", gain, "times", "at least", 1.5, how
    )


if __name__ == "__main__":
    report("judging", "An audit with a grader", figures(STORE))
