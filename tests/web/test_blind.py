from pathlib import Path

import pytest

import faultsift as fs
from faultsift.outputs.batches import write_batch
from faultsift.outputs.blindness import Blindness
from tests.web.serving import client

POOL = "/api/pools/main"
SECRET = "zebra"
VIEWS = {"explanation": [f"It is a {SECRET}."] * 2, "original": [SECRET] * 2, "second": [0.7531] * 2}
ASKED = {"input": ["one", "two"], "kind": [SECRET] * 2, "attributes": VIEWS | {"shop": ["north"] * 2}}
CLASSES = {"probs": [[0.2469, 0.7531]] * 2, "classes": ["ant", SECRET]}
BOXES = [{"boxes": [[0.7531, 1, 5, 5]], "labels": [1], "scores": [0.9]}] * 2
GRADED = {"grades": {"j": [0.7531] * 2}, "reasons": {"j": [SECRET] * 2}}
POOLS = {
    "classes": (CLASSES, "ant"),
    "several": (CLASSES | {"task": "multilabel"}, ["ant"]),
    "number": ({"value": [0.7531] * 2, "tolerance": 0.1}, 3),
    "verdict": ({"output": ["Hello."] * 2, **GRADED}, "fail"),
    "boxes": ({"task": "detection", "boxes": BOXES, "classes": ["ant", SECRET]}, "ant at 1,1 size 2x2"),
    "transcript": ({"task": "transcript", "output": [f"a {SECRET}"] * 2}, "an ant"),
}


def tells(text):
    return SECRET in text or "7531" in text


def made(kind):
    pool = fs.Outputs(**ASKED, **POOLS[kind][0])
    other = fs.Outputs(**ASKED, output=[SECRET] * 2) if kind == "verdict" else pool
    return pool.with_opinion(other, "other")


@pytest.mark.parametrize("kind", POOLS)
def test_the_server_sends_nothing_that_a_model_said(tmp_path, kind):
    Path("results").mkdir()
    Path("results/report.html").write_text(SECRET)
    with client(tmp_path, made(kind), method="random") as web:
        assert tells(web.get(f"{POOL}/input?id=0").text)
        web.app.state.store.blind = Blindness(("shop",))
        answer = {"answers": [{"id": "0", "version": 0, "label": POOLS[kind][1]}], "holder": "me"}
        replies = [web.post(f"{POOL}/answers", json=answer), web.post(f"{POOL}/next", json={})]
        replies += [web.get(f"{POOL}/{path}") for path in ("answers", "input?id=0&blind=false")]
        for reply in replies:
            assert reply.status_code == 200 and "north" in reply.text and not tells(reply.text)
            assert ("Hello." in reply.text) == (kind == "verdict")
        assert replies[-1].json()["answer"]["fault"] is (True if kind == "verdict" else None)
        assert web.get(f"{POOL}/answers?search={SECRET}").json()["total"] == 0
        assert web.get(f"{POOL}/status").json()["curve"] == []
        for path in ("labels", "labels.csv", "kinds", "modes", "slices", "suspects", "answers?show=faults"):
            assert web.get(f"{POOL}/{path}").status_code == 403
        assert web.post(f"{POOL}/next", json={"alike": True}).status_code == 403
        assert web.get("/reports/params.yaml").status_code == 403


@pytest.mark.parametrize("kind", POOLS)
@pytest.mark.parametrize("name", ["batch.csv", "batch.json"])
def test_nor_does_a_batch(kind, name):
    for blind in (None, Blindness()):
        write_batch(name, made(kind), [0, 1], blind=blind)
        assert tells(Path(name).read_text()) != bool(blind)


def test_a_graders_reason_in_an_upload_goes_with_its_grade(tmp_path):
    table = f"prompt,reply,passed,judge_reason,finish_reason\nHi?,Go away.,false,{SECRET},stop\n"
    with client(tmp_path) as web:
        address = f"/api/pools/{web.post('/api/pools?name=run.csv', content=table).json()['key']}/input?id=0"
        shown = web.get(address).json()
        assert (shown["grades"], shown["attributes"]) == (
            {"passed": f"fail: {SECRET}"},
            {"finish_reason": "stop"},
        )
        assert SECRET not in web.get(f"{address}&blind=true").text
