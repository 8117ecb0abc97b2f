"""Failure modes, against planted ones and shares worked by hand."""

import numpy as np
import pytest

import faultsift as fs
from benchmarks.failure_modes import named
from benchmarks.planted_modes import DESIGN, label, plant
from faultsift.explain.modes import find_modes
from faultsift.labelling.explanations.failure_modes import OTHER


def groups(notes, reasons=None, replies=None, usual=("Fine.",) * 100):
    none = [""] * len(notes)
    return {
        frozenset(mode.members.tolist())
        for mode in find_modes(notes, reasons or none, replies or ["Fine."] * len(notes), usual, usual)
    }


def test_synonyms_endings_and_typos_are_one_mode_and_vague_notes_none():
    notes = ["Made up a fact", "halucinated", "fabricates things!", "wrong size", "sizing is off", "bad", ""]
    assert groups(notes) == {frozenset({0, 1, 2}), frozenset({3, 4})}
    assert groups(["拒绝回答问题", "拒绝了", "计算错误"]) == {frozenset({0, 1}), frozenset({2})}


def test_what_every_note_or_reason_says_joins_nothing():
    notes = [f"Support ticket review: {word}" for word in ["shoes", "peanuts"] * 6]
    halves = {frozenset(range(0, 12, 2)), frozenset(range(1, 12, 2))}
    assert groups(notes, ["It violates the rubric's second clause"] * 12) == halves
    assert groups([*notes, "", ""], ["It violates the rubric"] * 14) == halves
    assert groups([""] * 12, notes) == halves


def test_a_fault_without_a_note_follows_its_reply():
    notes = ["refuses"] * 5 + ["rude"] * 5 + [""] * 5
    replies = (
        ["Sorry, I cannot."] * 5 + ["Obviously not."] * 5 + ["Sorry!", "Obviously."] + ["Hola amigo."] * 3
    )
    found = groups(notes, None, replies)
    assert found == {frozenset({0, 1, 2, 3, 4, 10}), frozenset({5, 6, 7, 8, 9, 11}), frozenset({12, 13, 14})}


@pytest.mark.parametrize("topic", [0, 200], ids=["labelled at random", "labelled for their topic"])
def test_without_notes_only_a_real_mode_is_listed(topic):
    rng = np.random.default_rng(0)
    replies = np.array(
        [" ".join(f"w{word}" for word in rng.zipf(1.3, 40) % 900) + "." for _ in range(1000)], object
    )
    replies[:topic] += " It is a song."
    failed = rng.random(200) < 0.25

    def listed():
        campaign = fs.Campaign(fs.Outputs(output=replies), "random")
        campaign.record({str(row): "fail" if failed[row] else "pass" for row in range(200)})
        return campaign.failure_modes()[["description", "faults"]].to_numpy().tolist()

    assert listed() == [[OTHER, failed.sum()]]
    replies[np.flatnonzero(failed)[:12]] = "Sorry, I cannot help."
    assert listed() == [["replies with: sorry i cannot help", 12], [OTHER, failed.sum() - 12]]


def test_very_many_faults_are_grouped_through_a_sample(monkeypatch):
    monkeypatch.setattr("faultsift.explain.modes._MOST_COMPARED", 5)
    assert groups(["rude"] * 10 + ["refuses"] * 10) == {frozenset(range(10)), frozenset(range(10, 20))}


def test_with_every_label_the_shares_are_counts_and_copies_count():
    pool = fs.Outputs(input=list("aabcdef"), output=list("1123456"), ids=list("pqrstuv"))
    campaign = fs.Campaign(pool)
    assert campaign.failure_modes().empty
    campaign.record(
        dict.fromkeys("prstu", "fail") | {"v": "pass"},
        notes={"p": "rude", "r": "impolite", "s": "refuses", "t": "declined", "v": "rude but right"},
    )
    modes = campaign.failure_modes()
    assert list(modes) == ["description", "faults", "share", "low", "high", "examples"]
    assert modes["description"][0] in ("rude", "impolite") and modes["description"][2] == OTHER
    assert modes["faults"].tolist() == [3, 2, 1] and modes["examples"][0] == ["p", "r"]
    assert modes["share"].tolist() == pytest.approx([3 / 6, 2 / 6, 1 / 6])
    assert modes["high"].tolist() == pytest.approx([3 / 5, 2 / 5, 1 / 6])


