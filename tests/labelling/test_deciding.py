import itertools
from xml.etree import ElementTree

import numpy as np
import pytest

import faultsift as fs
from faultsift.labelling.audit.estimation import Quantity
from faultsift.labelling.audit.sampling import Round
from faultsift.labelling.audit.sequential import _capital
from faultsift.labelling.comparison import compare
from tests.labelling.pools import TASKS, answer, holds, judge, rare_filter, truths, two_models, with_errors


@pytest.mark.parametrize("task", TASKS)
def test_the_audit_draws_disputes_and_ends_at_the_exact_change(task):
    old, new = two_models(task, 2000)
    fixed, broken = (old.faults & ~new.faults).sum(), (new.faults & ~old.faults).sum()
    campaign, truth = fs.Campaign(new.without_labels(), "random", baseline=old), (fixed - broken) / 2000
    judge(campaign, new, campaign.next(30))
    assert not campaign.change().supported and holds(campaign.change(), truth)
    drawn = judge(campaign, new, campaign.audit(60))
    assert new.task.differ(old, new)[new.rows(drawn)].all()
    fixed_time, watched = campaign.change(), campaign.change(anytime=True)
    assert watched.low < fixed_time.low <= truth <= fixed_time.high <= watched.high
    assert fixed_time.fixed - fixed_time.broken == pytest.approx(2000 * fixed_time.value)
    judge(campaign, new, campaign.audit(2000))
    change = campaign.change()
    assert (change.low, change.high, change.fixed, change.broken) == pytest.approx(
        (truth, truth, fixed, broken)
    )
    assert campaign.decide(drop=0).verdict == "pass" and not campaign.accuracy().audited
    assert len(campaign.audit(25, among=new.ids)) == 25
    assert compare(old, new).change.value == pytest.approx(truth)


def test_a_verdict_on_the_baseline_is_asked_for_separately():
    old, new = (fs.Outputs(output=texts) for texts in (["a", "b", "c"], ["a", "B", "C"]))
    campaign = fs.Campaign(new, "random", baseline=old)
    assert sorted(campaign.audit(5)) == ["1", "2"]
    campaign.record({"1": "pass", "2": "pass"}, baseline={"1": "fail"})
    assert [campaign.baseline_verdict(name) for name in "012"] == [None, "fail", None]
    assert (campaign.change().low, campaign.change().high) == pytest.approx((1 / 3, 2 / 3))


def test_a_gamblers_mean_capital_at_the_truth_is_at_most_one():
    values, strata = (
        np.array([1, 1, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0.0]),
        [range(1, 3), range(3, 6), range(6, 12)],
    )
    frame, member = np.ones(12, dtype=bool), np.arange(13) < 12
    for sign in (1, -1):
        capitals = []
        for rows in itertools.product(*strata):
            known = np.isin(np.arange(12), [0, *rows])
            quantity = Quantity(values * known, np.where(known, values, 1), 0, 1)
            round_ = Round(frame, np.array([0]), np.array(rows), np.arange(3), np.array([2, 3, 6]), 1, 3)
            totals, logs = _capital([round_], [True], member, quantity if sign > 0 else quantity.negated())
            capitals.append(np.exp(np.interp(sign * values.sum(), totals, logs[0])))
        assert 0.7 < np.mean(capitals) <= 1.001


def test_the_watched_interval_only_narrows_and_the_gate_follows_it():
    pool, truth = with_errors(3000, margin=5)
    campaign, exact, seen = fs.Campaign(pool, "gini"), np.mean(truth == pool.predicted), []
    before = campaign.decide(accuracy=exact - 0.05)
    assert before.verdict == "undecided" and before.labels_needed >= 20
    for _ in range(12):
        answer(campaign, truth, campaign.next(50, audit_share=0.8))
        seen.append(campaign.accuracy(anytime=True))
    assert all(holds(one, exact) for one in seen)
    assert (
        np.diff([one.low for one in seen]).min() > -1e-3 and np.diff([one.high for one in seen]).max() < 1e-3
    )
    verdicts = [campaign.decide(accuracy=exact + step).verdict for step in (-0.05, -0.002, 0.03)]
    assert verdicts == ["pass", "undecided", "fail"]
    campaign.audit(200)  # a batch that is still out takes nothing back
    assert campaign.accuracy(anytime=True).low == pytest.approx(seen[-1].low, abs=1e-3)
    assert campaign.accuracy().high - campaign.accuracy().low < 0.06


def test_the_labels_needed_are_a_range_that_holds_and_narrows():
    pool = rare_filter(3000, skill=3, shift=3)
    campaign, ranges, spent = fs.Campaign(pool.without_labels(), "gini"), {}, 0
    while (decision := campaign.decide(require="recall:rare >= 0.8")).verdict == "undecided":
        ranges[spent] = fewest, most = decision.labels_range
        assert fewest <= decision.labels_needed <= most and f"to {most:,} more labels" in decision.headline()
        spent += len(judge(campaign, pool, campaign.audit(100)))
    assert decision.verdict == "pass" and decision.labels_range == (0, 0) and spent > 500
    assert all(fewest <= spent - before < most + 100 for before, (fewest, most) in ranges.items())
    assert ranges[0] == (20, 3000) and ranges[spent - 100][1] < 1000


