import numpy as np
import pytest

import faultsift as fs
from tests.labelling.pools import holds, judge


def graded(seed=0, size=2000, version="new"):
    """A fifth are faults. The grader passes one in fifty of them, and fails a fifth of the rest."""
    rng = np.random.default_rng(seed)
    faults = rng.random(size) < 0.2
    return fs.Outputs(
        input=[f"question {row}" for row in range(size)],
        output=[f"{version} reply {row}" for row in range(size)],
        labels=np.where(faults, "fail", "pass"),
        grades={"judge": rng.random(size) < np.where(faults, 0.02, 0.8)},
    )


def test_a_case_worked_by_hand():
    pool = fs.Outputs(output=list("abcdef"), grades={"stars": [5, 4, 1, 2, None, 3], "judge": [True] * 6})
    campaign = fs.Campaign(pool, "random")
    campaign.record({"0": "fail", "1": "pass", "2": "pass", "3": "fail", "4": "fail"})
    found = campaign.agreement("stars")
    assert (found.missed.low, found.missed.high, found.missed.examples) == (1, 2, ["0"])
    assert (found.false_alarms.value, found.false_alarms.examples, found.ungraded) == (1, ["2"], 1)
    assert campaign.agreement("stars", passing=5).false_alarms.low == 2
    assert campaign.agreement("judge").false_alarms.high == 0
    assert campaign.status().lines()["Grader 1"] == (
        "stars passes 3 with at least 3. Faults among them: 1 to 2, such as 0. "
        "It fails 2. Good outputs among them: 1, such as 2. It left 1 ungraded."
    )
    with pytest.raises(fs.FaultsiftError, match="Did you mean 'judge'"):
        campaign.agreement("judges")


@pytest.mark.parametrize("reverse", [False, True])
def test_the_audit_leans_on_a_grader_and_corrects_it(reverse):
    pool, errors = graded(), []
    passed = (pool.grades["judge"] == 1).to_numpy() ^ reverse
    pool, truth = pool.with_columns(grades={"judge": passed}), 1 - pool.faults.mean()
    for seed in range(20):
        campaign = fs.Campaign(pool.without_labels(), "random", seed=seed)
        judge(campaign, pool, campaign.audit(150))
        found, grader = campaign.accuracy(0.999), campaign.agreement(confidence=0.999)
        assert holds(found, truth) and holds(grader.missed, (pool.faults & passed).sum())
        assert holds(grader.false_alarms, (~pool.faults & ~passed).sum())
        errors.append((found.value - truth) ** 2)
    assert reverse or np.mean(errors) < 0.6 * truth * (1 - truth) / 150
    assert (
        "Good outputs failed"
        in fs.report(pool.without_labels(), campaign=campaign, method="random").read_text()
    )


def test_the_audit_of_a_change_spares_replies_that_the_grader_passes_in_both():
    old, new = graded(1, version="old"), graded(2)
    campaign = fs.Campaign(new.without_labels(), "random", baseline=old)
    both = ((old.grades["judge"] == 1) & (new.grades["judge"] == 1)).to_numpy()
    assert both[new.rows(judge(campaign, new, campaign.audit(200)))].mean() < both.mean() / 2
    assert holds(campaign.change(), old.faults.mean() - new.faults.mean())
