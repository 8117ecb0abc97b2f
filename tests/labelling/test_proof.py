"""Slips that once passed a bad model, each beside its harmless twin."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier

import faultsift as fs
from tests.labelling.pools import holds, judge, truths, two_models, with_errors

CLASSES = np.array(["cat", "dog", "eel", "owl"])
SIZE = 1000
TRUTH = np.random.default_rng(9).integers(4, size=SIZE)
IDS = [f"r{row}" for row in range(SIZE)]
RANDOM = ("--method", "random")


def model(accuracy, seed, truth=TRUTH, classes=CLASSES, **columns):
    """A table of scores whose largest is right on about that share of the rows."""
    rng = np.random.default_rng(seed)
    wrong = rng.random(len(truth)) > accuracy
    said = (truth + wrong * rng.integers(1, 4, len(truth))) % 4
    probs = 0.4 * rng.dirichlet(np.ones(4), len(truth)) + 0.6 * np.eye(4)[said]
    return pd.DataFrame({**columns, **{f"prob_{name}": probs[:, at] for at, name in enumerate(classes)}})


def save(**frames):
    for name, frame in frames.items():
        frame.to_csv(f"{name}.csv", index=False)


def fill(path, answer):
    batch = pd.read_csv(path, dtype=str, encoding="utf-8-sig")
    batch.assign(label=[answer(name) for name in batch["id"]]).to_csv(path, index=False)


def replies(version, **columns):
    prompts = [f"What is the capital of country {row}?" for row in range(150)]
    outputs = [f"{version} reply {row}" for row in range(150)]
    return pd.DataFrame({"id": IDS[:150], "prompt": prompts, "output": outputs} | columns)


@pytest.fixture
def verdicts(cli):
    """A batch of all of v1's replies, passed."""
    save(v1=replies("old"), v2=replies("new"), same=replies("old", team="a"))
    assert cli("campaign", "next", "v1.csv", "--count", 150, "--out", "batch.csv", *RANDOM).code == 0
    fill("batch.csv", lambda _: "pass")


@pytest.mark.parametrize("dropped", [[], ["seen"], ["seen", "input", "output"]])
def test_verdicts_on_other_replies_stay_out_of_a_carried_campaign(cli, verdicts, dropped):
    pd.read_csv("batch.csv").drop(columns=dropped).to_csv("batch.csv", index=False)
    for name, added in (("v2", 0), ("same", 150)):
        assert cli("campaign", "carry", "v1.csv", f"{name}.csv").code == 0
        result = cli("campaign", "import", f"{name}.csv", "batch.csv")
        assert f"{added} added" in result.out and result.code == (not added)
        assert cli("gate", f"{name}.csv", "--accuracy", 0.9).code == (0 if added else 4)


def test_late_verdicts_are_kept_for_the_replies_that_they_judged(cli, verdicts):
    cli("campaign", "carry", "v1.csv", "v2.csv", "--campaign", "v1.campaign.sqlite")
    for _ in range(2):
        assert (
            "kept for that one"
            in cli("campaign", "import", "v2.csv", "batch.csv", "--campaign", "v1.campaign.sqlite").out
        )
    assert cli("campaign", "export", "v1.csv", "--all").out.count(",pass,old reply") == 150
    cli("campaign", "carry", "v2.csv", "v1.csv", "--campaign", "v1.campaign.sqlite")
    assert "100.00%, exactly" in cli("gate", "v1.csv", "--accuracy", 0.9).out


@pytest.mark.parametrize("dropped", [[], ["seen"]])
def test_an_export_counts_only_for_its_own_replies(cli, verdicts, dropped):
    cli("campaign", "import", "v1.csv", "batch.csv")
    cli("campaign", "export", "v1.csv", "--out", "answers.csv")
    pd.read_csv("answers.csv").drop(columns=dropped).to_csv("given.csv", index=False)
    gate = ("--labels", "given.csv", "--accuracy", 0.9)
    refused = cli("gate", "v2.csv", *gate)
    assert refused.code == 1 and "given.csv, line 2: this verdict is on another output" in refused.err
    assert cli("gate", "same.csv", *gate).code == cli("gate", "v2.csv", *gate, "--match", "id").code == 0


