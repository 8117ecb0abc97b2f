"""The tutorials run as pasted, and their verdicts and intervals agree with truths worked out here.

The weekly one needs an installed wheel, and is in tests/pipeline/test_tutorial.py.
"""

import json
import re
import shutil

import pandas as pd

from tests.docs.runner import ROOT, run_page, without_figures


def page(name):
    return ROOT / f"docs/tutorials/{name}.md"


def play(name, folder):
    """All that the tutorial printed, and the true labels. Its figures may vary, but not its words."""
    shutil.copy(ROOT / "examples/practice.py", folder)
    printed = run_page(page(name), folder, without_figures)
    return "".join(printed), pd.read_csv(folder / "truth.csv", index_col="id")


def holds(truth, check, printed):
    """Whether the first line on a check has an interval around the truth."""
    low, high = re.search(rf"{check}.*?\(([\d.]+)% to ([\d.]+)%", printed).groups()
    return float(low) <= 100 * truth <= float(high)


def test_a_rare_class(tmp_path):
    printed, truths = play("rare-class", tmp_path)
    scores = pd.read_csv(tmp_path / "scores.csv", index_col="id")
    recall = (scores["prob_fraud"] > 0.5)[truths["label"] == "fraud"].mean()
    assert recall < 0.9 and holds(recall, "fail +recall:fraud", printed)
    assert f"{recall:.2%}, exactly" in printed and f"{recall:.2%}" in page("rare-class").read_text()
    assert re.search(r"^1 .*channel = app", printed, re.M)


def test_a_judge(tmp_path):
    printed, truths = play("judge", tmp_path)
    passed = (truths["label"] == "pass").mean()
    assert passed < 0.9 and holds(passed, "fail +accuracy", printed)
    assert f"{passed:.2%}, exactly" in printed and f"{passed:.2%}" in page("judge").read_text()
    assert holds(
        truths["note"].value_counts(normalize=True)["invented a refund"], "invented a refund", printed
    )


def test_a_detector(tmp_path):
    printed, _ = play("detector", tmp_path)
    boxes = pd.read_json(tmp_path / "detections.json")
    light = pd.DataFrame(json.loads((tmp_path / "images.json").read_text())["images"])["light"]
    is_car, counts = boxes["bbox"].str[1] < 350, boxes["score"] >= 0.5  # each car has one exact box
    recall, precision = counts[is_car].mean(), is_car[counts].mean()
    at_night = counts[is_car & (boxes["image_id"].map(light) == "night")].mean()
    assert recall >= 0.8 and holds(recall, "pass +recall", printed)
    assert precision >= 0.9 and holds(precision, "pass +precision", printed)
    assert at_night < 0.9 and holds(at_night, "fail +recall .* light = night", printed)
    assert re.search(r"^1 .*light = night", printed, re.M)
