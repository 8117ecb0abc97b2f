"""Whether the intervals that decisions rest on hold: for the change, when watched, and across a carry.

The pools are those of `benchmarks.audit`. The two models compared are ``cifar10`` and ``cifar10_vgg16``, or
else made up. Runs on those pools call the campaign's own sampler and estimators on arrays, and the first is
checked against a real `Campaign`. The others are real campaigns.
"""

import logging
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from benchmarks.audit import plain_sample, pools
from benchmarks.harness import Figure, report
from faultsift.labelling.audit.accuracy import Audit
from faultsift.labelling.audit.estimation import Quantity
from faultsift.labelling.audit.sampling import Sampler, round_generator
from faultsift.labelling.audit.sequential import lower_bound
from faultsift.labelling.baseline import Baseline
from faultsift.labelling.campaign import Campaign
from faultsift.labelling.estimates.assessment import Assessment
from faultsift.metrics.doubt import doubt
from faultsift.outputs.table import Outputs
from tests.labelling.pools import TASKS, answer, holds, judge, two_models

RUNS = 500
WATCHED_RUNS = 200
CARRIED_RUNS = 150


def change(old: Outputs, new: Outputs, names: str) -> Iterator[Figure]:
    gains = old.faults * 1.0 - new.faults
    baseline, none = Baseline(old, new), np.zeros(len(new), dtype=bool)
    sampler, doubts, runs = baseline.sampler(np.arange(len(new))), doubt(new), []
    for seed in range(RUNS):
        drawn = replace(sampler.draw(baseline.disputed, ~none, 100, round_generator(seed, 0)), disputes=True)
        known = np.bincount(drawn.rows, minlength=len(new)) > 0
        labels, audit = np.where(known, new.labels, -1), Audit([drawn], known, none, none)
        runs.append(Assessment(new, doubts, labels, audit, baseline).change(0.95, anytime=False))
    campaign = Campaign(new.without_labels(), "gini", baseline=old)
    judge(campaign, new, campaign.audit(100))
    if campaign.change() != runs[0]:
        raise AssertionError("A real campaign's change differs from the simulated one.")
    values, paired = np.array([run.value for run in runs]), gains.var() / 100 * (1 - 100 / len(new))
    how = (
        f"{RUNS} seeded audits of 100 labels, {names}: {(gains > 0).sum()} fixed and {(gains < 0).sum()} "
        f"broken among {baseline.disputed.sum()} disputes."
    )
    right, held = np.sign(values) == np.sign(gains.mean()), [holds(run, gains.mean()) for run in runs]
    yield Figure("Changes with the right sign", 100 * right.mean(), "%", "at least", 93, how)
    yield Figure(
        "95 % intervals that hold the change", 100 * np.mean(held), "%", "at least", 94, "The same runs."
    )
    less = paired / np.mean((values - gains.mean()) ** 2)
    how = "The same runs, against the exact variance of 100 paired labels drawn from the whole pool."
    yield Figure("Less squared error than a paired random sample", less, "times", "at least", 20, how)


def watch(pool: Outputs, truth: np.ndarray) -> tuple[float, float, float]:
    """The percentages of runs that ever miss and that pass a bar just too high, and the width's ratio.

    The bounds only ever narrow, so those after 1,000 labels have missed if any look before them has.
    """
    faults, doubts, everything = truth != pool.predicted, doubt(pool), np.ones(len(pool), dtype=bool)
    sampler, misses, halfway = Sampler.of_faults(np.arange(len(pool)), doubts), [], []
    for seed in range(WATCHED_RUNS):
        free, rounds, drawn = everything.copy(), [], 0
        while drawn < 1000:
            count = max(10, int(0.1 * drawn))
            rounds.append(sampler.draw(everything, free, count, round_generator(seed, len(rounds))))
            if drawn < 500 <= drawn + count and seed < 30:
                begun, known = replace(rounds[-1], used=500 - drawn), ~free
                known[begun.drawn] = True
                audit = Audit([*rounds[:-1], begun], known, ~everything, ~everything)
                halfway.append(audit.accuracy(faults & known, doubts, 0.95, anytime=True))
            free[rounds[-1].rows], drawn = False, drawn + count
        seen = Quantity(1.0 * (faults & ~free), 1.0 * (faults | free), 0, 1)
        least, most = (
            lower_bound(rounds, everything, seen, 0.025),
            -lower_bound(rounds, everything, seen.negated(), 0.025),
        )
        misses.append((not least <= faults.sum() <= most, most < faults.sum()))
    campaign = Campaign(pool, "gini")
    for _ in range(50):
        answer(campaign, truth, campaign.audit(10))
    if campaign.accuracy(anytime=True) != halfway[0]:
        raise AssertionError("A real campaign's watched interval differs from the simulated one.")
    width = np.mean([one.high - one.low for one in halfway]) / plain_sample(len(pool), faults.sum(), 500)[0]
    return *(100 * np.mean(misses, axis=0)), width


