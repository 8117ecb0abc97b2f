"""A campaign's file stays out of the pipeline's cache, and may be replaced while it is open."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import faultsift as fs
from tests.labelling.pools import reviews, with_errors

LINK = Path("results/subjects/digits-s0/outputs")
POOL, KEPT = LINK / "clean.parquet", Path("results/campaigns/digits-s0/clean.campaign.sqlite")


def run(key, pool):
    """Leave `pool` as a run of the pipeline would."""
    folder = Path("results/cache/capture/digits-s0", key * 12)
    pool.save(folder / POOL.name)
    LINK.parent.mkdir(parents=True, exist_ok=True)
    LINK.unlink(missing_ok=True)
    LINK.symlink_to(folder.absolute())
    return folder


def answered(path, **answers):
    with fs.Campaign(reviews(), "gini", path=path) as campaign:
        campaign.record(answers)
    return Path(path)


def answers(campaign):
    return {one.id: one.label for one in campaign.labels()}


def test_a_campaign_on_a_pipelines_pool_outlives_the_next_run(cli):
    first = run("a", reviews())
    Path("answers.csv").write_text("id,label\nb,bad\n")
    assert cli("campaign", "import", POOL, "answers.csv").code == 0
    assert list(Path().rglob("*.sqlite")) == [KEPT]
    run("b", reviews())
    shutil.rmtree(first)
    assert "\nb,bad" in cli("campaign", "export", POOL).out


def test_a_pool_in_a_folder_that_only_looks_like_a_key_keeps_its_campaign_beside_it(cli):
    reviews().save(pool := Path("models/digits/0123456789ab/pool.parquet"))
    assert cli("campaign", "next", pool, "--method", "gini").code == 0
    assert list(Path().rglob("*.sqlite")) == [pool.with_suffix(".campaign.sqlite")]


def test_campaigns_in_the_cache_are_rescued_with_the_present_pools_first(cli):
    old, new = run("a", reviews()), run("b", reviews())
    reviews().with_labels(["bad"] * 6).save("reference.parquet")
    cli("campaign", "next", POOL, "--count", 1, "--method", "gini", "--reference", "reference.parquet")
    with fs.Campaign(reviews(), path=KEPT) as campaign:
        campaign.record({"b": "bad"})
        campaign._log.database.remember(reference="../../../../../reference.parquet")
    KEPT.rename(new / KEPT.name)
    answered("old.sqlite", c="good").rename(old / KEPT.name)

    assert "\nb,bad" in cli("campaign", "export", POOL).out
    assert "\nc,good" in cli("campaign", "export", KEPT.with_name("clean-2.campaign.sqlite")).out
    assert not list(Path("results/cache").rglob("*.sqlite"))
    assert cli("campaign", "next", POOL).code == 0  # which needs the reference


@pytest.mark.parametrize("replace", [Path.replace, shutil.copyfile])
def test_a_file_that_is_replaced_while_open_is_read_and_written_from_then_on(replace):
    with fs.Campaign(reviews(), "gini", path=answered("ours.sqlite", b="bad")) as campaign:
        shutil.copyfile("ours.sqlite", "pulled.sqlite")
        replace(answered("pulled.sqlite", c="good"), "ours.sqlite")
        assert answers(campaign) == {"b": "bad", "c": "good"}
        campaign.record({"d": "good"})
    assert answers(fs.Campaign(reviews(), path="ours.sqlite")) == {"b": "bad", "c": "good", "d": "good"}
    assert not list(Path().glob("*replaced*"))


def test_answers_that_the_replacement_lacks_are_kept_beside_it():
    with fs.Campaign(reviews(), "gini", path=answered("ours.sqlite", b="bad")) as campaign:
        assert answers(campaign) == {"b": "bad"}
        answered("pulled.sqlite", c="good").replace("ours.sqlite")
        assert answers(campaign) == {"c": "good"}
    [kept] = Path().glob("ours.replaced-*.sqlite")
    assert answers(fs.Campaign(reviews(), path=kept)) == {"b": "bad"}


def test_no_answer_goes_into_a_removed_file_or_into_another_pools():
    with fs.Campaign(reviews(), "gini", path="ours.sqlite") as campaign:
        Path("ours.sqlite").unlink()
        with pytest.raises(fs.FaultsiftError, match="removed while it was open"):
            campaign.record({"b": "bad"})
        fs.Campaign(with_errors(9)[0], "gini", path="ours.sqlite").close()
        with pytest.raises(fs.FaultsiftError, match="another pool"):
            campaign.record({"b": "bad"})


@pytest.mark.parametrize("ending", ["", "os._exit(0)"])
def test_the_readmes_snippet_strands_nothing_and_the_commands_find_its_answers(cli, ending):
    readme = (Path(__file__).parents[2] / "README.md").read_text()
    snippet = next(code for code in re.findall("```python\n(.*?)```", readme, re.S) if "Campaign" in code)
    with_errors(80)[0].save("pool.parquet")
    fs.Campaign(fs.read_outputs("pool.parquet"), "gini", path="pool.campaign.sqlite").close()
    subprocess.run([sys.executable, "-c", f"import os\n{snippet}{ending}"], check=True)
    names = {}
    for _ in range(2):  # as in a notebook
        exec(snippet, names)
        assert len(names["batch"]) == 50
    assert cli("campaign", "status", "pool.parquet", "--json").json()["labelled"] == 3


def test_inputs_that_someone_holds_stay_out():
    with fs.Campaign(reviews(), "gini", path="ours.sqlite") as campaign:
        held = campaign.next(by="ada") + campaign.next(lease=60)
        own = campaign.next()
        assert fs.Campaign(reviews(), path="ours.sqlite").outstanding() == held + own
    assert fs.Campaign(reviews(), path="ours.sqlite").outstanding() == held
