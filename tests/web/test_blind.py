import pytest

import faultsift as fs
from tests.web.serving import client

POOL = "/api/pools/main"
SECRET = "zebra"
ASKED = {"input": ["one", "two"]}
POOLS = {
    "classes": {"probs": [[0.25, 0.75]] * 2, "classes": ["ant", SECRET]},
    "several": {"probs": [[0.25, 0.75]] * 2, "classes": ["ant", SECRET], "task": "multilabel"},
    "number": {"value": [0.75] * 2, "tolerance": 0.1},
    "verdict": {"output": ["Hello."] * 2, "grades": {"j": [0.75] * 2}, "reasons": {"j": [SECRET] * 2}},
}


@pytest.mark.parametrize(("kind", "label"), list(zip(POOLS, ["ant", ["ant"], 3, "fail"], strict=True)))
def test_the_server_sends_nothing_that_a_model_said(tmp_path, kind, label):
    pool = fs.Outputs(**ASKED, **POOLS[kind])
    other = fs.Outputs(**ASKED, output=[SECRET] * 2) if kind == "verdict" else pool
    with client(tmp_path, pool.with_opinion(other, "other"), method="random") as web:
        assert "0.75" in web.get(f"{POOL}/input?id=0").text
        web.app.state.store.blind = True
        answer = {"answers": [{"id": "0", "version": 0, "label": label}], "holder": "me"}
        replies = [web.post(f"{POOL}/answers", json=answer), web.post(f"{POOL}/next", json={})]
        replies += [web.get(f"{POOL}/{path}") for path in ("answers", "input?id=0&blind=false")]
        for reply in replies:
            assert reply.status_code == 200 and SECRET not in reply.text and "0.75" not in reply.text
            assert ("Hello." in reply.text) == (kind == "verdict")
        assert replies[-1].json()["answer"]["fault"] is (True if kind == "verdict" else None)
        for path in ("labels", "labels.csv", "kinds", "modes", "slices", "suspects", "answers?show=faults"):
            assert web.get(f"{POOL}/{path}").status_code == 403
        assert web.post(f"{POOL}/next", json={"alike": True}).status_code == 403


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
