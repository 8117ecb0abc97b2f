"""A user who labels a batch, looks at the slices, and does what the page says."""

import numpy as np
from scipy.special import expit

import faultsift as fs
from tests.labelling.pools import judge


def orders(seed, *, doubted=True, shuffled=False):
    """A pool of 1,200, an older model, and the outlet's 112 inputs, of which 69 % fail against 15.5 %.

    If the slice is `doubted`, the model is less sure there. Otherwise its confidence gives nothing away.
    """
    rng = np.random.default_rng(seed)
    shop = rng.permutation(np.r_[["outlet"] * 112, rng.choice(["north", "south", "east", "west"], 1088)])
    inside, faults = shop == "outlet", np.zeros(1200, bool)
    doubt = expit(rng.normal(-1.2, 1.5, 1200) + 2.0 * doubted * inside) / 2
    for rows, count in ((np.flatnonzero(inside), 77), (np.flatnonzero(~inside), 169)):
        faults[
            rng.choice(rows, count, replace=False, p=(doubt[rows] + 0.05) / (doubt[rows] + 0.05).sum())
        ] = 1
    if shuffled:
        faults = rng.permutation(faults)
    predicted = rng.integers(2, size=1200)
    attributes = {
        "shop": shop,
        "device": rng.choice(["ios", "web", "tv"], 1200),
        "age": rng.normal(40, 12, 1200),
    }
    probs, ids = np.where(predicted, 1 - doubt, doubt), [f"o{row}" for row in range(1200)]
    pool = fs.Outputs(probs=probs, labels=predicted ^ faults, attributes=attributes, ids=ids)
    differs = rng.random(1200) < np.where(faults, 0.4, 0.06)
    return pool, fs.Outputs(probs=np.where(differs, 1 - probs, probs), attributes=attributes, ids=ids), inside


def begin(pool, baseline, seed, method=None, **options):
    """A campaign after 60 labels, with the audit share of the command line and the app."""
    campaign = fs.Campaign(pool.without_labels(), method, baseline=baseline, seed=seed, **options)
    for _ in range(3):
        judge(campaign, pool, campaign.next(20, audit_share=0.2))
    return campaign


def follow(campaign, pool, among=None):
    """The slices before and after each of two lots of 30 labels `among` some ids, or the first in doubt."""
    for _ in range(2):
        yield (found := campaign.slices())
        doubtful = found["ids"][found["status"].isin(["suspected", "open"])]
        if among is None and doubtful.empty:
            judge(campaign, pool, campaign.next(30, audit_share=0.2))
        else:
            judge(campaign, pool, campaign.audit(30, among=doubtful.iloc[0] if among is None else among))
    yield campaign.slices()
