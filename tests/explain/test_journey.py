import numpy as np
import pytest

import faultsift as fs
from tests.explain.journey import begin, follow, orders
from tests.explain.planted import overlap
from tests.labelling.pools import judge

OUTLET = "description == 'shop = outlet'"


@pytest.mark.parametrize("baseline", [False, True])
def test_the_pages_advice_confirms_a_real_slice(baseline):
    confirmed, held = 0, 0
    for seed in range(10):
        pool, old, inside = orders(seed)
        *_, found = follow(begin(pool, old if baseline else None, seed), pool)
        best = max(found.itertuples(), key=lambda each: each.confirmed * overlap(pool.rows(each.ids), inside))
        confirmed += best.confirmed and overlap(pool.rows(best.ids), inside) >= 0.5
        held += (
            best.elsewhere_low <= np.delete(pool.faults, pool.rows(best.ids)).mean() <= best.elsewhere_high
        )
    assert min(confirmed, held) >= 8


def test_the_same_advice_confirms_nothing_in_shuffled_faults():
    for seed in range(8):
        pool, old, _ = orders(seed, shuffled=True)
        lists = follow(begin(pool, old if seed % 2 else None, seed), pool)
        assert not any(found["confirmed"].any() for found in lists)


@pytest.mark.parametrize("baseline", [False, True])
def test_labels_inside_a_slice_leave_the_rest_as_it_was(baseline):
    pool, old, inside = orders(1)
    campaign = begin(pool, old if baseline else None, 1)
    columns = ["elsewhere", "elsewhere_low", "elsewhere_high"]
    before = campaign.slices().query(OUTLET)[columns].to_numpy()
    judge(campaign, pool, pool.ids[inside][:70])
    np.testing.assert_allclose(campaign.slices().query(OUTLET)[columns].to_numpy(), before, atol=0.01)
    assert before.shape == (1, 3)


def test_without_a_campaign_a_much_labelled_slice_stays_in_the_list():
    pool, _, inside = orders(0, doubted=False)
    known = (np.arange(1200) < 40) | (inside & (np.arange(1200) < 900))
    found = fs.slices(pool.with_labels(np.where(known, pool.labels, -1), encoded=True)).iloc[0]
    assert found.description == "shop = outlet" and found.elsewhere < 0.3


def test_a_tested_slice_stays_listed_until_and_after_it_is_cleared(tmp_path):
    pool, _, _ = orders(0, shuffled=True)
    ids, states = pool.ids[pool.attributes["device"] == "tv"].tolist(), []
    begin(pool, None, 0, path=tmp_path / "c.sqlite").close()
    for count in (4, 200):
        with fs.Campaign(pool.without_labels(), path=tmp_path / "c.sqlite") as campaign:
            judge(campaign, pool, campaign.audit(count, among=ids))
        with fs.Campaign(pool.without_labels(), path=tmp_path / "c.sqlite") as campaign:
            states += [one.status for one in campaign.slices(limit=1).itertuples() if one.ids == ids]
    assert states == ["open", "cleared"]


def test_one_input_at_a_time_draws_outside_too():
    pool, old, inside = orders(2)
    campaign = begin(pool, old, 2)
    drawn = [
        name for _ in range(20) for name in judge(campaign, pool, campaign.audit(1, among=pool.ids[inside]))
    ]
    assert 10 <= inside[pool.rows(drawn)].sum() <= 14


def test_a_pools_own_labels_keep_its_slices_exact():
    pool, _, _ = orders(0)
    campaign = fs.Campaign(pool, "gini")
    campaign.next(20, audit_share=0.2)
    assert campaign.slices().equals(fs.slices(pool))
