"""Two models' or prompts' replies, compared by doing what the commands advise."""

import json
import re
import shlex
from pathlib import Path

import pandas as pd
import pytest

import faultsift as fs

SIZE = 120
GATE = ("gate", "new.csv", "--baseline", "old.csv", "--drop", 0)


def replies(version, bad):
    """The first so many replies are `bad`."""
    outputs = [f"{'bad' if row < bad else 'good'} {version} reply {row}" for row in range(SIZE)]
    prompts = [f"Where is parcel {row}?" for row in range(SIZE)]
    return pd.DataFrame({"id": [f"r{row}" for row in range(SIZE)], "prompt": prompts, "output": outputs})


@pytest.fixture(autouse=True)
def _two_files(_in_an_empty_folder):
    replies("old", 18).to_csv("old.csv", index=False)
    replies("new", 12).to_csv("new.csv", index=False)


def fill(*, both=True):
    """Returns the ids of the batch."""
    batch = pd.read_csv("batch.csv", dtype=str, encoding="utf-8-sig")
    for column, judged in (("label", "output"), ("baseline_label", "baseline"))[: 1 + both]:
        batch[column] = ["fail" if text.startswith("bad") else "pass" for text in batch[judged]]
    batch.to_csv("batch.csv", index=False)
    return set(batch["id"])


def follow(cli, advice):
    """Run the command that is advised, and answer its batch."""
    command = re.search("`faultsift (campaign next .*?)`", advice.err)[1]
    assert "Fill in label and baseline_label" in cli(*shlex.split(command)).err
    ids = fill()
    imported = cli("campaign", "import", "new.csv", "batch.csv")
    assert imported.code == 0
    return ids


def label_only_the_new(cli, *options):
    cli("campaign", "next", "new.csv", "--baseline", "old.csv", "--out", "batch.csv", *options)
    return fill(both=False), cli("campaign", "import", "new.csv", "batch.csv")


@pytest.mark.parametrize("share", [0, 1])
def test_the_gates_advice_asks_again_for_verdicts_on_the_baseline(cli, share):
    ids, imported = label_only_the_new(cli, "--count", 100, "--audit-share", share, "--method", "random")
    assert "100 added" in imported.out and "no verdict in baseline_label: 100." in imported.err
    assert follow(cli, cli(*GATE)) >= ids
    if (gate := cli(*GATE)).code == 4:
        follow(cli, gate)
    assert "+5.00%, exactly; 6 fixed and 0 broken" in cli(*GATE).out


def test_verdicts_that_are_left_out_twice_come_with_skipped(cli):
    options = ("--count", SIZE, "--audit-share", 1)
    assert label_only_the_new(cli, *options)[0] == label_only_the_new(cli, *options)[0]
    dry = cli("campaign", "next", "new.csv", *options)
    assert "Wrote 0 inputs" in dry.err and "baseline_label: 120." in dry.err and "next --skipped" in dry.err
    cli("campaign", "next", "new.csv", "--skipped", "--count", SIZE, "--out", "batch.csv")
    fill()
    assert "baseline_label" not in cli("campaign", "import", "new.csv", "batch.csv").err
    assert cli(*GATE).code == 0


def test_a_verdict_that_is_filled_in_later_counts_as_a_correction(cli):
    label_only_the_new(cli, "--count", 30)
    fill()
    for account in ("0 added, 30 corrected, 0 unchanged", "0 added, 0 corrected, 30 unchanged"):
        assert account in cli("campaign", "import", "new.csv", "batch.csv").out


def test_a_pools_own_verdicts_leave_the_audit_random():
    old, new = (replies(version, 0)["output"].tolist() for version in ("old", "new"))
    campaign = fs.Campaign(fs.Outputs(output=new, labels=["pass"] * SIZE), baseline=fs.Outputs(output=old))
    ids = campaign.audit(40)
    assert campaign.unjudged() == []
    campaign.record(dict.fromkeys(ids, "pass"), baseline=dict.fromkeys(ids, "pass"))
    assert campaign.change().audited == 40


def test_copies_share_a_verdict_on_the_same_old_reply():
    old, new = (fs.Outputs(input=list("qqqr"), output=list(said)) for said in ("aabc", "AAAc"))
    campaign = fs.Campaign(new, "random", baseline=old)
    campaign.record({"0": "pass"}, baseline={"0": "fail"})
    assert [campaign.baseline_verdict(name) for name in "012"] == ["fail", "fail", None]


