"""Versioned answers, and finding them again."""

import pytest

from faultsift.outputs.table import Outputs
from tests.web.serving import client

MAIN = "/api/pools/main"


def pets(*predicted):
    return Outputs(
        probs=[0.2 + 0.6 * one for one in predicted],
        ids=list("abcd"),
        classes=["cat", "dog"],
        input=["Purrs", "barks", "sits", "sleeps"],
        attributes={"shop": ["north", "north", None, "SOUTH"], "tags": [["x"], [], None, ["y"]]},
    )


@pytest.fixture
def web(tmp_path):
    with client(tmp_path, pets(0, 0, 1, 1), baseline=pets(0, 1, 0, 1)) as web:
        yield web


def save(web, holder, name, version, label):
    body = {"answers": [{"id": name, "version": version, "label": label}], "holder": holder, "by": "shared"}
    (result,) = web.post(f"{MAIN}/answers", json=body).json()
    held = result["input"]["answer"]
    return result["refused"], held and held["label"], result["input"]["version"]


def test_a_request_that_arrives_twice_or_late_changes_nothing(web):
    first = save(web, "tab", "a", 0, "dog")
    assert first[:2] == (None, "dog") and save(web, "tab", "a", 0, "dog") == first
    corrected = save(web, "tab", "a", first[2], "cat")
    undone = save(web, "tab", "a", corrected[2], None)
    assert undone[:2] == (None, "dog")
    assert save(web, "tab", "a", corrected[2], None) == save(web, "tab", "a", first[2], "cat") == undone


def test_two_tabs_of_one_name_replace_and_free_only_their_own(web):
    _, _, version = save(web, "one", "a", 0, "dog")
    assert "shared has answered 'dog'" in save(web, "two", "a", 0, "cat")[0]
    assert "Nothing was undone" in save(web, "two", "a", version, None)[0]
    assert save(web, "two", "a", version, "cat")[:2] == (None, "cat")

    held = [
        one["id"]
        for one in web.post(f"{MAIN}/next", json={"count": 3, "holder": "one", "by": "shared"}).json()
    ]
    assert "has gone to shared" in save(web, "two", held[0], 0, "cat")[0]
    assert web.post(f"{MAIN}/release", json={"holder": "two", "ids": held}).json() == []
    again = web.post(f"{MAIN}/next", json={"count": 3, "holder": "one", "keep": held[:1]}).json()
    assert {one["id"] for one in again} == set(held[1:])


def test_what_a_page_holds_outlasts_a_restart(tmp_path):
    with client(tmp_path, pets(0, 0, 1, 1)) as web:
        held = web.post(f"{MAIN}/next", json={"count": 2, "holder": "tab"}).json()
    with client(tmp_path, pets(0, 0, 1, 1)) as web:
        assert web.post(f"{MAIN}/release", json={"holder": "tab"}).json() == [one["id"] for one in held]


@pytest.mark.parametrize(
    ("query", "ids"),
    [
        ("", "dcba"),
        ("offset=1&count=2", "cb"),
        ("show=faults", "b"),
        ("show=right", "ca"),
        ("show=skipped", "d"),
        ("show=disputed", "cb"),
        ("show=fixed", "c"),
        ("show=broken", "b"),
        ("class=cat", "ba"),
        ("class=dog&by=ada", "b"),
        ("search=purr", "a"),
        ("search=south", "d"),
        ("search=(", ""),
    ],
)
def test_filters(web, query, ids):
    web.post(f"{MAIN}/labels", json={"labels": {"a": "cat", "b": "dog"}, "by": "ada"})
    web.post(f"{MAIN}/labels", json={"labels": {"c": "dog", "d": "unsure"}, "by": "bo"})
    found = web.get(f"{MAIN}/answers?{query}").json()
    assert [one["id"] for one in found["inputs"]] == list(ids) and found["labellers"] == ["ada", "bo"]


def test_the_class_that_got_worse_is_named_once_the_labels_show_it(tmp_path):
    new, old = (Outputs(probs=[p] * 4, classes=["cat", "dog"]) for p in (0.8, 0.2))
    with client(tmp_path, new, baseline=old) as web:
        assert web.get(f"{MAIN}/worse").json() == []
        assert web.get(f"{MAIN}/suspects").json() == {"total": 0, "suspects": []}
        web.post(f"{MAIN}/labels", json={"labels": dict.fromkeys("0123", "cat")})
        assert web.get(f"{MAIN}/worse").json()[0] == "the class cat: 4 broken and 0 fixed"


@pytest.mark.parametrize(
    ("path", "status", "words"),
    [
        ("answers?class=cow", 400, "no class 'cow'"),
        ("answers?show=all", 400, "show is 'all'. Give 'faults', 'right'"),
        ("answers?slice=none", 404, "no such slice"),
        ("input?id=z", 400, "No input has the id 'z'"),
        ("status?fingerprint=0", 409, "another pool"),
    ],
)
def test_mistakes_are_explained(web, path, status, words):
    reply = web.get(f"{MAIN}/{path}")
    assert reply.status_code == status and words in reply.json()["error"]


def test_attributes_that_are_cut_say_so(tmp_path):
    attributes = {f"a{number}": ["x" * (200 + number)] for number in range(102)}
    with client(tmp_path, Outputs(probs=[[0.5, 0.5]], attributes=attributes)) as web:
        shown = web.get(f"{MAIN}/input?id=0").json()["attributes"]
    assert (shown["a0"], shown["a1"], shown["…"]) == ("x" * 200, "x" * 200 + "…", "2 more attributes")
