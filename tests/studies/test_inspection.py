import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import faultsift as fs
from faultsift.core.errors import FaultsiftError
from faultsift.outputs.layers import Layers
from faultsift.reporting.inspection.examination import Examination
from faultsift.reporting.inspection.report import report, section
from faultsift.reporting.pictures import thumbnail
from faultsift.reporting.section import Section
from faultsift.studies.inspection.study import Inspection
from faultsift.studies.subjects.params import OwnSubjectParams
from faultsift.studies.subjects.plan import Subjects
from tests.studies.runner import execute

MARKUP = "<script>alert(1)</script>"
SIZE = 200
BAD = np.arange(SIZE) % 5 == 0
"""The inputs on which every model here is wrong."""
ABOUT = {"attributes": {"shop": np.where(BAD, MARKUP, "other"), "Id": np.arange(SIZE) % 3}}


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def classifier(**columns):
    rng = np.random.default_rng(0)
    predicted = rng.integers(3, size=SIZE)
    logits = 4 * np.eye(3)[predicted] + rng.random((SIZE, 3))
    return fs.Outputs(logits=logits, labels=(predicted + BAD) % 3, classes=["ant", "bee", "cat"], **columns)


def blocks(pool, folder=None):
    made = section(Examination(pool, None, method="sift", budget=SIZE, seed=0, folder=folder))
    return made, {block.key: block for block in made.blocks}


def text_of(path):
    return re.sub(r"<(script|style)>.*?</\1>", "", Path(path).read_text(), flags=re.DOTALL)


@pytest.mark.parametrize(
    ("pool", "mistake"),
    [
        (classifier(**ABOUT), "taken for"),
        (fs.Outputs(value=np.ones(SIZE), labels=1.0 - 2 * BAD, tolerance=0.5, **ABOUT), "too high"),
        (fs.Outputs(output=[MARKUP] * SIZE, labels=np.where(BAD, "fail", "pass"), **ABOUT), "failed"),
        (
            fs.Outputs(
                probs=[[0.9, 0.2]] * SIZE, task="multilabel", labels=np.c_[~BAD, BAD & False], **ABOUT
            ),
            "added",
        ),
    ],
    ids=lambda value: str(getattr(value, "task", "")),
)
def test_every_task_gets_its_accuracy_slice_and_fault_types(pool, mistake, tmp_path):
    made, by_key = blocks(pool)
    assert made.finding.startswith("The model is right on 80.0% of 200 inputs: 40 faults.")
    assert "The worst confirmed" in made.finding
    assert MARKUP in made.finding and "100% of its 40 inputs are faults, against 0% elsewhere" in made.finding
    assert mistake in by_key["kinds"].rows[0][0]
    assert sum(row[1] for row in by_key["kinds"].rows) == 40
    assert [column.title for column in by_key["likeliest"].columns][-2:] == ["shop", "Id (attribute)"]
    assert MARKUP not in report(pool, out=tmp_path / "page.html").read_text()


def test_a_users_words_are_not_taken_for_the_fields_terms():
    page = text_of(report(classifier(attributes={"state": np.where(BAD, "NC", "CA")})))
    assert "NC" in page and "neuron coverage" not in page


def test_suspect_labels_are_those_that_the_model_disbelieves():
    pool = classifier()
    listed = pool.rows(row[0] for row in blocks(pool)[1]["suspects"].rows)
    assert len(listed) == 20 and BAD[listed].all()


def test_made_inputs_stand_beside_their_originals(tmp_path):
    for name in ("before", "after"):
        Image.new("L", (4, 4), len(name)).save(tmp_path / f"{name}.png")
    pool = fs.Outputs(
        probs=[0.6, 0.7, 0.8],
        ids=["text", "typo", "attacked"],
        source=["text", "text", None],
        input=["a good film", "a godo film", "after.png"],
        attributes={"original": [None, None, "before.png"]},
    )
    shown = {
        each.caption.split()[-1]: each for each in blocks(pool, tmp_path)[1]["likeliest-inputs"].examples
    }
    assert (shown["text"].texts, shown["typo"].texts) == (["a good film"], ["a good film", "a godo film"])
    assert shown["attacked"].images == [thumbnail(f"{name}.png", [tmp_path]) for name in ("before", "after")]
    assert list(shown["attacked"].facts) == ["Predicted"]


