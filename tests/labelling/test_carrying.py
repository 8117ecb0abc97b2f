from dataclasses import astuple

import numpy as np
import pytest
from hypothesis import given as for_all
from hypothesis import settings
from hypothesis import strategies as st

import faultsift as fs
from faultsift.labelling.carry import transfer
from faultsift.labelling.carry.drift import find_drift
from tests.labelling.pools import TASKS, answer, holds, judge, reviews, two_models, with_errors


def given(campaign):
    return [(one.id, one.label, one.by, one.time, one.audit) for one in campaign.labels()]


def width(interval):
    return interval.high - interval.low


def test_five_weeks_and_two_retrainings_with_kills_in_between(tmp_path, monkeypatch):
    models, path = two_models("classification", 3000), tmp_path / "c.sqlite"
    pool = models[0].take(slice(500))
    campaign = fs.Campaign(pool.without_labels(), "gini", path=path)
    for week, model in enumerate([0, 1, 1, 0, 0], 2):
        judge(campaign, pool, campaign.next(100, audit_share=0.7), by=f"week {week}")
        before, following = given(campaign), models[model].take(slice(500 * week))
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(transfer, "_hand_on", lambda *_: (_ for _ in ()).throw(KeyboardInterrupt))
            campaign.carry(following)
        stale = fs.Campaign(pool.without_labels(), path=path)
        assert given(stale) == before
        stale.carry((pool := following).without_labels()).close()
        with pytest.raises(fs.FaultsiftError, match="carried to another pool"):
            stale.next()
        campaign = fs.Campaign(pool.without_labels(), path=path)
        assert given(campaign) == before
        assert not campaign.accuracy().supported
        assert holds(campaign.accuracy(), 1 - pool.faults.mean()) and width(campaign.accuracy()) > 1 / week
    drawn = pool.rows(judge(campaign, pool, campaign.audit(50)))
    assert drawn.min() >= 2500  # the audit catches up on the newest batch
    status = campaign.status()
    assert holds(status.accuracy, 1 - pool.faults.mean()) and width(status.accuracy) < 0.09
    assert holds(campaign.accuracy(anytime=True), 1 - pool.faults.mean())
    assert [(one.inputs, one.drift) for one in status.batches] == [(500, [])] * 6
    assert holds(status.batches[5].accuracy, 1 - pool.faults[2500:].mean())
    assert len(campaign.undo(by="week 3")) == 100


@pytest.mark.parametrize("task", TASKS)
def test_a_shrunk_pool_keeps_its_audit_and_its_answers_come_back(task):
    _, pool = two_models(task)
    campaign = fs.Campaign(pool.without_labels(), "random")
    judge(campaign, pool, campaign.audit(200))
    out, part = campaign.next(5, by="ana"), pool.take(np.arange(599, 199, -1))
    shrunk = campaign.carry(part.without_labels())
    assert given(shrunk) == [one for one in given(campaign) if one[0] in part.row_of]
    assert shrunk.outstanding("ana") == [name for name in out if name in part.row_of]
    assert holds(shrunk.accuracy(), 1 - part.faults.mean()) and width(shrunk.accuracy()) < 0.2
    assert {one[:4] for one in given(shrunk.carry(pool))} == {one[:4] for one in given(campaign)}


def test_a_verdict_holds_only_for_its_output_and_then_serves_the_baseline():
    old, new = two_models("verdict")
    campaign = fs.Campaign(old.without_labels(), "random")
    ids = judge(campaign, old, campaign.audit(200))
    changed = [name for name in ids if old.output[old.row_of[name]] != new.output[new.row_of[name]]]
    moved = campaign.carry(new.without_labels(), baseline=old.without_labels())
    assert {one.id for one in moved.labels()} == set(ids) - set(changed)
    assert moved.baseline_verdict(changed[0]) == old.task.show(old.labels[old.row_of[changed[0]]])
    judge(moved, new, moved.audit(100, among=new.ids))
    assert holds(moved.accuracy(), 1 - new.faults.mean()) and width(moved.accuracy()) < 0.15


def test_an_audit_is_given_up_if_the_pool_or_the_model_has_learnt_from_it(caplog):
    pool, truth = with_errors(2000)
    pool = pool.with_labels(truth)
    campaign = fs.Campaign(pool.without_labels(), "gini")
    drawn = pool.rows(judge(campaign, pool, campaign.audit(200)))
    without_faults = pool.take(np.setdiff1d(np.arange(2000), drawn[pool.faults[drawn]]))
    assert campaign.carry(without_faults).accuracy().audited == 0
    logits = pool.logits.copy()
    logits[drawn] = 9 * np.eye(3)[truth[drawn]]
    taught = campaign.carry(fs.Outputs(logits=logits))
    assert (taught.accuracy().audited, len(taught.labels())) == (0, 200)
    assert "labelled inputs that have left" in caplog.text and "as if trained on it" in caplog.text
    assert campaign.carry(pool, new_audit=True).accuracy().audited == 0
    assert astuple(campaign.carry(pool.without_labels()).accuracy(anytime=True)) == astuple(
        campaign.accuracy(anytime=True)
    )


