import json
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import precision_recall_curve

import faultsift as fs
from tests.labelling.pools import holds, judge, rare_filter, truths, two_models

POOL = rare_filter(3000, skill=3)
RARE = POOL.labels == 1
RECALL = POOL.predicted[RARE].mean()


def settle(campaign, pool, step=50, **asked):
    while (decision := campaign.decide(**asked)).verdict == "undecided":
        assert judge(campaign, pool, campaign.audit(step))
    return decision


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("mae <= 1", "does not suit this classification pool. These do: accuracy, auc:CLASS"),
        ("recal:rare >= 0.5", "no metric 'recal'.*recall:CLASS"),
        ("recall:hate >= 0.5", "no class 'hate'.*other, rare"),
        ("recall >= 0.5", "Name the class.*other, rare"),
        ("recall:rare >= 80", "from 0 to 1"),
        ("recall:rare > 0.8", "no requirement"),
        ("recall:rare <= 0.8", "a worse model. Write recall:rare >= 0.8"),
        ('cost:{"rare": {"other": 9}} >= 1', "a worse model.*<= 1"),
        ("macro-f1:rare >= 0.5", "takes nothing"),
        ("mean:shop <= 3", "no numeric attribute 'shop'.*ms"),
        ("accuracy >= 0.9 by town", "no attribute 'town'.*shop, ms"),
        ("accuracy >= 0.9 by ms", "3,000 values"),
        ("accuracy >= 0.9 where shop = z", "No input has shop = z. Choose from: a, b, c, d"),
        ("accuracy >= 0.9 where shop = a and town = b", "no attribute 'town'"),
        ("accuracy >= 0.9 where shop = a and shop = b", "names no segment"),
        ("accuracy >= 0.9 where shop = a or b", "names no segment"),
        ("accuracy >= 0.9 where shop = a by ms", "names no segment"),
        ("accuracy >= 0.9 where ms >= 3", "names no segment"),
        ("drop(f1:rare) <= 0.02", "no baseline"),
        ("cost <= 1", "needs a table"),
        ('cost:{"hate": {"other": 1}} <= 1', "'hate', which is no class"),
        ('cost:{"rare": 3} <= 1', "no table of costs"),
    ],
)
def test_what_cannot_be_asked_is_refused_with_the_choices_and_nothing_is_stored(text, message, cli):
    POOL.without_labels().save("pool.parquet")
    result = cli("campaign", "next", "pool.parquet", "--require", text, "--out", "batch.csv")
    assert result.code == 1 and re.search(message, " ".join(result.err.split()))
    assert [path.name for path in Path().iterdir()] == ["pool.parquet"]


def test_conditions_are_joined_by_and_unless_that_is_part_of_a_value():
    attributes = {"shelf": ["Food and drink"] * 3 + ["a = 1 and b = 2"], "size": [1, 1, 2, 3]}
    campaign = fs.Campaign(fs.Outputs(probs=[0.9] * 4, labels=[1, 0, 0, 1], attributes=attributes), "gini")
    places = [
        "shelf = Food and drink AND size == 1",
        "size=2 and shelf='Food and drink'",
        "shelf = a = 1 and b = 2",
    ]
    checks = campaign.decide(require=[f"accuracy >= 0.5 where {place}" for place in places]).checks
    assert [check.interval.value for check in checks] == [0.5, 0, 1]
    assert campaign.decide().checks == checks
    with pytest.raises(fs.FaultsiftError, match=r"No input has shelf = Food and drink and size = 3\. .*1, 2"):
        campaign.decide(require="accuracy >= 0.5 where shelf = Food and drink and size = 3")


def test_a_refusal_spends_no_label_and_leaves_what_is_remembered():
    campaign = fs.Campaign(POOL.without_labels(), "gini", require="Recall : rare>=50%")
    for call in (
        lambda: campaign.audit(10, metric="recall:hate"),
        lambda: campaign.decide(require=["accuracy >= 0.5", "mae <= 1"]),
        lambda: campaign.estimate("accuracy", where={"shop": "z"}),
        lambda: campaign.threshold("f1:rare >= 0.5"),
    ):
        with pytest.raises(fs.FaultsiftError):
            call()
    assert campaign.requirements == ["recall:rare >= 0.5"] and not campaign.outstanding()
    assert len(campaign.decide(accuracy=0.5, require=[]).checks) == 1 and not campaign.requirements


@pytest.mark.parametrize(("step", "code"), [(-0.3, 0), (0.15, 3)])
def test_following_the_gates_advice_reaches_the_true_verdict(step, code, cli):
    POOL.without_labels().save("my pool.parquet")
    wanted = [f"recall:rare >= {RECALL + step:.2g}", "accuracy >= 0.85 by shop", "mean:ms <= 300"]
    result, spent = cli("gate", "my pool.parquet", *(f"--require={text}" for text in wanted)), 0
    while result.code == 4:
        assert cli(*shlex.split(result.err.split("`")[1])[1:]).code == 0
        batch = pd.read_csv("batch.csv", dtype=str)
        batch.assign(label=list(truths(POOL, batch["id"]).values())).to_csv("batch.csv", index=False)
        assert len(batch) and cli("campaign", "import", "my pool.parquet", "batch.csv").code == 0
        result, spent = cli("gate", "my pool.parquet"), spent + len(batch)
    assert result.code == code and spent <= 800 and all(text in result.out for text in wanted)


