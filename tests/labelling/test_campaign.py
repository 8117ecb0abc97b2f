import numpy as np
import pytest

import faultsift as fs
from faultsift.outputs.exchange.labels import read_labels
from faultsift.ranking.base import RANKERS, Evidence
from faultsift.ranking.evaluation.simulate import simulate
from tests.labelling.pools import answer, reviews, with_errors


@pytest.fixture
def campaign():
    return fs.Campaign(reviews(), "gini")


def held(campaign):
    return {label.id: label.label for label in campaign.labels()}


@pytest.mark.parametrize(
    "method", ["gini", "random", "gini:per_class=true", "sift", "drt-r:k=4", "d-drt-p:k=4"]
)
@pytest.mark.parametrize("reopened", [False, True])
def test_the_order_is_the_simulations(method, reopened, tmp_path):
    pool, truth = with_errors(60)
    path = tmp_path / "c.sqlite" if reopened else None
    campaign, order = fs.Campaign(pool, method, seed=3, path=path), []
    while ids := answer(campaign, truth, campaign.next(7)):
        order += ids
        if reopened:
            campaign = fs.Campaign(pool, path=path)
    assert (
        order == pool.ids[simulate(RANKERS.create(method), Evidence(pool), truth, seed=3, batch=7)].tolist()
    )


def test_the_ranker_never_sees_the_pools_own_labels():
    pool, truth = with_errors(100)
    labelled = fs.Campaign(pool.with_labels(truth))
    assert labelled.next(30, audit_share=0.3) == fs.Campaign(pool).next(30, audit_share=0.3)
    assert labelled.pool.labels is None


def test_a_case_worked_by_hand(campaign):
    assert campaign.next(4, by="ana") == list("abcd")
    campaign.record({"a": " Good", "b": 1}, by="ana")
    campaign.record({"c": "none of these"}, by="ben")
    campaign.skip(["d", "a"], by="ana")
    assert campaign.next(9) == ["f"]
    status = campaign.status()
    assert (status.inputs, status.labelled, status.faults) == (6, 4, 3)
    assert (status.spent, status.unsure, status.outstanding, status.left) == (4, 1, 1, 0)
    assert status.curve == [(0, 0), (1, 2), (2, 2), (3, 3), (4, 3)]
    assert status.labellers == {"ana": 3, "ben": 1}
    assert (status.accuracy.low, status.accuracy.high) == pytest.approx((1 / 6, 3 / 6))
    assert [(kind.predicted, kind.label, kind.faults, kind.examples) for kind in campaign.kinds()] == [
        ("bad", "good", 2, ["a"]),
        ("bad", "none of these", 1, ["c"]),
    ]
    assert [(label.id, label.fault, label.by, label.copy_of) for label in campaign.labels()] == [
        ("a", True, "ana", None),
        ("e", True, "ana", "a"),
        ("b", False, "ana", None),
        ("c", True, "ben", None),
        ("d", None, "ana", None),
    ]


def test_digests_decide_what_is_a_copy_and_blank_inputs_are_none():
    columns = {"digest": ["x", "y", "x", None, None, None], "input": ["p", "p", "q", "", "", "x"]}
    campaign = fs.Campaign(fs.Outputs(probs=[[0.6, 0.4]] * 6, **columns), "gini")
    assert sorted(campaign.next(6)) == ["0", "1", "3", "4", "5"]


def test_undo_takes_back_ones_own_answers_and_restores_what_they_corrected(campaign):
    campaign.record({"a": "bad", "b": "bad"}, by="ana")
    campaign.record({"e": "good"}, by="ana")
    campaign.record({"c": "bad"}, by="ben")
    assert len(campaign.kinds()) == 2
    assert campaign.undo(by="ana") == ["a"]
    assert held(campaign) == dict.fromkeys("aebc", "bad")
    assert len(campaign.kinds()) == 1
    assert campaign.undo(by="ana") == ["a", "b"]
    assert campaign.undo(by="ana") == []
    assert campaign.undo("c", by="ana", lease=60) == campaign.outstanding("ana") == ["c"]
    assert campaign.next(3) == ["a", "b", "d"]


def test_the_ranker_forgets_a_corrected_label():
    pool, truth = with_errors(300)
    right, misled = fs.Campaign(pool), fs.Campaign(pool)
    ids = answer(right, truth, right.next(40))
    answer(misled, (truth + 2) % 3, misled.next(40))
    wrong = misled.release(misled.next(50))
    answer(misled, truth, ids)
    assert misled.next(50) == right.next(50) != wrong


def test_leases_end_by_time_or_release(campaign, monkeypatch):
    monkeypatch.setattr("time.time", lambda: 1000.0)
    assert campaign.next(by="ana", lease=60) == ["a"]
    assert campaign.next(2, by="ben") == ["b", "c"]
    assert campaign.outstanding() == ["a", "b", "c"]
    monkeypatch.setattr("time.time", lambda: 1061.0)
    assert (campaign.outstanding("ana"), campaign.status().outstanding) == ([], 2)
    assert campaign.release(["a", "c"], by="ben") == ["c"]
    assert campaign.next(2, by="cy") == ["a", "c"]
    campaign.record({"a": "bad"}, by="ana")
    assert campaign.release() == ["b", "c"]