@pytest.mark.parametrize(
    ("name", "pixels"),
    [
        ("deep.png", np.uint16([[1000, 3000]])),
        ("float.tif", np.float32([[0.1, 0.3]])),
        ("clear.png", np.uint8([[[0, 0, 0, 255], [0, 0, 0, 0]]])),
    ],
)
def test_deep_and_transparent_pictures_are_not_blank(name, pixels, tmp_path):
    from urllib.request import urlopen

    Image.fromarray(pixels).save(tmp_path / name)
    assert np.asarray(Image.open(urlopen(thumbnail(name, [tmp_path]))))[0, :, 0].tolist() == [0, 255]


def test_the_command_shows_pictures_and_coverage_and_warns_of_lost_pictures(cli):
    Path("data").mkdir()
    Image.new("L", (400, 300)).save("data/dark.png")
    layers = Layers(["dense"], ["dense"], [np.random.default_rng(0).random((SIZE, 4))])
    classifier(input=["dark.png", "lost.png"] * (SIZE // 2), layers=layers).save("data/pool.parquet")
    result = cli("report", "data/pool.parquet", "--reference", "data/pool.parquet", "--budget", 10)
    page, warning = text_of("report.html"), "1 picture could not be found or read: lost.png"
    assert result.code == 0 and warning in result.err and warning in page
    assert all(part in page for part in ('src="data:image/png', "kmnc", "The 10 inputs that"))


def test_the_command_needs_only_probabilities(cli):
    np.save("probs.npy", classifier().probs)
    assert cli("report", "probs.npy", "--out", "page.html", "--budget", 1).code == 0
    assert all(part in text_of("page.html") for part in ("Likely confusions", "The first 1 input to"))


def test_a_campaign_beside_the_pool_is_pointed_out_and_used_on_request(cli):
    truth = classifier(**ABOUT)
    (pool := truth.without_labels()).save("pool.parquet")
    campaign = fs.Campaign(pool, path="pool.campaign.sqlite")
    asked = campaign.audit(100)
    campaign.record({id_: truth.classes[truth.labels[truth.row_of[id_]]] for id_ in asked})
    assert "has 100 answers" in cli("report", "pool.parquet").err
    assert "has 100 answers" in text_of("report.html")

    assert cli("report", "pool.parquet", "--campaign", "pool.campaign.sqlite").code == 0
    accuracy, page = campaign.accuracy(), text_of("report.html")
    assert f"100 labels among 200 inputs found {BAD[pool.rows(asked)].sum()} faults" in page
    assert f"between {accuracy.low:.1%} and {accuracy.high:.1%}" in page and "Where the model fails" in page
    assert cli("report", "pool.parquet", "--campaign", "none.sqlite").code != 0
    with pytest.raises(FaultsiftError, match="another pool"):
        report(pool.take(slice(50)), campaign=campaign)


def test_the_pipeline_has_a_tab_and_a_ranking_for_each_model(tmp_path):
    (pool := classifier().without_labels()).save(tmp_path / "pool.parquet")
    subjects = Subjects({}, {"mine": OwnSubjectParams(outputs=tmp_path / "pool.parquet")}, [0])
    folder = execute(Inspection(budget=5).plan(subjects), tmp_path)
    assert {block.tab for block in Section.load(folder).blocks} == {"mine"}
    lines = (folder / "files/mine.csv").read_text().splitlines()
    assert [line.split(",")[1] for line in lines] == ["id", *fs.rank(pool, budget=5)["id"]]


def test_with_every_label_only_faults_are_shown_as_faults(tmp_path):
    texts = [f"house {row}" for row in range(SIZE)]
    pool = fs.Outputs(value=np.full(SIZE, 4e5), labels=4e5 + 352_500 * BAD, tolerance=20_000, input=texts)
    by_key = blocks(pool)[1]
    assert [BAD[int(each.caption.split()[-1])] for each in by_key["likeliest-inputs"].examples] == [True] * 24
    assert all(row[-1] == ("fault" if BAD[int(row[1])] else "correct") for row in by_key["likeliest"].rows)
    page = text_of(report(pool, out=tmp_path / "page.html"))
    assert (
        "more than 20,000 off" in page and "70,500" in page and "to label" not in page and "e+0" not in page
    )