def test_the_gates_advice_reads_the_file_as_the_gate_did(cli):
    pd.DataFrame({"id": POOL.ids, "toxicity": POOL.probs[:, 1]}).to_csv("pool.csv", index=False)
    gate = ["gate", "pool.csv", "--columns", "probs=toxicity,classes=other,rare", "--threshold", 0.9]
    advice = cli(*gate, "--require", "recall:rare >= 0.6").err.split("`")[1]
    assert cli(*shlex.split(advice)[1:]).code == 0 and cli(*gate).code == 4
    assert fs.Campaign(
        fs.read_outputs("pool.csv", columns=gate[3], threshold=0.9), path="pool.campaign.sqlite"
    ).outstanding()


def test_a_mean_has_a_drop_only_if_its_name_says_which_way_is_worse():
    old, new = (
        fs.Outputs(output=["a", "b"], input=["c", "d"], attributes={"latency_ms": [n, n], "rating": [n, n]})
        for n in (5, 2)
    )
    campaign = fs.Campaign(new, "random", baseline=old)
    (check,) = campaign.decide(require="drop(mean:latency_ms) <= 1").checks
    assert (check.verdict, check.summary) == ("pass", "the change is -3, exactly")
    with pytest.raises(fs.FaultsiftError, match="better or worse"):
        campaign.decide(require="drop(mean:rating) <= 1")
    assert campaign.decide(require="mean:rating >= 4").verdict == "fail"


def test_an_open_requirement_takes_the_whole_batch_by_default(cli):
    POOL.without_labels().save("pool.parquet")
    cli(
        "campaign",
        "next",
        "pool.parquet",
        "--require",
        "precision:rare >= 0.5",
        "--count",
        40,
        "--out",
        "a.csv",
    )
    assert POOL.predicted[pd.read_csv("a.csv")["id"]].tolist() == [1] * 40
    assert "Required      precision:rare >= 0.5: unknown" in cli("campaign", "status", "pool.parquet").out


def test_an_aimed_audit_is_unbiased_and_beats_a_plain_sample():
    runs = []
    for seed in range(30):
        campaign = fs.Campaign(POOL.without_labels(), "gini", seed=seed)
        judge(campaign, POOL, campaign.next(60, audit_share=0.5))
        judge(campaign, POOL, campaign.audit(30, metric="precision:rare"))
        judge(campaign, POOL, campaign.audit(150, metric="recall:rare"))
        runs.append(campaign.estimate("recall:rare"))
    errors = np.array([run.value for run in runs]) - RECALL
    assert abs(errors.mean()) < 0.025 and sum(holds(run, RECALL) for run in runs) >= 28
    assert np.mean(errors**2) < RECALL * (1 - RECALL) / (240 * RARE.mean()) / 3


def test_labels_go_to_the_segment_that_is_open():
    shops = POOL.attributes["shop"].to_numpy()
    worse = (shops == "d") & (np.arange(3000) % 3 == 0)
    pool = POOL.with_labels(np.where(worse, 1 - POOL.predicted, POOL.labels))
    campaign = fs.Campaign(pool.without_labels(), "gini")
    check = settle(campaign, pool, require="accuracy >= 0.75 by shop").checks[0]
    assert check.verdict == "fail" and "The worst, shop = d" in check.summary
    assert (shops[pool.rows(one.id for one in campaign.labels())] == "d").mean() > 0.3
    assert campaign.decide(require="accuracy >= 0.75 where shop = a").verdict == "pass"


def test_inputs_without_the_attribute_are_a_segment_and_those_without_the_class_are_none():
    pool = fs.Outputs(probs=[0.9, 0.2, 0.1, 0.3], labels=[1, 0, 0, 1], attributes={"n": [1, 1, 2, None]})
    campaign = fs.Campaign(pool, "random")
    assert (
        campaign.decide(require="recall:1 >= 0.5 by n")
        .checks[0]
        .summary.startswith("1 of 2 segments fail. It counts no input in n = 2. The worst, n = (missing)")
    )
    assert campaign.estimate("accuracy", where={"n": [1, 2.0]}).value == 1


def test_an_aimed_audit_and_its_requirements_survive_a_carry_and_the_file():
    campaign = fs.Campaign(POOL.without_labels(), "gini", path="c.sqlite", require="f1:rare >= 0.7")
    judge(campaign, POOL, campaign.audit(150))
    campaign.audit(30, by="ana")
    before = campaign.estimate("f1:rare", anytime=True)
    turned = POOL.take(slice(None, None, -1)).without_labels()
    campaign.carry(turned).close()
    after = (again := fs.Campaign(turned, path="c.sqlite")).estimate("f1:rare", anytime=True)
    assert (after.low, after.value, after.high) == pytest.approx(
        (before.low, before.value, before.high), abs=1e-4
    )
    assert again.requirements == ["f1:rare >= 0.7"]


