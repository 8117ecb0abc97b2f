"""What a campaign was told holds for each later command, or its loss is told."""

import re
import shlex

import pandas as pd
import pytest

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