def test_only_the_reasons_of_a_grader_that_fails_a_reply_count():
    reasons = ["Too long", "Verbose", "Polite", "Polite", "It lacks 'x'.", "It lacks 'x'."]
    pool = fs.Outputs(output=list("abcdef"), grades={"j": [0, 0, 1, None, 0, 0]}, reasons={"j": reasons})
    campaign = fs.Campaign(pool)
    campaign.record(dict.fromkeys(pool.ids, "fail"))
    assert campaign.failure_modes()["examples"].tolist() == [["0", "1"], ["2", "3", "4", "5"]]


def test_a_classifiers_faults_without_notes_go_by_their_mistake():
    campaign = fs.Campaign(fs.Outputs(probs=[[0.9, 0.1]] * 4, classes=["cat", "dog"]))
    campaign.record(dict.fromkeys("0123", "dog"), notes={"0": "blurry", "1": "blurry!", "2": "blurry"})
    assert campaign.failure_modes()["description"].tolist() == ["blurry", "dog taken for cat"]


def test_the_audit_corrects_labels_that_favour_one_mode(cli):
    mode = np.arange(1000) % 10  # 0 is rude, and 1 to 3 refuse
    pool = fs.Outputs(output=[f"Reply {row}." for row in range(1000)])
    pool.save("pool.parquet")
    campaign = fs.Campaign(pool, path="answers.sqlite")

    def answer(ids):
        kinds = {name: mode[int(name)] for name in ids}
        notes = {name: "refuses" if kind else "rude <b>" for name, kind in kinds.items()}
        campaign.record({name: "fail" if kind < 4 else "pass" for name, kind in kinds.items()}, notes=notes)

    def status(*options):
        return cli("campaign", "status", "pool.parquet", "--campaign", "answers.sqlite", *options)

    answer(pool.ids[mode == 0][:80])
    assert campaign.failure_modes()["low"][0] < 0.1 and "will give their shares" in status().out
    answer(campaign.audit(150))
    refuses, rude = campaign.failure_modes().itertuples()
    assert rude.faults > refuses.faults and 0.15 < rude.low < 0.25 < rude.high < 0.45
    assert f"{rude.share:.0%} ({rude.low:.0%} to" in status().out and "failed" not in status().out
    assert status("--json").json()["failure_modes"][1]["description"] == "rude <b>"
    page = fs.report(pool, campaign=campaign).read_text()
    assert "Share of all faults" in page and "rude &lt;b&gt;" in page and "rude <b>" not in page


def test_four_planted_modes_are_named():
    planted = plant(DESIGN, seed=4, size=600)
    assert len(named(planted, label(planted, seed=4).failure_modes())) == 4


def test_a_mode_that_has_enough_notes_makes_way_for_others():
    replies = [f"{'Hola amigo' if row % 5 == 0 else 'Hello there'}, ticket {row}." for row in range(400)]
    pool, spanish = fs.Outputs(output=replies), np.arange(400) % 5 == 0
    told = dict.fromkeys(pool.ids[:60], "pass") | dict.fromkeys(pool.ids[:60:5], "fail")

    def handed_out(note, count):
        campaign = fs.Campaign(pool)
        campaign.record(told, notes=dict.fromkeys(pool.ids[:60:5], note))
        return spanish[pool.rows(campaign.next(count))].sum()

    assert handed_out("", 20) >= 15 and handed_out("wrong language", 20) == 0
    assert handed_out("wrong language", 340) == 68
