import numpy as np

import faultsift as fs
from tests.pools import made_up
from tests.web.serving import client

POOL = "/api/pools/main"


def test_requirements_are_shared_with_the_campaign_and_name_no_file(tmp_path):
    (costs := tmp_path / "costs.yaml").write_text("'0': {'1': 10}")
    with client(tmp_path, made_up(labelled=False), require=["accuracy >= 0.5"]) as web:

        def change(**body):
            return web.post(f"{POOL}/requirements", json=body).json()

        assert change(add=["recall:1 >= 80%"] * 2) == ["accuracy >= 0.5", "recall:1 >= 0.8"]
        assert "Choose from" in change(add=["recall:z >= 0.8"], remove=["accuracy >= 0.5"])["error"]
        assert "table of costs itself" in change(add=[f" Cost : {costs} <= 1"])["error"]
        assert change(remove=["accuracy >= 0.5"]) == ["recall:1 >= 0.8"]
        campaign = web.app.state.store.get("main").campaign
        assert web.get(f"{POOL}/decision").json()["labels_needed"] == campaign.decide().labels_needed > 0
        assert change(remove=["recall:1 >= 0.8"]) == campaign.requirements == []
        assert web.get(f"{POOL}/decision").json()["verdict"] is None


def test_a_pass_that_the_gate_refuses_is_no_verdict(tmp_path):
    pool = made_up(40, labelled=False, ids=[f"r{row}" for row in range(40)], input=list(map(str, range(40))))
    with client(tmp_path, pool.take(slice(30)), baseline=pool, require=["drop(accuracy) <= 0.01"]) as web:
        found = web.get(f"{POOL}/decision").json()
        assert found["verdict"] is None and "no output for 10 inputs" in found["refused"]
        assert web.get(f"{POOL}/decision?allow_missing=true").json()["verdict"] == "pass"


def test_a_bound_that_is_missing_is_null(tmp_path):
    with client(tmp_path, fs.Outputs(value=np.arange(9.0), tolerance=1), require=["mae <= 2"]) as web:
        assert web.get(f"{POOL}/decision").json()["checks"][0]["interval"]["high"] is None
        assert web.get(f"{POOL}/modes").json() == []


def test_the_last_gates_bars_are_decided_as_there_until_they_are_removed(tmp_path):
    def model(*outputs):
        return fs.Outputs(input=list("abcdefgh"), output=[*outputs, *"ttttttt"])

    with fs.Campaign(model("wrong"), "random", path=tmp_path / "pool.campaign.sqlite") as old:
        old.record({"0": "fail"})
        better = old.carry(model("right"))
        better.record({"0": "pass"})
        better.carry(model("new")).close()
    with client(tmp_path, model("new"), require=["accuracy >= 0.1"]) as web:
        gate = web.app.state.store.get("main").campaign.decide(0.5, keep_fixed=True, confidence=0.9)
        found = web.get(f"{POOL}/decision").json()
        texts = [check["text"] for check in found["checks"]]
        assert texts == found["requirements"] == ["accuracy >= 0.5", "accuracy >= 0.1", "keep-fixed"]
        assert [check["summary"] for check in found["checks"]] == [check.summary for check in gate.checks]

        assert web.post(f"{POOL}/next", json={"audit_share": 1}).json()[0]["id"] == "0"
        web.post(f"{POOL}/labels", json={"labels": {"0": "fail"}})
        assert web.get(f"{POOL}/decision").json()["verdict"] == "fail"
        web.post(f"{POOL}/requirements", json={"remove": texts[::2]})
        assert web.get(f"{POOL}/decision").json()["requirements"] == ["accuracy >= 0.1"]