def test_the_advice_of_compare_settles_the_change(cli):
    compare = ("compare", "old.csv", "new.csv", "--out", "changes.csv")
    assert len(follow(cli, cli(*compare))) == 100
    assert "Get labels" not in cli(*compare).err
    change = cli(*compare, "--json").json()["change"]
    assert change["supported"] and 0 < change["low"] <= 0.05 <= change["high"]


def save_promptfoo(version, template, rows):
    """One run, with ids of its own."""
    results = [
        {
            "id": f"{version}-{row.id}",
            "prompt": {"raw": template.format(row.prompt), "label": template},
            "response": {"output": row.output},
            "vars": {"q": row.prompt},
            "success": True,
            "latencyMs": 5,
        }
        for row in rows.itertuples()
    ]
    Path(f"{version}.json").write_text(json.dumps({"results": {"results": results}}))


def test_two_runs_of_promptfoo_are_paired_by_their_variables(cli):
    save_promptfoo("old", "Be brief. {}", replies("old", 0).sample(frac=0.9, random_state=0))
    save_promptfoo("new", "Take care. {}", replies("new", 0))
    assert cli("campaign", "next", "new.json", "--count", 1).code == 0  # its ids are now kept
    cli("campaign", "next", "new.json", "--baseline", "old.json", "--audit-share", 1, "--out", "batch.csv")
    batch = pd.read_csv("batch.csv").dropna(subset="baseline")
    assert len(batch) > 80
    assert list(batch["baseline"]) == [f"good old reply {name.removeprefix('new-r')}" for name in batch["id"]]


def test_equal_attributes_do_not_pair_other_questions():
    old, new = (
        fs.Outputs(
            ids=[f"{name}{row}" for row in range(SIZE)],
            input=asked,
            output=asked,
            attributes={"n": range(SIZE)},
        )
        for name, asked in (
            ("a", list(replies("old", 0)["prompt"])),
            ("b", [f"Order {-row - 500}" for row in range(SIZE)]),
        )
    )
    with pytest.raises(fs.FaultsiftError, match="no id in common"):
        fs.Campaign(new, baseline=old)


@pytest.mark.parametrize(
    "command", [GATE, ("compare", "old.csv", "new.csv"), ("campaign", "next", *GATE[1:4])]
)
def test_the_cure_for_other_ids_works_when_pasted(cli, command):
    old = replies("old", 18).assign(label=["fail"] * 18 + ["pass"] * (SIZE - 18))
    old.assign(id="old-" + old["id"], prompt="Be brief. " + old["prompt"]).to_csv("old.csv", index=False)
    replies("new", 12).assign(label=["fail"] * 12 + ["pass"] * (SIZE - 12)).to_csv("new.csv", index=False)
    cure = re.search(r"--columns \S+", cli(*command).err)[0]
    assert cli(*command, *cure.split()).code == 0
    assert "6 fixed and 0 broken" in cli(*GATE, *cure.split()).out


@pytest.mark.parametrize(
    "command",
    ["gate --drop 0", "campaign next", "campaign label", "campaign status", "campaign carry old.csv"],
)
def test_a_file_is_not_its_own_baseline(cli, command):
    refused = cli(*command.split(), "new.csv", "--baseline", Path("new.csv").absolute())
    assert refused.code == 1 and "both the new model and its baseline" in refused.err


def test_a_copy_is_a_model_that_has_not_changed(cli):
    Path("old.csv").write_bytes(Path("new.csv").read_bytes())
    assert "+0.00%, exactly" in cli(*GATE).out


def test_a_refusal_does_not_offer_the_match_that_was_given(cli):
    other = replies("new", 0).assign(prompt=[f"Order {row + 500}" for row in range(SIZE)])
    other.to_csv("new.csv", index=False)
    assert re.findall(r"--match (\w+)", cli(*GATE).err) == ["id", "content"]
    assert re.findall(r"--match (\w+)", cli(*GATE, "--match", "content").err) == ["id"]
    assert cli(*GATE, "--match", "content", "--match", "id").code == 4
