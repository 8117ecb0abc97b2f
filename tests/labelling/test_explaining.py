import numpy as np
import pandas as pd
import pytest
from PIL import Image

import faultsift as fs
from faultsift.labelling.explanations.slices import describe_sampling
from tests.explain.planted import overlap, planted
from tests.labelling.pools import judge, reviews


@pytest.fixture(scope="module")
def shops():
    pool, inside = planted("attribute", 0, 3000)
    return pool.with_columns(input=None, encoded=None), inside


def test_random_labels_inside_a_slice_confirm_it(shops):
    pool, inside = shops
    campaign = fs.Campaign(pool.without_labels(), "gini")
    judge(campaign, pool, campaign.next(150))
    judge(campaign, pool, campaign.audit(250))
    accuracy, suspect = campaign.accuracy(), campaign.slices().iloc[0]
    assert overlap(pool.rows(suspect["ids"]), inside) > 0.5 and not suspect["confirmed"]
    drawn = judge(campaign, pool, campaign.audit(25, among=suspect["ids"]))
    drawn += judge(campaign, pool, campaign.audit(25, among=suspect["ids"]))
    assert len(set(drawn) & set(suspect["ids"])) == 50 and campaign.accuracy().value == accuracy.value
    settled = campaign.slices().iloc[0]
    assert settled["confirmed"] and settled["low"] < pool.faults[inside].mean() < settled["high"]

    with campaign.transaction() as state:
        sampling = describe_sampling(state, campaign.assess())
    assert sampling.chosen.sum() == 150 and [len(one.drawn) for one in sampling.samples] == [50]
    assert sampling.weights @ pool.faults == pytest.approx(3000 * (1 - accuracy.value))


def test_steered_labels_close_in_on_the_slice(shops):
    pool, inside = shops
    campaign = fs.Campaign(pool.without_labels(), "gini")
    judge(campaign, pool, campaign.next(100, audit_share=0.6, steer=0.5))  # too soon to steer
    assert campaign.accuracy().audited == 60
    steered = [name for _ in range(6) for name in judge(campaign, pool, campaign.next(25, steer=1))]
    assert len(set(steered)) == 150 and inside[pool.rows(steered)].mean() > 3 * inside.mean()
    assert overlap(pool.rows(campaign.slices()["ids"][0]), inside) > 0.5


def test_suspect_labels_are_reviewed_and_exported_as_corrected(tmp_path):
    pool = reviews().with_labels(["bad", "good", "bad", "good", "bad", "good"])
    campaign = fs.Campaign(pool.with_columns(attributes={"stars": range(6), "label": list("uvwxyz")}), "gini")
    assert campaign.suspects()["id"][0] == "f"
    campaign.record({"f": "bad"}, by="ana")
    assert campaign.suspects().query("reviewed")["id"].tolist() == ["f"]
    for name, read in (
        ("t.parquet", pd.read_parquet),
        ("t.jsonl", lambda path: pd.read_json(path, lines=True)),
    ):
        campaign.export(tmp_path / name, given=True)
        table = read(tmp_path / name)
        assert table["label"].tolist() == ["bad", "good", "bad", "good", "bad", "bad"]
        assert table["input"].tolist() == pool.input.tolist() and table["stars"].tolist() == list(range(6))
    campaign.export(tmp_path / "t.csv", inputs=True)
    assert pd.read_csv(tmp_path / "t.csv")[["id", "by", "attribute_label"]].values.tolist() == [
        ["f", "ana", "z"]
    ]


def test_an_image_folder_keeps_the_audit_apart_and_stays_in_its_place(tmp_path):
    for row in range(4):
        Image.new("L", (2, 2), row).save(tmp_path / f"{row}.png")
    inputs, ids = [f"{row}.png" for row in range(4)], ["../a", "b", "c", "d"]
    pool = fs.Outputs(probs=[0.5, 0.6, 0.7, 0.9], classes=["../up", "dog"], input=inputs, ids=ids)
    campaign = fs.Campaign(pool, "gini", path=tmp_path / "c.sqlite")
    campaign.record({"../a": "../up", "b": "dog", "c": "none of these"})
    campaign.record({campaign.audit(1)[0]: "dog"})
    campaign.export(out := tmp_path / "out", inputs=True)
    files = {str(path.relative_to(out)): np.asarray(Image.open(path))[0, 0] for path in out.rglob("*.png")}
    assert files == {"train/_._up/_._a.png": 0, "train/dog/b.png": 1, "test/dog/d.png": 3}
    with pytest.raises(fs.FaultsiftError, match="no empty folder"):
        campaign.export(out, inputs=True)


def test_a_status_in_a_notebook_keeps_names_as_text():
    campaign = fs.Campaign(reviews(), "gini")
    campaign.record({"a": "good"}, by="<b>ana")
    assert "&lt;b&gt;ana (1)" in campaign._repr_html_() and "<b>" not in campaign.status()._repr_html_()