def watched(labelled: dict[str, Outputs]) -> Iterator[Figure]:
    results = {}
    for name, pool in labelled.items():
        results[name] = watch(pool.without_labels(), pool.labels)
        sure = np.flatnonzero(~pool.faults & (doubt(pool) <= np.median(doubt(pool))))
        rows, worse = (
            np.random.default_rng(0).choice(sure, int(0.03 * len(pool)), replace=False),
            pool.labels.copy(),
        )
        worse[rows] = (worse[rows] + 1) % len(pool.classes)
        results[f"{name} + 3 %"] = watch(pool.without_labels(), worse)
    figures = (
        (
            "Watched 95 % intervals that ever miss",
            "%",
            5,
            f"{WATCHED_RUNS} runs with a look after every 10 of 1,000 labels. Each pool is also tried with 3 "
            "% more faults among its surer half",
        ),
        ("Gates that pass with the truth just below the bar", "%", 5, "the same runs"),
        ("Watched width at 500 labels against Clopper-Pearson's", "times", 1.6, "30 of those runs"),
    )
    for column, (what, unit, target, runs) in enumerate(figures):
        each = "; ".join(f"{name} {result[column]:.3g}" for name, result in results.items())
        how = f"The worst pool, over {runs}."
        yield Figure(
            what, max(result[column] for result in results.values()), unit, "at most", target, how, each
        )


def every_task() -> Iterator[Figure]:
    """Each round follows labels that were picked for being faults, and skips a few of its draws at first."""
    held: dict[str, list[bool]] = {}
    for task in TASKS:
        old, new = two_models(task, 2000)
        truths = {"accuracy": 1 - new.faults.mean(), "change": old.faults.mean() - new.faults.mean()}
        for seed in range(RUNS):
            campaign, rng = (
                Campaign(new.without_labels(), "random", seed=seed, baseline=old),
                np.random.default_rng(seed),
            )
            for among in (new.ids, None, new.ids):
                judge(campaign, new, new.ids[rng.choice(np.flatnonzero(new.faults), 10, replace=False)])
                drawn = campaign.audit(60, among=among)
                campaign.skip(skipped := [name for name in drawn[:3] if among is None or rng.random() < 0.1])
                judge(campaign, new, [name for name in drawn if name not in skipped] + skipped[1:])
            accuracy = campaign.accuracy()
            held.setdefault(f"{task} accuracy", []).append(holds(accuracy, truths["accuracy"]))
            held.setdefault(f"{task} change", []).append(holds(campaign.change(), truths["change"]))
            if accuracy.error:
                held.setdefault("mean error", []).append(
                    holds(accuracy.error, np.abs(new.value - new.labels).mean())
                )
    each = "; ".join(f"{name} {100 * np.mean(runs):.1f}" for name, runs in held.items())
    how = (
        f"The worst, over {RUNS} campaigns on made-up pools of 2,000 with heavy-tailed errors, which mix 30 "
        f"chosen faults, 120 audit labels, 60 disputes and a few skips."
    )
    yield Figure(
        "95 % intervals that hold, for every task",
        100 * min(map(np.mean, held.values())),
        "%",
        "at least",
        94,
        how,
        each,
    )


def carried() -> Iterator[Figure]:
    """Week by week the data get harder. The first batch leaves in the last week."""
    models = two_models("classification", 3000)
    order = np.argsort(models[0].faults + 3 * np.random.default_rng(0).random(3000))
    weeks = [
        models[model].take(order[500 * (week == 6) : 500 * week])
        for week, model in enumerate([0, 0, 1, 1, 0, 0], 1)
    ]
    held, missed = [], []
    for seed in range(CARRIED_RUNS):
        campaign, looks = Campaign(weeks[0].without_labels(), "gini", seed=seed), []
        for pool in weeks:
            campaign = campaign if pool is weeks[0] else campaign.carry(pool.without_labels())
            judge(campaign, pool, campaign.next(100, audit_share=0.7))
            looks.append(
                [holds(campaign.accuracy(anytime=watch), 1 - pool.faults.mean()) for watch in (False, True)]
            )
        held.append([look[0] for look in looks])
        missed.append(not all(look[1] for look in looks))
    by_week = 100 * np.mean(held, axis=0)
    how = (
        f"The worst week, over {CARRIED_RUNS} campaigns that begin on 500 made-up inputs and are carried "
        "through five ever harder batches of 500, two retrainings and the loss of the first batch, with 30 "
        "greedy and 70 audit labels a week."
    )
    each = ", ".join(f"{share:.1f}" for share in by_week)
    yield Figure("95 % intervals that hold across carries", by_week.min(), "%", "at least", 94, how, each)
    yield Figure(
        "Watched intervals that ever miss across carries",
        100 * np.mean(missed),
        "%",
        "at most",
        5,
        "The same runs.",
    )


def figures() -> Iterator[Figure]:
    labelled = {
        name.split(" (")[0] if "made up" not in name else name: pool.with_labels(truth)
        for name, pool, truth in pools()
    }
    if {"cifar10", "cifar10_vgg16"} <= labelled.keys():
        yield from change(labelled["cifar10"], labelled["cifar10_vgg16"], "cifar10_vgg16 against cifar10")
    else:
        yield from change(*two_models("classification", 10_000), "on made-up models")
    yield from watched(labelled)
    yield from every_task()
    yield from carried()


if __name__ == "__main__":
    logging.getLogger("faultsift").setLevel(logging.ERROR)
    report("deciding", "Deciding whether to ship", figures())