def test_a_decision_as_junit_and_markdown():
    old, new = two_models("classification")
    campaign = fs.Campaign(new.without_labels(), "gini", baseline=old)
    judge(campaign, new, campaign.audit(600))
    decision = campaign.decide(accuracy=0.85, drop=0.01)
    suite = ElementTree.fromstring(decision.to_junit())[0]
    assert [suite.get(name) for name in ("tests", "failures", "errors")] == ["2", "0", "1"]
    assert "| A drop of at most 1% from the baseline | pass |" in decision.to_markdown()
    assert campaign.decide(accuracy=0.999, drop=0.01).verdict == "fail"
    for options, message in (({}, "nothing to decide"), ({"accuracy": 90}, "from 0 to 1")):
        with pytest.raises(fs.FaultsiftError, match=message):
            campaign.decide(**options)
    with pytest.raises(fs.FaultsiftError, match="no baseline"):
        fs.Campaign(new, "gini").change()


@pytest.mark.parametrize("left_empty", [False, True])
def test_passing_over_faults_cannot_flatter_the_model(left_empty):
    pool, truth = with_errors(3000)
    honest, shy = fs.Campaign(pool, "gini"), fs.Campaign(pool, "gini")
    ids = answer(honest, truth, honest.audit(200))
    hard = [name for name in shy.audit(200) if truth[int(name)] != pool.predicted[int(name)]][::2]
    answer(shy, truth, set(ids) - set(hard))
    shy.skip([] if left_empty else hard)
    assert shy.accuracy().value == pytest.approx(honest.accuracy().value)


def test_skipped_audit_inputs_are_asked_once_more_and_their_cost_is_told():
    pool, truth = with_errors(3000)
    campaign = fs.Campaign(pool, "gini")
    ids = campaign.audit(200)
    answer(campaign, truth, ids[10:])
    campaign.skip(ids[:10])
    before = campaign.accuracy()
    assert (
        before.skipped == 10
        and "10 unanswered (10 skipped), which widen" in campaign.status().lines()["Audit"]
    )
    assert answer(campaign, truth, campaign.audit(9)) == ids[:9]
    campaign.skip(campaign.audit(1))
    assert ids[9] not in campaign.release(campaign.audit(30)) and campaign.claim(ids[9]) == ids[9:10]
    answer(campaign, truth, ids[9:10])
    after = campaign.accuracy()
    assert (before.high - before.low) - (after.high - after.low) == pytest.approx(
        before.unanswered_cost, rel=0.3
    )


def test_one_audit_label_shows_no_figure():
    pool, truth = with_errors(3000, margin=9)
    campaign = fs.Campaign(pool, "gini")
    answer(campaign, truth, campaign.audit(1))
    lines = campaign.status().lines()
    assert (
        not campaign.accuracy().supported
        and "too few" in lines["Accuracy"]
        and "about" not in lines["Faults left"]
    )


def test_compare_estimates_from_its_own_list_and_never_from_chosen_labels():
    labelled_old, labelled = two_models("classification", 3000)
    old, new = labelled_old.without_labels(), labelled.without_labels()
    truth = labelled_old.faults.mean() - labelled.faults.mean()
    chosen = compare(old, new, truths(labelled, compare(old, new, method="gini", budget=100).disputed))
    assert not chosen.change.supported and holds(chosen.change, truth) and "unknown" in chosen.lines()[0]
    listed = compare(old, new, budget=100).disputed
    fair = compare(old, new, truths(labelled, listed[:50] + listed[51:]))
    assert (fair.change.supported, fair.change.audited, fair.disputed[0]) == (True, 99, listed[50])
    assert 0 < fair.change.low <= truth <= fair.change.high
    campaign = fs.Campaign(new, "gini", baseline=old)
    judge(campaign, labelled, campaign.audit(100))
    assert compare(old, new, campaign=campaign).change == campaign.change()


def test_compare_names_the_class_and_the_slice_that_got_worse():
    rng = np.random.default_rng(0)
    truth, shop = rng.integers(3, size=2000), rng.choice(list("abcdefgh"), 2000)
    wrong_old, wrong_new = rng.random(2000) < 0.1, (shop == "c") & (truth == 2) | (rng.random(2000) < 0.02)
    old, new = (
        fs.Outputs(logits=np.eye(3)[(truth + wrong) % 3], labels=truth, attributes={"shop": shop})
        for wrong in (wrong_old, wrong_new)
    )
    worse = {one.description: one for one in compare(old, new).worse}
    inside = next(one for name, one in worse.items() if "shop" in name and "c" in name.split("shop")[1])
    assert inside.broken == (wrong_new & ~wrong_old & (shop == "c")).sum()
    assert worse["the class 2"].fixed == (wrong_old & ~wrong_new & (truth == 2)).sum()
    assert "the class 0" not in worse


def test_fixed_and_broken_are_exact_with_every_label_even_beside_an_audit():
    old, new = two_models("classification")
    for seed in range(5):
        campaign = fs.Campaign(new.without_labels(), method="gini", baseline=old, seed=seed)
        campaign.audit(30)
        change = compare(old, new, campaign=campaign).change
        assert change.fixed == pytest.approx((old.faults & ~new.faults).sum())
        assert change.broken == pytest.approx((new.faults & ~old.faults).sum())