def week(seed, **columns):
    rng = np.random.default_rng(seed)
    truth = np.sort(rng.integers(4, size=400))  # so the predictions agree, though the inputs do not
    return model(
        0.9, seed, truth, amount=rng.gamma(2, 500, 400).round(2), shop=rng.choice(list("ab"), 400), **columns
    ), truth


@pytest.mark.parametrize("ids", [{}, {"id": IDS[:400]}])
def test_another_weeks_rows_get_no_answers(cli, ids):
    (first, truth), (second, _) = week(1, **ids), week(2, **ids)
    rescored = model(0.8, 5, truth, **first[[*ids, "amount", "shop"]], latency=np.arange(400) / 7)
    save(w1=first, w2=second, rescored=rescored, shuffled=rescored.sample(frac=1, random_state=0))
    cli("campaign", "next", "w1.csv", "--count", 400, "--out", "batch.csv", *RANDOM)
    fill("batch.csv", lambda name: CLASSES[truth[int(name.removeprefix("r"))]])
    cli("campaign", "import", "w1.csv", "batch.csv")
    refused = cli("campaign", "carry", "w1.csv", "w2.csv")
    assert refused.code == 1 and "'amount'" in refused.err and "--match content" in refused.err
    assert "'amount'" in cli("gate", "w2.csv", "--labels", "batch.csv", "--accuracy", 0.5).err
    assert "Labelled      0 of" in cli("campaign", "carry", "w1.csv", "w2.csv", "--match", "content").out
    exact = f"{np.mean(fs.read_outputs('rescored.csv').predicted == truth):.2%}, exactly"
    assert exact in cli("gate", "rescored.csv", "--labels", "batch.csv", "--accuracy", 0.5).out
    for name in ("rescored", "shuffled"):
        assert exact in cli("campaign", "carry", "w1.csv", f"{name}.csv").out


def test_a_batch_follows_its_rows_through_a_reordering(cli):
    first, truth = week(1)
    save(w1=first, w2=first[::-1])
    cli("campaign", "next", "w1.csv", "--count", 400, "--out", "batch.csv", *RANDOM)
    fill("batch.csv", lambda name: CLASSES[truth[int(name)]])
    cli("campaign", "carry", "w1.csv", "w2.csv")
    assert "400 added" in cli("campaign", "import", "w2.csv", "batch.csv").out
    assert (
        fs.Campaign(fs.read_outputs("w2.csv"), path="w2.campaign.sqlite").labelled().labels.tolist()
        == truth[::-1].tolist()
    )


@pytest.mark.parametrize("columns", [{}, {"image": [f"{row}.jpg" for row in range(SIZE)]}, {"id": IDS}])
def test_bare_scores_of_other_inputs_are_told_by_chance_agreement(cli, columns):
    save(
        old=model(0.9, 1, **columns),
        new=model(0.8, 2, **columns),
        other=model(0.9, 3, TRUTH[::-1], **columns),
    )
    cli("campaign", "next", "old.csv", "--out", "batch.csv", "--count", 200, "--method", "gini")
    fill("batch.csv", lambda name: CLASSES[TRUTH[int(name.removeprefix("r"))]])
    assert "where chance gives" in cli("campaign", "carry", "old.csv", "other.csv").err
    assert "where chance gives" in cli("gate", "other.csv", "--labels", "batch.csv", "--accuracy", 0.1).err
    assert cli("gate", "new.csv", "--labels", "batch.csv", "--accuracy", 0.1).code == 0
    assert cli("campaign", "carry", "old.csv", "new.csv").code == 0


def test_a_row_taken_from_the_middle_of_bare_scores_is_noticed():
    old, same, new = (fs.read_outputs(model(0.9, seed)) for seed in (1, 1, 2))
    for pool in (same, new):
        with pytest.raises(fs.FaultsiftError, match="do not seem to match"):
            fs.Campaign(old, "gini").carry(fs.Outputs(probs=np.delete(pool.probs, 600, 0), classes=CLASSES))
        assert fs.Campaign(old, "gini").carry(fs.Outputs(probs=pool.probs[:900], classes=CLASSES))


