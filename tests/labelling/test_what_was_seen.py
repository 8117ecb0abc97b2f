"""Audit inputs that nobody saw, those that were passed over, and answers that were looked at again."""

from dataclasses import replace

import numpy as np
import pytest

import faultsift as fs
from benchmarks.audit import plain_sample
from tests.labelling.pools import holds, judge, rare_filter, slipping

POOL = rare_filter(3000, share=0.4, skill=1.5)
TRUTH = 1 - POOL.faults.mean()


def begun(count=65, **options):
    campaign = fs.Campaign(POOL.without_labels(), "gini", **options)
    for _ in range(count):
        judge(campaign, POOL, campaign.audit(1))
    return campaign


def figure(campaign):
    found = [campaign.accuracy(), campaign.accuracy(anytime=True), campaign.estimate("recall:rare")]
    return pytest.approx([(one.low, one.value, one.high)[at] for one in found for at in range(3)], abs=1e-4)


@pytest.mark.parametrize("fate", ["released", "expired", "held", "outstanding", "carried"])
def test_inputs_that_nobody_saw_do_not_move_the_figure(fate):
    campaign = begun()
    before = figure(campaign).expected
    campaign.next(16, audit_share=0.5, by="ana", lease={"expired": 0, "held": 900}.get(fate))
    if fate == "released":
        campaign.release()
    assert before == figure(campaign.carry(campaign.pool) if fate == "carried" else campaign)


def test_the_empty_end_of_a_batch_is_unseen_and_a_gap_in_it_was_passed_over():
    ended, gappy, honest = (fs.Campaign(POOL.without_labels(), "gini") for _ in range(3))
    for campaign in (ended, gappy, honest):
        ids = campaign.next(400, audit_share=0.7, by="ana")
    judge(ended, POOL, ids[:200])
    found = ended.accuracy()
    assert found.supported and holds(found, TRUTH) and found.high - found.low < 0.2
    judge(honest, POOL, ids)
    judge(gappy, POOL, [name for name in ids if not POOL.faults[int(name)] or name == ids[-1]])
    gappy.release()
    assert gappy.accuracy().low <= honest.accuracy().low + 1e-9
    assert gappy.accuracy().value < honest.accuracy().value + 0.05


def test_the_figure_stays_once_it_has_come():
    campaign, shown = fs.Campaign(POOL.without_labels(), "gini"), []
    for _ in range(40):
        held = campaign.next(6, audit_share=0.5, lease=900)
        shown.append(campaign.accuracy(anytime=True).supported)
        judge(campaign, POOL, held[:4])
        campaign.release()
    assert shown == sorted(shown) and 10 < shown.index(True) < 25


def test_early_watched_intervals_are_little_wider_than_a_plain_samples():
    pool, widths = rare_filter(3000, share=0.3, skill=2.8), []
    for seed in range(10):
        campaign = fs.Campaign(pool.without_labels(), "gini", seed=seed)
        for _ in range(10):
            judge(campaign, pool, campaign.audit(10))
            widths.append((found := campaign.accuracy(anytime=True)).high - found.low)
    for count, most in ((50, 1.5), (100, 1.3)):
        assert np.mean(widths[count // 10 - 1 :: 10]) < most * plain_sample(3000, pool.faults.sum(), count)[0]


def test_reviewing_only_answers_against_the_model_does_not_flatter_it():
    runs = [slipping(POOL, 1000, 0.1, seed) for seed in range(8)]
    assert all(holds(campaign.accuracy(), TRUTH) for campaign in runs)
    assert all(campaign.decide(accuracy=TRUTH + 0.001).verdict != "pass" for campaign in runs)
    unaware = [replace(now, audit=replace(now.audit, slips=0)) for now in (one.assess() for one in runs)]
    assert sum(now.accuracy(0.95, anytime=False).low > TRUTH for now in unaware) >= 4
    assert slipping(POOL, 1000, 0.1, 0, review_all=True).assess().audit.slips == 0


@pytest.mark.parametrize("undo", [False, True])
def test_a_slip_that_is_mended_at_once_simply_counts(undo):
    campaign = fs.Campaign(POOL.without_labels(), "gini")
    for number in range(65):
        ids = campaign.audit(1)
        if number % 4 == 0:
            campaign.record({ids[0]: 1 - POOL.labels[int(ids[0])]})
            campaign.undo(ids if undo else [])
        judge(campaign, POOL, ids)
    assert figure(begun()).expected == figure(campaign)