def test_where_most_inputs_are_disputes_one_audit_measures_both():
    old, _ = two_models("verdict", 2000)
    rewritten = np.where(np.arange(2000) % 5, old.output + "!", old.output)
    new = fs.Outputs(output=rewritten, input=old.input, ids=old.ids)
    campaign = fs.Campaign(new, "random", baseline=old)
    judge(campaign, old, campaign.audit(100))
    accuracy, change = campaign.accuracy(), campaign.change()
    assert (
        accuracy.supported and holds(accuracy, 1 - old.faults.mean()) and accuracy.high - accuracy.low < 0.25
    )
    assert change.supported and holds(change, 0)


def test_errors_without_a_limit_prove_nothing_from_a_few_labels(cli):
    pool = two_models("regression")[1]
    pool.with_labels(truths(pool, pool.ids[:5])).save("pool.parquet")
    decision = json.loads(cli("gate", "pool.parquet", "--require", "mae <= 100", "--json").out)
    assert decision["verdict"] == "undecided" and decision["checks"][0]["interval"]["high"] is None
    campaign = fs.Campaign(pool.without_labels(), "random")
    assert settle(campaign, pool, require="mae <= 100").verdict == "pass" and campaign.status().spent == 100


def eager_and_shy():
    """The second is more accurate, and finds almost none of the rare class."""
    return rare_filter(3000, skill=1.2, shift=2.2), rare_filter(3000, skill=1.2, shift=-1)


def test_a_collapse_fails_the_drop_unless_it_is_waived(cli):
    old, new = eager_and_shy()
    old.save("old.parquet")
    new.save("new.parquet")
    gate = ("gate", "new.parquet", "--accuracy", 0.9, "--baseline", "old.parquet", "--drop", 0.01)
    result = cli(*gate)
    assert result.code == 3 and "The class rare keeps two thirds of its recall: It has lost" in result.out
    assert cli(*gate, "--allow-collapse").code == 0


def test_few_labels_prove_a_collapse_before_the_gain_in_accuracy_passes_it():
    old, new = eager_and_shy()
    for seed in range(3):
        campaign = fs.Campaign(new.without_labels(), "gini", baseline=old.without_labels(), seed=seed)
        assert settle(campaign, new, 20, drop=0.01).verdict == "fail" and campaign.status().spent <= 300


def test_a_model_that_only_drops_false_alarms_has_not_collapsed():
    old, new = rare_filter(3000, skill=4, shift=7), rare_filter(3000, skill=4)
    assert new.predicted.sum() < old.predicted.sum() * 2 / 3
    campaign = fs.Campaign(new.without_labels(), "gini", baseline=old.without_labels())
    assert settle(campaign, new, 20, drop=0.01).verdict == "pass" and campaign.status().spent <= 100


@pytest.mark.parametrize("promised", ["precision", "recall"])
def test_a_threshold_keeps_its_promise_and_is_the_best_with_all_labels(promised):
    def reached(value):
        said = fs.Outputs(probs=POOL.probs, threshold=value).predicted == 1
        both = (said & RARE).sum() / said.sum(), (said & RARE).sum() / RARE.sum()
        return both if promised == "precision" else both[::-1]

    curve = precision_recall_curve(RARE, POOL.probs[:, 1])[:2]
    kept, other = curve if promised == "precision" else curve[::-1]
    promise, best = f"{promised}:rare >= 0.7", other[kept >= 0.7].max()
    assert reached(fs.Campaign(POOL, "random").threshold(promise).value)[1] == pytest.approx(best)
    campaign = fs.Campaign(POOL.without_labels(), "random")
    assert campaign.threshold("precision:rare >= 0.7").value is None
    judge(campaign, POOL, campaign.audit(600, metric=f"{promised}:rare"))
    found = campaign.threshold(promise)
    assert reached(found.value)[0] >= 0.7 and reached(found.value)[1] > 0.6 * best
    assert holds(getattr(found, promised), reached(found.value)[0])


def test_a_report_leads_with_the_rare_class_and_a_balanced_one_with_the_accuracy(cli):
    POOL.take(slice(600)).save("pool.parquet")
    assert cli("report", "pool.parquet", "--method", "gini", "--require", "recall:rare >= 0.99").code == 0
    page, recall = Path("report.html").read_text(), POOL.predicted[:600][RARE[:600]].mean()
    assert f"Requirements not met: recall:rare &gt;= 0.99. The model finds {recall:.1%} of the inputs" in page
    assert "Precision and recall of rare" in page
    assert "<p>The model is right on" in fs.report(rare_filter(300, share=0.5), method="gini").read_text()


def test_labels_for_one_requirement_do_not_unsettle_another():
    campaign = fs.Campaign(POOL.without_labels(), "gini")
    judge(campaign, POOL, campaign.audit(150))
    before = campaign.accuracy(anytime=True)
    for shop in "abcd":
        among = POOL.ids[POOL.attributes["shop"] == shop]
        judge(campaign, POOL, campaign.audit(10, metric="recall:rare", among=among))
    assert campaign.accuracy(anytime=True).low == pytest.approx(before.low, abs=1e-3)
