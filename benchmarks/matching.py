"""How often files of bare scores are matched rightly, and an audit that a model has learnt is given up.

Run it with ``python -m benchmarks.matching``. All pools are made up.
"""

from collections.abc import Iterator

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from benchmarks.harness import Figure, report
from faultsift import Campaign, Outputs
from faultsift.outputs.matching.pairing import Mismatch, Sketch, pair
from tests.labelling.pools import answer, with_errors

RUNS = 100
FORESTS = 30
SHARES = ((0.5, 0.5), (0.94, 0.06), (0.1,) * 10)


def scores(truth: np.ndarray, shares: tuple[float, ...], margin: float, rng: np.random.Generator) -> Sketch:
    """A calibrated model whose errors owe nothing to another's, which makes two agree least."""
    evidence = margin * np.eye(len(shares))[truth] + rng.normal(size=(len(truth), len(shares)))
    return Sketch.of(Outputs(logits=margin * evidence + np.log(shares)))


def refusals(size: int) -> tuple[float, float]:
    """The shares that are refused: of pairs on the same inputs, and of pairs in another order."""
    refused = np.zeros((len(SHARES), RUNS, 2), dtype=bool)
    for case, run, is_shuffled in np.ndindex(refused.shape):
        rng = np.random.default_rng([size, case, run])
        truth = rng.choice(len(SHARES[case]), size, p=SHARES[case])
        old = scores(rng.permutation(truth) if is_shuffled else truth, SHARES[case], 3, rng)
        try:
            pair(old, scores(truth, SHARES[case], 2, rng))
        except Mismatch:
            refused[case, run, is_shuffled] = True
    return tuple(100 * refused.mean(axis=(0, 1)))


def retrained(seed: int) -> tuple[bool, bool]:
    """Whether the audit survives a forest that learnt the other answers, and one that learnt all."""
    rng = np.random.default_rng(seed)
    features = rng.normal(size=(2300, 6))
    truth = (features[:, 0] + features[:, 1] * features[:, 2] + rng.normal(size=2300) > 0).astype(int)

    def captured(rows: list[int]) -> Outputs:
        forest = RandomForestClassifier(30, random_state=seed).fit(features[rows], truth[rows])
        return Outputs(probs=forest.predict_proba(features[:2000]))

    training = list(range(2000, 2300))
    campaign = Campaign(captured(training), "gini", seed=seed)
    answer(campaign, truth, campaign.next(400, audit_share=0.5))
    fair, whole = (
        [int(one.id) for one in campaign.labels() if all_ or not one.audit] for all_ in (False, True)
    )
    return tuple(campaign.carry(captured(training + rows)).accuracy().audited > 0 for rows in (fair, whole))


def edited(seed: int) -> bool:
    """Whether the audit survives a model that differs from the last in every 50th score."""
    pool, truth = with_errors(2000, seed=seed)
    campaign, probs = Campaign(pool, "gini", seed=seed), pool.probs.copy()
    answer(campaign, truth, campaign.next(200, audit_share=0.5))
    probs[::50] = 0.2 + 0.4 * np.eye(3)[pool.predicted[::50]]
    return campaign.carry(Outputs(probs=probs)).accuracy().audited > 0


def figures() -> Iterator[Figure]:
    for size in (100, 1000):
        how = f"{RUNS} seeded pairs of {size:,} rows for each of: two even classes, a rare one, ten."
        same, shuffled = refusals(size)
        yield Figure(f"Bare scores of the same {size:,} inputs, refused", same, "%", "at most", 2, how)
        yield Figure(
            "The same in another order, refused", shuffled, "%", "at least", 99 if size > 100 else 60, how
        )
    fair, learnt = 100 * np.mean([retrained(seed) for seed in range(FORESTS)], axis=0)
    how = f"{FORESTS} random forests, retrained on 200 ranked labels, or on those and 200 of the audit."
    yield Figure("Fair audits that a carry keeps", fair, "%", "at least", 95, how)
    yield Figure("Audits trained on without an export, kept", learnt, "%", "at most", 5, how)
    kept, how = 100 * np.mean(list(map(edited, range(RUNS)))), f"{RUNS} audits of 100 labels on 2,000 inputs."
    yield Figure("Fair audits kept when only every 50th score has moved", kept, "%", "at least", 97, how)


if __name__ == "__main__":
    report("matching", "Matching files", figures())