BASELINES = {
    "another order": lambda old: old.drop(columns="id").sample(frac=1, random_state=0),
    "a renamed class": lambda old: old.rename(columns={"prob_dog": "prob_dogs"}),
    "swapped classes": lambda old: old.rename(columns={"prob_dog": "prob_owl", "prob_owl": "prob_dog"}),
    "three ids shared": lambda old: old.assign(id=[name + "x" * (row > 2) for row, name in enumerate(IDS)]),
    "three rows": lambda old: old[:3],
}


@pytest.mark.parametrize("slip", BASELINES)
def test_a_baseline_that_does_not_match_stops_the_gate(cli, slip):
    old, new = model(0.95, 1, id=IDS), model(0.8, 2, id=IDS, label=CLASSES[TRUTH])
    slipped = BASELINES[slip](old)
    save(old=old.sample(frac=1, random_state=0), new=new, slipped=slipped, bare=new.drop(columns="id"))
    pool = "new.csv" if "id" in slipped else "bare.csv"
    refused = cli("gate", pool, "--baseline", "slipped.csv", "--drop", 0.01)
    assert refused.code == 1 and ("--match id" in refused.err or "--allow-missing" in refused.err)
    assert [cli("gate", "new.csv", "--baseline", "old.csv", "--drop", drop).code for drop in (0.01, 0.2)] == [
        3,
        0,
    ]


def test_classes_counted_from_one_are_not_those_counted_from_zero(cli):
    save(old=model(0.95, 1, classes="1234", id=IDS), new=model(0.8, 2, classes="0123", id=IDS, label=TRUTH))
    assert "the new one calls" in cli("gate", "new.csv", "--baseline", "old.csv", "--drop", 0.01).err
    cli("campaign", "next", "old.csv", *RANDOM)
    assert "the new one calls" in cli("campaign", "carry", "old.csv", "new.csv").err


def test_a_collapsed_class_is_no_mismatch():
    old = fs.read_outputs(model(0.95, 1, id=IDS))
    new = fs.Outputs(probs=np.eye(4)[np.minimum(old.predicted, 2)], classes=CLASSES, ids=IDS, labels=TRUTH)
    assert fs.compare(old, new).change.value == pytest.approx(
        np.mean(new.predicted == TRUTH) - np.mean(old.predicted == TRUTH)
    )


def test_a_baseline_is_joined_by_its_texts_and_its_labels_must_agree():
    texts = np.array([f"review {row} of film {row * 7}" for row in range(SIZE)])
    old, new = model(0.95, 1, text=texts), fs.read_outputs(model(0.8, 2, text=texts, label=CLASSES[TRUTH]))
    truth = fs.compare(fs.read_outputs(old), new).change.value
    for twin in (
        old.sample(frac=1, random_state=0),
        old.assign(text=[f"Classify: {text.upper()}" for text in texts]),
    ):
        assert fs.compare(fs.read_outputs(twin.reset_index(drop=True)), new).change.value == truth < -0.1
    with pytest.raises(fs.FaultsiftError, match="every id names another input"):
        fs.compare(fs.read_outputs(old.assign(text=[f"letter {row + 9999}" for row in range(SIZE)])), new)
    with pytest.raises(fs.FaultsiftError, match="their labels differ on 1,000"):
        fs.compare(fs.read_outputs(old.assign(label=CLASSES[TRUTH - 1])), new)