def test_an_audit_outlasts_a_model_that_moved_few_scores():
    pool, truth = with_errors(2000)
    campaign = fs.Campaign(pool, "gini")
    drawn = pool.rows(answer(campaign, truth, campaign.audit(100)))
    probs, moved = pool.probs.copy(), np.setdiff1d(np.arange(0, 2000, 50), drawn)
    probs[moved] = 0.2 + 0.4 * np.eye(3)[pool.predicted[moved]]
    assert campaign.carry(fs.Outputs(probs=probs)).accuracy().audited == 100


def test_answers_follow_class_names_and_not_changed_texts():
    campaign, pool = fs.Campaign(reviews(), "gini"), reviews()
    campaign.record({"a": "bad", "b": "good", "c": "none of these", "d": "good"})
    texts = [*pool.input[:3], "ugly", *pool.input[4:]]
    other = fs.Outputs(probs=np.eye(3)[[0] * 6], classes=["good", "odd", "bad"], ids=pool.ids, input=texts)
    assert [one[:2] for one in given(campaign.carry(other))] == [("a", "bad"), ("e", "bad"), ("b", "good")]


def test_fixed_faults_must_stay_fixed():
    first, second, third = (fs.Outputs(probs=p) for p in ([0.9, 0.9, 0.9], [0.1, 0.9, 0.9], [0.9, 0.9, 0.1]))
    campaign = fs.Campaign(first, "gini")
    campaign.record({"0": 0, "1": 0, "2": 1})
    fixed = campaign.carry(second)
    assert fixed.decide(keep_fixed=True).checks[0].summary == "All 1 are."
    decision = fixed.carry(third).decide(keep_fixed=True)
    assert (decision.verdict, decision.checks[0].summary) == ("fail", "1 of 1 are back: '0'.")


def test_a_reply_that_is_judged_after_its_carry_counts_as_fixed():
    bad, good = (fs.Outputs(input=["2+2", "3+3"], output=[said, "6"]) for said in "54")
    campaign = fs.Campaign(bad, "random")
    campaign.record({"0": "fail", "1": "pass"})
    (campaign := campaign.carry(good)).record({"0": "pass"})
    assert campaign.carry(bad).decide(keep_fixed=True).checks[0].summary == "1 of 1 are back: '0'."


def test_drift_is_told_before_any_label_and_chance_is_not():
    def pool(seed, shift=0, word="good"):
        rng = np.random.default_rng(seed)
        texts = [f"a {rng.choice([word, 'fine'])} film {rng.integers(99)}" for _ in range(300)]
        encoded, ids = rng.normal(shift, size=(300, 16)), range(300 * seed, 300 * seed + 300)
        return fs.Outputs(probs=rng.random(300), encoded=encoded, input=texts, ids=ids)

    assert [find_drift(pool(0), pool(seed)) for seed in range(1, 11)] == [[]] * 10
    assert find_drift(pool(0), pool(1, word="lame")) == ["the texts' words"]
    for following in (fs.Outputs.concatenate([pool(0), pool(1, 0.3)]), pool(1, 0.3)):
        status = fs.Campaign(pool(0), "gini").carry(following).status()
        assert status.batches[-1].drift == ["the encoder's view"] and "Drift in 2" in status.lines()


@settings(max_examples=25)
@for_all(
    st.lists(
        st.tuples(st.sets(st.integers(0, 29), min_size=1), st.integers(0, 1), st.integers(0, 12)), max_size=4
    )
)
def test_no_series_of_carries_loses_an_answer_or_breaks_a_bound(steps):
    texts = [f"text {row % 24}" for row in range(30)]
    twice = np.arange(30) % 24
    models = [
        one.take(twice).with_columns(input=texts, ids=one.ids) for one in two_models("classification", 30)
    ]
    campaign, answered = fs.Campaign(models[0], "gini"), set()
    for rows, model, count in steps:
        pool = models[model].take(sorted(rows, reverse=bool(model)))
        campaign = campaign.carry(pool.without_labels(), baseline=models[1 - model] if count % 2 else None)
        answered |= set(judge(campaign, pool, campaign.next(count + 1, audit_share=0.7)[1:]))
        for watched in (False, True):
            status = campaign.status(anytime=watched)
            for each in (status.accuracy, *(batch.accuracy for batch in status.batches), status.change):
                assert each is None or -1 <= each.low <= each.value <= each.high <= 1
    assert answered <= {one.id for one in campaign.carry(models[0]).labels()}
