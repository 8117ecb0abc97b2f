"""What a campaign was told holds for each later command, or its loss is told."""

import re
import shlex

import pandas as pd
import pytest

import faultsift as fs

IDS = list("abcde")
PRECISION = ("--require", "precision:fraud >= 0.9")


@pytest.fixture(autouse=True)
def _files(_in_an_empty_folder):
    """From 0.5 the one alarm is right, and from 0.1 one of two is."""
    fraud = pd.Series([0.9, 0.2, 0.05, 0.02, 0.01])
    pd.DataFrame({"key": IDS, "prob_fraud": fraud, "prob_ok": 1 - fraud}).to_csv("pool.csv", index=False)
    pd.DataFrame({"id": IDS, "label": ["fraud", *["ok"] * 4]}).to_csv("truth.csv", index=False)


@pytest.fixture
def started(cli):
    """A campaign that was started by the gate's own advice."""
    advice = cli("gate", "pool.csv", "--columns", "id=key", "--threshold", "fraud=0.1", *PRECISION).err
    assert cli(*shlex.split(re.search("`faultsift (campaign next .*?)`", advice)[1])).code == 0


@pytest.mark.usefixtures("started")
def test_a_labels_file_is_judged_at_the_campaigns_threshold(cli):
    gate = cli("gate", "pool.csv", "--labels", "truth.csv", *PRECISION)
    assert (gate.code, "50.00%, exactly" in gate.out) == (3, True)
    assert cli("gate", "pool.csv", "--labels", "truth.csv", "--threshold", "fraud=0.5", *PRECISION).code == 0


@pytest.mark.usefixtures("started")
def test_a_gate_names_the_requirements_that_it_replaces(cli):
    assert "no longer" not in cli("gate", "pool.csv", *PRECISION).err
    replaced = cli("gate", "pool.csv", "--require", "recall:fraud >= 0.5")
    assert "no longer requires 'precision:fraud >= 0.9'" in replaced.err


def recall_change(cli, pool, baseline, *options):
    """The gate's status and figure. Both frauds are caught from 0.1, and one from 0.5."""
    gate = cli("gate", pool, "--baseline", baseline, "--require", "drop(recall:fraud) <= 0.1", *options)
    return gate.code, re.search(r"[-+]\d+", gate.out.splitlines()[1].partition("0.1")[2])[0]


@pytest.fixture
def models():
    fraud = pd.Series([0.9, 0.2, 0.15, 0.02, 0.01])
    scores = pd.DataFrame({"id": IDS, "prob_fraud": fraud, "prob_ok": 1 - fraud})
    scores.to_csv("old.csv", index=False)
    scores.to_csv("new.csv", index=False)
    for name, least in (("low", 0.1), ("high", 0.5)):
        said = ["fraud" if each >= least else "ok" for each in fraud]
        scores.assign(predicted=said).to_csv(f"{name}.csv", index=False)
    fs.read_outputs("old.csv", threshold={"fraud": 0.1}).save("low.parquet")
    pd.DataFrame({"id": IDS, "label": ["fraud"] * 2 + ["ok"] * 3}).to_csv("truth.csv", index=False)


@pytest.mark.usefixtures("models")
@pytest.mark.parametrize(
    ("baseline", "expected"), [("low.csv", (3, "-50")), ("low.parquet", (3, "-50")), ("old.csv", (0, "+0"))]
)
def test_a_baseline_keeps_its_own_predictions(cli, baseline, expected):
    options = ("--labels", "truth.csv", "--threshold", "fraud=0.5")
    assert recall_change(cli, "new.csv", baseline, *options) == expected


@pytest.mark.usefixtures("models")
@pytest.mark.parametrize("named", [(), ("--campaign", "review.sqlite")])
def test_a_baseline_keeps_the_threshold_that_the_campaign_had_for_it(cli, named):
    cli("campaign", "import", "old.csv", "truth.csv", "--threshold", "fraud=0.1", *named)
    cli("campaign", "carry", "old.csv", "new.csv", "--threshold", "fraud=0.5", *named)
    assert recall_change(cli, "new.csv", "old.csv", *named) == (3, "-50")
    assert "broken,b," in cli("compare", "old.csv", "new.csv", *named).out


@pytest.mark.usefixtures("models")
@pytest.mark.parametrize(("new", "code"), [("new.csv", 0), ("high.csv", 3)])
def test_a_carried_threshold_gives_way_to_stated_predictions(cli, new, code):
    cli("campaign", "import", "old.csv", "truth.csv", "--threshold", "fraud=0.1")
    assert cli("campaign", "carry", "old.csv", new).code == 0
    assert cli("gate", new, "--require", "recall:fraud >= 0.9").code == code


@pytest.mark.usefixtures("models")
def test_compare_takes_the_labels_of_a_pool_that_has_grown(cli):
    pd.read_csv("low.csv")[:4].to_csv("fewer.csv", index=False)
    assert "broken,b," in cli("compare", "fewer.csv", "high.csv", "--labels", "truth.csv").out