def test_rows_that_the_candidate_omits_stop_the_gate(cli):
    old, new = model(0.85, 1, id=IDS, label=CLASSES[TRUTH]), model(0.8, 2, id=IDS, label=CLASSES[TRUTH])
    right = ~fs.read_outputs(new).faults
    good = model(0.97, 3, id=IDS, label=CLASSES[TRUTH])
    save(
        old=old,
        short=new[right | (np.arange(SIZE) < 40)],
        nearly=good.drop([5, 500]),
        first=old[:800],
        slid=good[200:],
    )
    checks = ("--accuracy", 0.9, "--baseline", "old.csv", "--drop", 0.01)
    refused = cli("gate", "short.csv", *checks)
    assert refused.code == 1 and "no output for" in refused.err
    assert (
        cli("gate", "short.csv", *checks, "--allow-missing").code
        == cli("gate", "nearly.csv", *checks).code
        == 0
    )
    assert cli("gate", "slid.csv", "--baseline", "first.csv", "--drop", 0.01).code == 0
    cli("campaign", "next", "old.csv", *RANDOM)
    for name, code in (("short", 1), ("nearly", 0)):
        cli("campaign", "carry", "old.csv", f"{name}.csv")
        assert cli("gate", f"{name}.csv", "--accuracy", 0.9).code == code
    cli("campaign", "carry", "old.csv", "short.csv", "--allow-missing")
    assert cli("gate", "short.csv", "--accuracy", 0.9).code == 0


def labelled_in_full(pool):
    campaign = fs.Campaign(pool.without_labels(), "random")
    return len(judge(campaign, pool, campaign.next(len(pool)))), campaign.accuracy()


@pytest.mark.parametrize("shown", ["attribute", "id", "nothing"])
def test_one_prompt_about_many_photos_is_many_inputs(shown):
    rng = np.random.default_rng(0)
    photos = [f"{row}.jpg" for row in range(SIZE)]
    columns = {"attribute": {"attributes": {"photo": photos}}, "id": {"ids": photos}, "nothing": {}}[shown]
    pool = fs.Outputs(
        input=[f"Is there a {row % 5}?" for row in range(SIZE)],
        output=np.where((rng.random(SIZE) < 0.5) & (np.arange(SIZE) % 5 > 0), "yes", "no"),
        labels=np.where(rng.random(SIZE) < 0.15, "fail", "pass"),
        **columns,
    )
    count, accuracy = labelled_in_full(pool)
    assert (count, accuracy.value) == (SIZE, pytest.approx(1 - pool.faults.mean()))


