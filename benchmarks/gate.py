"""Whether a gate's count of further labels is honest, and whether it tells pasted labels from true ones.

Run it with ``python -m benchmarks.gate``. The ranges were tuned on other seeds. The test of pasting was
designed with these pools in view.
"""

import logging
from collections.abc import Iterator

import numpy as np

from benchmarks.audit import pools
from benchmarks.harness import Figure, report
from faultsift import Campaign, Outputs
from faultsift.labelling.gate.pasted import seems_pasted
from tests.labelling.pools import MADE_UP, answer, judge, rare_filter, two_models, with_errors

SEEDS = range(10, 13)
BATCHES = 30


def gates(seed: int) -> Iterator[tuple[Outputs, Outputs | None, str]]:
    """Labelled pools, with any baseline, and requirements at several distances from the truth."""
    metrics = [(rare_filter(3000, skill=3, shift=3, seed=seed), "recall:rare", 0.15)]
    metrics += [
        (rare_filter(3000, share=0.15, seed=seed), f"{name}:rare", 0.1) for name in ("precision", "f1")
    ]
    for name in ("4 % errors, calibrated", "9 % errors, overconfident"):
        pool, truth = with_errors(3000, seed=seed, **MADE_UP[name])
        metrics.append((pool.with_labels(truth), "accuracy", 0.03))
    old, new = two_models("classification", 3000, seed)
    for step in (-2, -1, -0.3, 0.3, 1):
        for pool, metric, unit in metrics:
            if (bar := Campaign(pool, "gini").estimate(metric).value + step * unit) < 1:
                yield pool, None, f"{metric} >= {bar}"
        yield new, old, f"drop(accuracy) <= {new.faults.mean() - old.faults.mean() - step / 100}"


def needs() -> Iterator[Figure]:
    """A gate is asked after each batch, so the true need is known only to within the last one."""
    misses, widths = [], []
    for seed in SEEDS:
        for pool, old, text in gates(seed):
            campaign, spent, looks = Campaign(pool.without_labels(), "gini", seed=seed, baseline=old), 0, []
            while (decision := campaign.decide(require=text, allow_collapse=True)).verdict == "undecided":
                looks.append((spent, *decision.labels_range))
                spent += len(judge(campaign, pool, campaign.audit(max(20, spent // 4))))
            misses += [(looks[-1][0] - at >= most, spent - at < fewest) for at, fewest, most in looks]
            widths += [most / fewest for at, fewest, most in looks if at >= 100]
    how = (
        f"{len(misses):,} undecided looks at gates on accuracy, recall, precision, F1 and a drop, with "
        "made-up pools of 3,000 and batches of a quarter of the labels so far."
    )
    more, fewer = 100 * np.mean(misses, axis=0)
    yield Figure("Gates that need more labels than their range", more, "%", "at most", 5, how)
    yield Figure("Gates that need fewer", fewer, "%", "at most", 10, how)
    how = "The median of those looks, from 100 labels on."
    yield Figure("The top of a range against its bottom", np.median(widths), "times", "at most", 10, how)


def is_told(pool: Outputs, truth: np.ndarray, seed: int, share: float, honest: bool) -> bool:
    """Whether a batch seems pasted. It is, unless it is `honest`."""
    campaign = Campaign(pool, "gini", seed=seed)
    ids = campaign.next(200, audit_share=share)
    answer(campaign, truth if honest else pool.predicted, ids)
    return seems_pasted(campaign.assess()) is not None


def pasted() -> Iterator[Figure]:
    models = list(pools())
    cases = (
        ("Honest batches taken for pasted", (0.2, 1), True, "at most", 1),
        ("Pasted batches told, a fifth of them audit", (0.2,), False, "at least", 95),
        ("Pasted batches told, all audit", (1,), False, "at least", 75),
    )
    how = f"{BATCHES} batches of 200 on each of the pools of `audit`, which also shaped the test."
    for what, shares, honest, bound, target in cases:
        told = {
            name: np.mean(
                [is_told(*model, seed, share, honest) for seed in range(BATCHES) for share in shares]
            )
            for name, *model in models
        }
        each = "; ".join(f"{name} {100 * one:.0f}" for name, one in told.items())
        yield Figure(what, 100 * np.mean(list(told.values())), "%", bound, target, how, each)


if __name__ == "__main__":
    logging.getLogger("faultsift").setLevel(logging.ERROR)
    report("gate", "The gate's advice and its distrust", (*needs(), *pasted()))