def test_the_audits_share_holds_for_single_inputs_and_batches_are_blind():
    pool, truth = with_errors(1000, margin=6)
    campaign = fs.Campaign(pool, "gini")
    ids = answer(campaign, truth, campaign.next(50, audit_share=0.2))
    audited = [label.id for label in campaign.labels() if label.audit]
    assert len(audited) == 10 and set(audited) not in (set(ids[:10]), set(ids[-10:]))
    for _ in range(20):
        answer(campaign, truth, campaign.next(audit_share=0.25))
    assert (campaign.accuracy().audited, campaign.accuracy().unanswered) in [(15, 0), (16, 0)]


def test_a_released_audit_input_is_handed_out_again_first():
    campaign = fs.Campaign(with_errors(500)[0], "gini")
    ids = campaign.audit(30)
    campaign.release(ids[:2])
    assert campaign.audit(3)[:2] == ids[:2]


def test_the_export_is_a_labels_file(campaign, tmp_path):
    campaign.record({"a": "good", "b": "unsure", "c": "none of these"}, by="=ana")
    campaign.export(path := tmp_path / "answers.csv")
    assert path.read_text().splitlines()[1].startswith("a,good,bad,True,'=ana,20")
    assert read_labels(path, reviews()) == {"a": 1, "e": 1, "c": -2}
    other = fs.Campaign(reviews(), "gini")
    assert other.import_labels(path).added == 3
    assert held(other) == held(campaign) and other.status().labellers == {"=ana": 3}


def test_import_lists_conflicts_while_the_rest_goes_in(campaign, tmp_path):
    campaign.record({"b": "good", "c": "bad", "d": "unsure"}, by="ana")
    path = tmp_path / "batch.csv"
    path.write_text("id,label\na,good\ne,bad\nb,bad\nc,?\nd,good\nf,?\nf,bad\nz,bad\na,purple\n")
    account = campaign.import_labels(path, by="ben")
    assert (account.added, account.corrected, account.unchanged) == (1, 1, 1)
    assert [(one.id, one.reason) for one in account.conflicts] == [
        ("a", "'good' here, but 'bad' at line 3 for the identical input 'e'."),
        ("b", "'bad' here, but 'ana' answered 'good'."),
    ]
    assert [one.place for one in account.problems] == ["line 9", "line 10"]
    assert held(campaign) == {"b": "good", "c": "bad", "d": "good", "f": "bad"}
    assert campaign.import_labels(path, overwrite=True).corrected == 1
    assert held(campaign)["b"] == "bad"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda c: c.record({"a": "bad", "z": "bad"}), "No input has the id 'z'"),
        (lambda c: c.record({"a": "bad", "b": "god"}), "'b'.*Did you mean 'good'"),
        (lambda c: c.record({"a": "bad", "b": np.nan}), "'b' is empty"),
        (lambda c: c.record({"a": "bad", "e": "good"}), "the same input"),
        (lambda c: c.record(["bad"]), "must map ids"),
        (lambda c: c.next(-1), "count must"),
        (lambda c: c.audit(2.5), "count must"),
        (lambda c: c.next(audit_share=20), "from 0 to 1"),
        (lambda c: c.next(lease=-1), "lease must"),
        (lambda c: c.accuracy(95), "such as 0.95"),
        (lambda c: c.undo("a"), "no answer to undo"),
        (lambda c: fs.Campaign(np.eye(2)), "must be an Outputs"),
        (lambda c: fs.Campaign(c.pool, "dsa"), "needs"),
        (lambda c: fs.Campaign(fs.Outputs(value=[1.0, 2.0])), "needs a tolerance"),
    ],
)
def test_bad_calls_are_refused_and_change_nothing(campaign, call, message):
    with pytest.raises(fs.FaultsiftError, match=message):
        call(campaign)
    assert campaign.labels() == campaign.outstanding() == []


def test_clients_can_tell_who_holds_an_input_and_whether_it_changed(campaign):
    assert campaign.next(2, among=["e", "d", "f"], by="ana", holder="tab 1") == ["a", "d"]
    assert campaign.claim(["e", "b"], by="ana", holder="tab 2") == ["b"]
    assert {name: lease.holder for name, lease in campaign.leases().items()} == {
        "a": "tab 1",
        "d": "tab 1",
        "b": "tab 2",
    }
    campaign.record({"a": "good"}, holder="tab 1")
    state = campaign.state("e")
    assert (state.holder, state.answer.label, state.answer.copy_of) == ("tab 1", "good", "a")
    with pytest.raises(KeyError), campaign.transaction():
        campaign.undo("a")
        raise KeyError
    assert campaign.state("e") == state and campaign.state("c").version == 0
    campaign.skip(campaign.claim("a"))
    assert campaign.state("e") == state and "a" not in campaign.leases()