@pytest.mark.parametrize("features", [{}, {"amount": np.arange(SIZE)}])
def test_a_common_comment_makes_no_copies_but_a_repeated_row_does(features):
    texts = [f"comment {row}" if row % 2 else "no comment" for row in range(SIZE)]
    table = model(0.8, 1, text=texts, label=CLASSES[TRUTH], **features)
    assert labelled_in_full(pool := fs.read_outputs(table))[1].value == pytest.approx(1 - pool.faults.mean())
    twice = fs.read_outputs(
        pd.concat([table[1::2]] * 2, ignore_index=True).assign(latency_ms=np.arange(SIZE))
    )
    count, accuracy = labelled_in_full(twice)
    assert (count, accuracy.value) == (SIZE // 2, pytest.approx(1 - twice.faults.mean()))


def test_copies_that_a_new_column_tells_apart_stay_apart():
    pool = fs.Outputs(input=["Is it a cat?"] * 2, output=["yes"] * 2)
    fs.Campaign(pool, "random", path="c.sqlite").record({"0": "pass"})
    for each in (pool.with_columns(attributes={"photo": ["a.jpg", "b.jpg"]}), pool):
        assert [one.id for one in fs.Campaign(each, path="c.sqlite").labels()] == ["0"]
    with pytest.raises(fs.FaultsiftError, match="belongs to another pool"):
        fs.Campaign(pool.with_columns(attributes={"photo": ["c.jpg", "d.jpg"]}), path="c.sqlite")


def test_a_pools_own_tolerance_wins_over_a_remembered_one(cli):
    truth, values = np.arange(200.0), np.arange(200) + np.random.default_rng(0).normal(size=200)
    for name, tolerance in (("loose", 3), ("again", 3), ("tight", 0.5), ("none", None)):
        fs.Outputs(value=values, labels=truth, tolerance=tolerance).save(f"{name}.parquet")

    def exact(tolerance):
        return f"{np.mean(abs(values - truth) <= tolerance):.2%}, exactly"

    cli("campaign", "next", "loose.parquet", *RANDOM)
    assert exact(9) in cli("gate", "loose.parquet", "--accuracy", 0.5, "--tolerance", 9).out
    assert exact(0.5) in cli("campaign", "carry", "loose.parquet", "tight.parquet").out
    assert exact(3) in cli("campaign", "carry", "loose.parquet", "none.parquet").out
    assert exact(1) in cli("campaign", "status", "loose.parquet", "--tolerance", 1).out
    assert exact(1) in cli("campaign", "carry", "loose.parquet", "again.parquet").out
    fs.read_outputs("tight.parquet").save("loose.parquet")
    assert exact(0.5) in cli("campaign", "status", "loose.parquet").out


@pytest.mark.parametrize("export", ["default", "with the audit", "by hand"])
def test_the_audit_never_measures_a_model_that_learnt_it(export):
    rng = np.random.default_rng(0)
    features = pd.DataFrame(rng.normal(size=(1700, 4)), columns=list("abcd"))
    truth = (features["a"] + features["b"] * features["c"] + rng.normal(size=1700) > 0).astype(int)

    def captured(rows):
        forest = RandomForestClassifier(20, min_samples_leaf=2, random_state=0).fit(
            features.loc[rows], truth[rows]
        )
        return fs.Outputs(
            probs=forest.predict_proba(features[200:]), ids=features.index[200:], attributes=features[200:]
        )

    campaign = fs.Campaign(old := captured(range(200)), "gini")
    judge(campaign, old.with_labels(truth[200:]), campaign.next(400, audit_share=0.5))
    campaign.export("train.parquet", inputs=True, with_audit=export == "with the audit")
    ids = (
        [one.id for one in campaign.labels()]
        if export == "by hand"
        else pd.read_parquet("train.parquet")["id"]
    )
    assert len(ids) == (200 if export == "default" else 400)
    assert campaign.carry(old).accuracy().audited == 200
    new = captured([*range(200), *map(int, ids)])
    accuracy = campaign.carry(old).carry(new).accuracy()
    assert accuracy.audited == (200 if export == "default" else 0)
    assert holds(accuracy, np.mean(new.predicted == truth[200:]))


def test_a_new_audit_can_be_asked_for_after_the_carry(cli):
    save(old=model(0.9, 1, id=IDS), new=model(0.9, 2, id=IDS))
    cli("campaign", "next", "old.csv", "--audit-share", 1, "--out", "batch.csv", *RANDOM)
    fill("batch.csv", lambda name: CLASSES[TRUTH[int(name[1:])]])
    cli("campaign", "import", "old.csv", "batch.csv")
    assert "carry again with --new-audit" in cli("campaign", "carry", "old.csv", "new.csv").err
    assert cli("campaign", "carry", "old.csv", "new.csv", "--new-audit").code == 0
    status = cli("campaign", "status", "new.csv", "--json").json()
    assert (status["labelled"], status["accuracy"]["audited"]) == (100, 0)


def test_labels_that_are_the_predictions_prove_nothing(cli):
    table = model(0.8, 1, id=IDS)
    echo = table.assign(label=CLASSES[fs.read_outputs(table).predicted])
    save(
        echo=echo,
        few=echo[:5],
        good=model(0.998, 1, id=IDS, label=CLASSES[TRUTH]),
        plain=table,
        given=echo[["id", "label"]],
    )
    for files in (["echo.csv"], ["plain.csv", "--labels", "given.csv"]):
        assert "own prediction" in cli("gate", *files, "--accuracy", 0.9).err
    assert [
        cli("gate", *given, "--accuracy", 0.9).code
        for given in (["few.csv"], ["good.csv"], ["echo.csv", "--allow-perfect"])
    ] == [0] * 3
    pd.DataFrame({"id": IDS[:20], "label": CLASSES[TRUTH[:20]]}).to_csv("some.csv", index=False)
    assert cli("gate", "echo.csv", "--labels", "some.csv", "--accuracy", 0.9).code == 4
    cli("campaign", "next", "echo.csv", *RANDOM)
    assert cli("gate", "echo.csv", "--accuracy", 0.9).code == 4


def test_fixes_are_kept_though_ci_never_saves_the_campaign(cli):
    def job(released, candidate):
        fs.Campaign(fs.read_outputs("v1.csv"), path="review.sqlite").carry(
            fs.read_outputs("v1.csv"), path=(copy := f"{released}{candidate}.sqlite")
        )
        assert cli("campaign", "carry", f"{released}.csv", f"{candidate}.csv", "--campaign", copy).code == 0
        return cli("gate", f"{candidate}.csv", "--campaign", copy, "--keep-fixed")

    bad, good = model(0.8, 1, id=IDS), model(1, 2, id=IDS)
    save(v1=bad, v2=good, v3=bad, v4=model(1, 3, id=IDS))
    fs.Campaign(pool := fs.read_outputs("v1.csv"), "gini", path="review.sqlite").record(
        dict(zip(IDS, CLASSES[TRUTH], strict=True))
    )
    faults = np.count_nonzero(pool.predicted != TRUTH)
    assert job("v1", "v2").code == job("v2", "v4").code == job("v1", "v3").code == 0
    assert f"{faults} of {faults} are back" in job("v2", "v3").out


@pytest.mark.parametrize("task", ["classification", "regression", "multilabel", "verdict"])
def test_a_pools_own_labels_count_and_answers_correct_them(task):
    _, pool = two_models(task)
    campaign = fs.Campaign(pool, "random")
    assert len(campaign.next(50, audit_share=0.5)) == 50
    accuracy = campaign.accuracy(anytime=True)
    assert accuracy.low == pytest.approx(accuracy.high) == pytest.approx(1 - pool.faults.mean())
    row = pool.faults.argmax()
    campaign.record({pool.ids[row]: pool.task.show_all(pool.predicted[[row]])[0]})
    assert campaign.accuracy().value == pytest.approx(accuracy.value + 1 / len(pool))


def test_labels_are_spent_where_a_pool_has_none():
    pool, truth = with_errors(2000)
    whole = pool.with_labels(truth)
    campaign = fs.Campaign(pool.with_labels(truths(whole, pool.ids[:1800])), "gini")
    assert pool.rows(judge(campaign, whole, campaign.next(100, audit_share=0.7))).min() >= 1800
    accuracy = campaign.accuracy()
    assert holds(accuracy, 1 - whole.faults.mean()) and accuracy.high - accuracy.low < 0.025


def test_own_labels_that_the_audit_overturns_no_longer_count():
    pool, truth = with_errors(2000)
    flattering = np.where(np.arange(2000) % 10, pool.predicted, truth)
    campaign = fs.Campaign(pool.with_labels(flattering), "gini")
    judge(campaign, pool.with_labels(truth), campaign.audit(150))
    assert holds(campaign.accuracy(), np.mean(truth == pool.predicted))


def test_labels_in_an_older_pool_judge_only_its_replies(cli):
    old = replies("old", label="pass").rename(columns={"output": "response"})
    save(old=old, new=replies("new"), same=replies("old"))
    assert [
        cli("gate", f"{name}.csv", "--labels", "old.csv", "--accuracy", 0.9).code for name in ("new", "same")
    ] == [1, 0]


@pytest.mark.parametrize("prompts", [5, 250])
def test_repeated_prompts_with_plain_replies_are_no_copies(prompts):
    rng = np.random.default_rng(0)
    said = np.where(rng.random(SIZE) < 0.5 * (prompts > 5), "no", "yes")
    labels = np.where(rng.random(SIZE) < 0.3, "fail", "pass")
    pool = fs.Outputs(input=[f"prompt {row % prompts}" for row in range(SIZE)], output=said, labels=labels)
    assert labelled_in_full(pool)[0] == SIZE


@pytest.mark.parametrize("lost", [100, 850])
def test_a_shift_in_files_of_one_length_is_noticed_but_a_sorted_file_is_not(lost):
    def scores(accuracy, seed, rows, truth=TRUTH):
        return fs.Outputs(probs=model(accuracy, seed, truth).to_numpy()[rows])

    rows = np.arange(SIZE)
    with pytest.raises(fs.FaultsiftError, match="where chance gives"):
        fs.compare(scores(0.95, 1, np.delete(rows, lost)), scores(0.8, 2, rows[:-1]))
    assert (
        fs.compare(
            scores(0.9, 1, rows, np.sort(TRUTH)), scores(0.7, lost, rows, np.sort(TRUTH))
        ).change.inputs
        == SIZE
    )


def test_fixes_are_known_from_the_pools_own_labels_too(cli):
    bad, good = (model(accuracy, 1, id=IDS, label=CLASSES[TRUTH]) for accuracy in (0.8, 0.95))
    save(v1=bad, v2=good, v3=bad)
    cli("campaign", "next", "v1.csv", "--campaign", "review.sqlite", *RANDOM)
    cli("campaign", "carry", "v2.csv", "v3.csv", "--campaign", "review.sqlite")
    back = np.count_nonzero(fs.read_outputs(bad).faults & ~fs.read_outputs(good).faults)
    assert (
        f"{back} of {back} are back"
        in cli("gate", "v3.csv", "--campaign", "review.sqlite", "--keep-fixed").out
    )


def test_rounded_predictions_and_other_units_prove_nothing(cli):
    rng = np.random.default_rng(0)
    truth = rng.normal(100, 10, 200)
    new, old = (pd.DataFrame({"value": truth + rng.normal(0, noise, 200)}) for noise in (4, 1))
    save(new=new.assign(label=truth), echo=new.assign(label=new["value"].round(2)), old=old, logs=np.log(old))
    assert "own prediction" in cli("gate", "echo.csv", "--tolerance", 3, "--accuracy", 0.9).err
    checks = ("gate", "new.csv", "--tolerance", 3, "--drop", 0.01, "--baseline")
    assert "another scale" in cli(*checks, "logs.csv").err and cli(*checks, "old.csv").code == 3


def test_swapped_columns_of_a_multi_label_baseline_are_noticed():
    old, new = two_models("multilabel")
    swapped = fs.Outputs(
        logits=old.logits, classes=["dog", "cat", "owl"], task="multilabel", ids=old.ids, input=old.ids
    )
    with pytest.raises(fs.FaultsiftError, match="the new one calls"):
        fs.compare(swapped, new.with_columns(input=new.ids))


def test_equal_ids_and_labels_vouch_for_a_table_that_was_saved_again():
    old, new = (model(0.9, seed, id=IDS, label=CLASSES[TRUTH], amount=np.arange(SIZE) / 7) for seed in (1, 2))
    assert fs.compare(fs.read_outputs(old.round({"amount": 2})), fs.read_outputs(new)).change.inputs == SIZE


def test_a_batch_with_answers_in_the_wrong_place_is_not_written_over(cli):
    save(pool=model(0.9, 1, id=IDS))
    again = ("campaign", "next", "pool.csv", "--out", "batch.csv", *RANDOM)
    assert cli(*again).code == cli(*again).code == 0
    pd.read_csv("batch.csv").assign(predicted="cat").to_csv("batch.csv", index=False)
    assert "has been edited" in cli(*again).err


def test_blank_cells_stop_a_pass_on_their_mean():
    latency, shop = [100, None, 200, 300], list("abaa")
    campaign = fs.Campaign(fs.Outputs(probs=[0.2] * 4, attributes={"latency": latency, "shop": shop}), "gini")
    with pytest.raises(fs.FaultsiftError, match="no latency for 1 input"):
        campaign.decide(require="mean:latency <= 250")
    assert campaign.decide(require="mean:latency <= 250", allow_missing=True).verdict == "pass"
    assert campaign.decide(require="mean:latency <= 250 where shop = a").verdict == "pass"


def test_answers_to_texts_that_were_only_saved_otherwise_come_back_as_advised(cli):
    texts = [f"review {row}" for row in range(SIZE)]
    save(
        old=model(0.9, 1, id=IDS, text=texts), new=model(0.9, 2, id=IDS, text=[f"{text} " for text in texts])
    )
    save(given=pd.DataFrame({"id": IDS[:50], "label": CLASSES[TRUTH[:50]]}))
    cli("campaign", "import", "old.csv", "given.csv")
    assert "carry NEW to NEW with --match id" in cli("campaign", "carry", "old.csv", "new.csv").err
    assert "Labelled      50 of" in cli("campaign", "carry", "new.csv", "new.csv", "--match", "id").out
