"""Detectors' files, from reading to the gate."""

import base64
import io
import json
import re
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from PIL import Image

import faultsift as fs
from faultsift.core.keys import file_digest
from faultsift.outputs.exchange.labels import read_labelled
from tests.streets import streets, write_streets

IMAGES = ("--images", "instances.json")


def labelled(**options):
    return read_labelled("detections.json", "instances.json", images="instances.json", **options)


def one_picture(*boxes):
    cell = {"boxes": [b[:4] for b in boxes], "labels": [b[4] for b in boxes], "scores": [b[5] for b in boxes]}
    return fs.Outputs(task="detection", boxes=[cell], classes=["cat", "dog"], size=(100, 100))


@pytest.mark.parametrize(("seed", "threshold", "iou"), [(0, 0.5, 0.5), (1, 0.8, 0.75)])
def test_counts_and_map_equal_those_of_pycocotools(seed, threshold, iou):
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    write_streets(seed=seed)
    truth = COCO("instances.json")
    peer = COCOeval(truth, truth.loadRes("detections.json"), "bbox")
    peer.evaluate(), peer.accumulate(), peer.summarize()
    pool, at = labelled(threshold=threshold, iou=iou), round((iou - 0.5) / 0.05)
    expected = np.zeros((3, len(pool)))
    for each in filter(lambda each: each and each["aRng"] == [0, 1e10], peer.evalImgs):
        counted = (np.array(each["dtScores"]) >= threshold) & ~each["dtIgnore"][at].astype(bool)
        hits = (counted & (each["dtMatches"][at] > 0)).sum()
        misses = (each["gtIgnore"] == 0).sum() - hits
        expected[:, pool.row_of[str(each["image_id"])]] += hits, misses, counted.sum() - hits
    assert expected.sum(axis=1).all()
    np.testing.assert_array_equal(pool.task.counts(pool.predicted, pool.labels)[:3], expected)
    campaign, (hits, misses, extras) = fs.Campaign(pool), expected.sum(axis=1)
    assert campaign.estimate("map").value == pytest.approx(peer.stats[0], abs=1e-12)
    assert campaign.estimate("recall").value == pytest.approx(hits / (hits + misses))
    assert campaign.estimate("precision").value == pytest.approx(hits / (hits + extras))
    assert campaign.estimate("f1").value == pytest.approx(2 * hits / (2 * hits + misses + extras))


@pytest.mark.parametrize(
    ("answer", "fault"),
    [
        ("cat at 10,10 size 20x22", None),
        ("cat at 0,0 size 90x90 crowd", None),
        ("dog at 0,0 size 90x90 crowd", "extra"),
        ("nothing", "extra"),
        ("dog at 10,10 size 20x20", "misnamed"),
        ("cat at 20,10 size 20x20", "misplaced"),
        ({"boxes": [[10, 10, 30, 30], [50, 50, 60, 60]], "labels": [0, "dog"]}, "missed"),
    ],
)
def test_fault_types(answer, fault):
    pool = one_picture((10, 10, 30, 30, 0, 0.9), (50, 50, 60, 60, 1, 0.2)).with_labels([answer])
    (group,) = pool.task.fault_groups(pool.predicted, pool.labels)
    assert (pool.task.name_group(group) if pool.faults[0] else None) == fault
    assert fs.rank(pool, "product").iloc[0].tolist()[2:] == ["1 cat", pytest.approx(1 - 0.9 * 0.8)]


def test_boxes_are_stored_as_lists_and_judged_anew_under_another_threshold():
    write_streets()
    labelled().save("pool.parquet")
    assert "score" in pq.read_schema("pool.parquet").field("boxes").type.value_type.names
    again, strict = fs.read_outputs("pool.parquet", threshold=0.9, iou=0.7), labelled(threshold=0.9, iou=0.7)
    assert again.to_pandas().equals(strict.to_pandas()) and strict.faults.sum() > labelled().faults.sum()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"bbox": [10, 10, -5, 5]}, "record 3: the box has a width or height below zero"),
        ({"bbox": [300, 200, 390, 290]}, "record 3: the box reaches outside its picture of 400×300"),
        ({"bbox": [1, 2, 3]}, r"\$\[2\].bbox"),
        ({"score": 97}, "record 3: the score is not from 0 to 1"),
        ({"image_id": 999}, "record 3: the picture '999' is not in the list"),
        ({"category_id": 0}, "record 3: the class '0' is none of 3, 7"),
    ],
)
def test_a_wrong_box_is_refused_with_its_row(change, message):
    _, results = write_streets()
    results[2] |= change
    Path("detections.json").write_text(json.dumps(results))
    with pytest.raises(fs.FaultsiftError, match=f"detections.json.*{message}"):
        labelled()


@pytest.mark.parametrize(
    "convert", [lambda x, y, w, h: [x, y, x + w, y + h], lambda *box: [n / 400 for n in box]]
)
def test_another_convention_is_refused(convert, cli):
    _, results = write_streets()
    assert "--images" in cli("rank", "detections.json").err
    Path("detections.json").write_text(
        json.dumps([each | {"bbox": convert(*each["bbox"])} for each in results])
    )
    assert "read here as COCO's" in cli("rank", "detections.json", *IMAGES).err


def voc(*objects):
    edges = "<bndbox><xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax></bndbox>"
    body = "".join(f"<object><name>{name}</name>{edges.format(*box)}</object>" for name, *box in objects)
    return f"<annotation>{body}</annotation>"


SAID = {
    "yolo": {"out/a.txt": "1 0.2 0.5 0.2 0.4 0.9\r\n\r\n", "out/classes.txt": "cat\nhot dog\n"},
    "text": {"out/a.txt": "hot dog 0.9 20 30 60 70"},
    "voc": {"out/comp4_det_test_hot dog.txt": "a 0.9 20 30 60 70\n"},
    "dicts": {
        "out.jsonl": '{"id": "a", "width": 200, "height": 100, "boxes": [[20, 30, 60, 70]], '
        '"labels": ["hot dog"], "scores": [0.9]}\n'
        '{"id": "b", "width": 200, "height": 100, "boxes": [], "labels": [], "scores": []}\n'
    },
}
TRUE = {
    "yolo": {
        "true/a.txt": "0 0.2 0.5 0.2 0.4",
        "true/b.txt": "1 0.5 0.5 1 1",
        "true/classes.txt": "hot dog\ncat",
    },
    "text": {"true/a.txt": "hot dog 20 30 60 70", "true/b.txt": "cat 0 0 200 100"},
    "voc": {"true/a.xml": voc(("hot dog", 20, 30, 60, 70)), "true/b.xml": voc(("cat", 0, 0, 200, 100))},
}


@pytest.mark.parametrize("true", TRUE)
@pytest.mark.parametrize("said", SAID)
def test_every_format_gives_the_same_pool(said, true):
    for name, text in (SAID[said] | TRUE[true] | {"pictures/.keep": ""}).items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    for name in "ab":
        Image.new("RGB", (200, 100)).save(f"pictures/{name}.jpg")
    pool = read_labelled(Path(min(SAID[said])).parts[0], "true", images="pictures")
    assert pool.task.show_outputs(pool) == ["hot dog at 20,30 size 40x40", "nothing"]
    assert pool.task.show_all(pool.labels) == ["hot dog at 20,30 size 40x40", "cat at 0,0 size 200x100"]
    assert said == "dicts" or pool.input.tolist() == ["pictures/a.jpg", "pictures/b.jpg"]


@pytest.mark.parametrize("whose", ["detector's", "true"])
@pytest.mark.parametrize(
    "convert", [lambda x, y, w, h: [x + w / 2, y + h / 2, w, h], lambda x, y, w, h: [y, x, h, w]]
)
def test_another_convention_within_the_picture_shows_against_the_labels(whose, convert):
    truth, results = write_streets()
    for each in truth["annotations"] if whose == "true" else results:
        each["bbox"] = convert(*each["bbox"])
    truth["images"] = [each | {"height": 400} for each in truth["images"]]
    Path("instances.json").write_text(json.dumps(truth))
    Path("detections.json").write_text(json.dumps(results))
    with pytest.raises(fs.FaultsiftError, match=r"Boxes meet \d of the objects"):
        labelled()


def moved(results, convert):
    """A pool without labels, whose boxes are converted."""
    Path("moved.json").write_text(json.dumps([each | {"bbox": convert(*each["bbox"])} for each in results]))
    return fs.read_outputs("moved.json", images="instances.json")


def answered(pool, labels, **options):
    campaign = fs.Campaign(pool, **options)
    campaign.record(dict(zip(pool.ids, labels, strict=True)))
    return campaign


def test_the_gate_sees_another_convention_in_answers_which_are_kept():
    _, results = write_streets()
    pool, centres = labelled(), moved(results, lambda x, y, w, h: [x + w / 2, y + h / 2, w, h])
    campaign = answered(centres, pool.labels)
    with pytest.raises(fs.FaultsiftError, match=r"The pool .* if the detector's boxes give the centre"):
        campaign.decide(require="recall >= 0.5")
    assert campaign.decide(require="recall >= 0.5", allow_perfect=True).verdict == "fail"
    with pytest.raises(fs.FaultsiftError, match=r"The baseline .* give the centre"):
        answered(pool.without_labels(), pool.labels, baseline=centres).decide(require="drop(recall) <= 0")


@pytest.mark.parametrize(("scale", "seed"), [(1, 1), (0.5, 0)], ids=["other pictures", "another scale"])
def test_boxes_that_meet_the_objects_only_by_chance_get_no_verdict(scale, seed, cli):
    _, results = write_streets(300)
    moved(results, lambda *box: [scale * number for number in box])
    Path("true.json").write_text(json.dumps(streets(300, seed)[0]))
    gate = ("gate", "moved.json", *IMAGES, "--labels", "true.json", "--match", "id", "--require", "f1 >= 0.5")
    assert "other pictures, or one side may be at another scale" in cli(*gate).err
    assert cli(*gate, "--allow-perfect").code == 3


@pytest.mark.parametrize(("lefts", "recall"), [(range(0, 4000, 40), 0.06), ([0] * 100, 0.7)])
def test_a_weak_detector_gets_its_verdict_and_so_does_one_under_a_fixed_camera(lefts, recall):
    true = [{"boxes": [[x, 0, x + 30, 30]], "labels": ["cat"], "scores": [0.9]} for x in lefts]
    right = round(100 * recall)
    said = true[:right] + [each | {"boxes": [[0, 50, 30, 80]]} for each in true[right:]]
    decision = fs.Campaign(fs.Outputs(task="detection", boxes=said, labels=true)).decide(
        require="recall >= 0.8"
    )
    assert decision.verdict == "fail" and decision.checks[0].interval.value == pytest.approx(recall)


@pytest.mark.parametrize("done", [0, 15])
def test_pictures_that_nobody_has_annotated_are_not_taken_as_empty(done, cli):
    truth, _ = write_streets()
    some = [each for each in truth["annotations"] if each["image_id"] < done]
    Path("some.json").write_text(json.dumps(truth | {"annotations": some}))
    gate = ("gate", "detections.json", *IMAGES, "--labels", "some.json", "--require", "recall >= 0.5")
    assert "nobody has annotated" in cli(*gate).err
    assert cli(*gate, "--match", "id").code == (0 if done else 3)


def test_sure_boxes_in_the_few_empty_pictures_are_the_detectors_faults():
    truth, results = write_streets(600)
    empty = set(range(600)) - {each["image_id"] for each in truth["annotations"]}
    extra = [results[0] | {"image_id": image, "score": 1} for image in sorted(empty)[:29]]
    Path("detections.json").write_text(json.dumps(results + extra))
    pool = labelled()
    assert len(empty) < 5 * 29 and pool.faults[pool.rows([str(each["image_id"]) for each in extra])].all()


def test_a_campaign_keeps_to_its_pictures_and_lends_them_to_other_commands(cli):
    truth, _ = write_streets()
    others = [each | {"file_name": f"other{each['id']}.png"} for each in truth["images"]]
    Path("others.json").write_text(json.dumps(truth | {"images": others}))
    assert cli("campaign", "next", "detections.json", *IMAGES, "--count", 2).code == 0
    assert "file names" in cli("campaign", "next", "detections.json", "--images", "others.json").err
    Path("new.json").write_text(Path("detections.json").read_text())
    assert cli("compare", "detections.json", "new.json").code == 0
    assert cli("gate", "detections.json", "--labels", "instances.json", "--require", "f1 >= 0.1").code == 0


def test_the_weeks_outputs_depend_on_the_list_of_pictures(cli):
    write_streets()
    assert cli("init", "--outputs", "detections.json", *IMAGES, "--task", "detection").code == 0
    before = cli("plan")
    Path("instances.json").write_text(json.dumps(streets(61)[0]))
    file_digest.cache_clear()
    assert before.code == 0 and cli("plan").out != before.out


def test_boxes_under_a_comment_are_never_read_as_a_classifier(cli):
    write_streets()
    Path("detections.json").write_text("// run 7\n" + Path("detections.json").read_text())
    assert "not a readable COCO file" in cli("rank", "detections.json", *IMAGES).err


def test_inspect_lists_the_attributes_of_pictures(cli):
    truth, _ = write_streets()
    pictures = [{"id": each["id"], "weather": "fog"} for each in truth["images"]]
    Path("instances.json").write_text(json.dumps(truth | {"images": pictures}))
    found = cli("inspect", "detections.json", *IMAGES, "--json").json()
    assert found["columns"] == [{"name": "weather", "role": "attributes", "samples": ["fog"] * 3}]


def test_answers_come_from_a_coco_file_and_go_back_as_one(cli):
    truth, _ = write_streets()
    assert len(cli("rank", "detections.json", *IMAGES).out.splitlines()) == 61
    assert cli("inspect", "detections.json", *IMAGES, "--json").json()["task"] == "detection"
    assert cli("campaign", "next", "detections.json", *IMAGES, "--count", 5).code == 0
    assert cli("gate", "detections.json", "--require", "map >= 0.1").code == 4
    assert cli("campaign", "import", "detections.json", "instances.json").code == 0
    assert [cli("gate", "detections.json", "--require", f"map >= {bar}").code for bar in (0.1, 0.9)] == [0, 3]
    assert cli("campaign", "export", "detections.json", "--out", "answers.json").code == 0

    def boxes(file):
        return sorted((a["image_id"], a["category_id"], a["bbox"], a["iscrowd"]) for a in file["annotations"])

    exported = json.loads(Path("answers.json").read_text())
    assert boxes(exported) == boxes(truth) and len(exported["images"]) == 60


def test_the_gate_says_what_it_assumes_of_misses_and_assumes_nothing_from_few_labels():
    write_streets(500)
    pool = labelled()
    campaign, truth = fs.Campaign(pool.without_labels()), dict(zip(pool.ids, pool.labels, strict=True))
    exact = fs.Campaign(pool).estimate("recall").value
    for count, verdict in ((60, "undecided"), (140, "pass")):
        campaign.record({name: truth[name] for name in campaign.audit(count, metric="recall")})
        (check,) = campaign.decide(require="recall >= 0.3").checks
        assert check.verdict == verdict and check.interval.low <= exact <= check.interval.high
    assert "assuming that no unlabelled picture has over" in check.summary
    assert not campaign.estimate("precision:car").assumes


def test_a_detector_that_finds_less_is_a_drop_in_recall():
    write_streets(200)
    old, new = labelled().without_labels(), labelled(threshold=0.95)
    campaign = fs.Campaign(new.without_labels(), baseline=old)
    campaign.record(dict(zip(new.ids[:150], new.labels[:150], strict=True)))
    exact = fs.Campaign(new).estimate("recall").value - fs.Campaign(labelled()).estimate("recall").value
    assert (change := campaign.change(metric="recall")).low <= exact <= change.high < 0
    assert campaign.decide(require="drop(recall) <= 0.02", drop=0.02).verdict == "fail"


def test_suspects_are_the_pictures_whose_sure_objects_were_left_out():
    truth, results = write_streets(300)
    truth["annotations"] = [each for each in truth["annotations"] if not each["iscrowd"]]
    results[:] = [each | {"score": 0.99} for each in truth["annotations"]]
    lost = [truth["annotations"].pop(at)["image_id"] for at in (400, 200, 0)]
    Path("instances.json").write_text(json.dumps(truth))
    Path("detections.json").write_text(json.dumps(results))
    found = fs.suspects(labelled()).query("score >= 0.5")
    assert sorted(map(int, found["id"])) == sorted(lost)


def test_slices_use_the_size_of_the_boxes():
    sides = np.linspace(5, 80, 400)
    boxes = [{"boxes": [[0, 0, side, side]], "labels": ["cat"], "scores": [0.9]} for side in sides]
    labels = ["nothing" if side < 20 else cell for side, cell in zip(sides, boxes, strict=True)]
    found = fs.slices(fs.Outputs(task="detection", boxes=boxes, labels=labels))
    assert "box's side" in found["description"].iloc[0]


def test_sift_uses_another_detector_with_other_classes():
    truth, _ = write_streets(200)
    pool, true = labelled(), [each | {"score": 1} for each in truth["annotations"] if not each["iscrowd"]]
    Path("other.json").write_text(json.dumps(true))
    Path("fewer.json").write_text(json.dumps(truth | {"categories": truth["categories"][1::-1]}))
    helped = pool.with_opinion(fs.read_outputs("other.json", images="fewer.json"))
    alone, with_opinion = (
        fs.evaluate(each, "sift", repeats=1)["apfd_normalized"].item() for each in (pool, helped)
    )
    assert with_opinion > max(0.9, alone)


def test_labels_follow_the_file_names_where_a_tool_has_numbered_the_pictures_anew():
    truth, _ = write_streets()
    Path("images").mkdir()
    Path("images", truth["images"][0]["file_name"]).touch()
    expected = labelled()
    assert expected.input[0].startswith("images")
    for each in truth["images"] + truth["annotations"]:
        key = "image_id" if "bbox" in each else "id"
        each[key] = (each[key] + 1) % 60
    Path("tool.json").write_text(json.dumps(truth))
    assert (fs.read_outputs("detections.json", images="instances.json").ids == expected.ids).all()
    assert (
        read_labelled("detections.json", "tool.json", images="instances.json").labels == expected.labels
    ).all()
    for each in truth["images"]:
        each["file_name"] = f"other {each['file_name']}"
    Path("tool.json").write_text(json.dumps(truth))
    with pytest.raises(fs.FaultsiftError, match=r"tool\.json"):
        read_labelled("detections.json", "tool.json", images="instances.json")


def test_answers_keep_odd_names_and_refuse_what_is_no_box():
    task = fs.Outputs(
        task="detection", boxes=[{"boxes": [], "labels": [], "scores": []}], classes=["a; b at c"]
    ).task
    label = (("a; b at c", -1.5, 1e-07, 3.0, 4.0, True), ("new", 0.0, 0.0, 1.0, 1.0, False))
    assert task.parse(task.show(label)) == label
    for text in ("cat", "cat; dog at 1,1 size 2x2", "dog at 1,1 size -2x2", "dog at 1,1 size 2x2; cat"):
        with pytest.raises(fs.FaultsiftError, match="is no box"):
            task.parse(text)


def test_the_report_draws_the_boxes_and_opens_with_their_figures():
    Image.new("RGB", (100, 100)).save("a.png")
    pool = one_picture((10, 10, 30, 30, 0, 0.9)).with_columns(input=["a.png"])
    page = fs.report(pool.with_labels(["cat at 10,10 size 20x20; dog at 50,50 size 40x40"])).read_text()
    assert "finds 50.0% of the objects, and 100.0% of its boxes" in page
    drawn = Image.open(io.BytesIO(base64.b64decode(re.search(r'image/jpeg;base64,([^"]+)', page)[1])))
    (red, green, _), (more_red, *_) = (
        drawn.getpixel((round(2.7 * x), round(2.7 * y))) for x, y in ((10, 25), (50, 80))
    )
    assert green > 150 > red and more_red > 150


def test_yolo_counts_through_the_categories_of_a_coco_file():
    write_streets(1)
    for folder, score in (("out", 0.9), ("true", "")):
        Path(folder).mkdir()
        Path(folder, "s0.txt").write_text(f"1 0.5 0.5 0.5 0.5 {score}")
    pool = read_labelled("out", "true", images="instances.json")
    assert pool.predicted[0] == pool.labels[0] == (("traffic light", 100, 75, 200, 150, False),)


@pytest.mark.parametrize(
    ("numbers", "ids", "expected"),
    [
        ([0, 1], [1, 3], ["0", "1"]),
        ([1, 3], [1, 3], ["1", "3"]),
        ([0], [1, 3], ["0", "kind 3"]),
        ([0, 5], [0, 1], ["0", "1"]),
        ([1], [1, 2], None),
        ([0, 1], [3, 1], None),
        ([0, 5], [1, 3], None),
    ],
)
def test_unnamed_yolo_classes_meet_coco_ids_only_where_one_reading_fits(numbers, ids, expected):
    Path("out").mkdir()
    Path("out/a.txt").write_text("".join(f"{number} 0.5 0.5 0.5 0.5 0.9\n" for number in numbers))
    Image.new("RGB", (200, 100)).save("a.jpg")
    truth = {
        "images": [{"id": "a"}],
        "categories": [{"id": at, "name": f"kind {at}"} for at in ids],
        "annotations": [{"image_id": "a", "category_id": at, "bbox": [50, 25, 100, 50]} for at in ids],
    }
    Path("true.json").write_text(json.dumps(truth))
    if expected:
        assert [name for name, *_ in read_labelled("out", "true.json", images=".").labels[0]] == expected
    else:
        with pytest.raises(fs.FaultsiftError, match=r"which is which.*--columns classes="):
            read_labelled("out", "true.json", images=".")


def test_the_gate_gives_no_verdict_on_boxes_that_never_have_their_objects_class():
    said = [{"boxes": [[0, 0, 30, 30]], "labels": [at % 2], "scores": [0.9]} for at in range(20)]
    labels = [f"{name} at 0,0 size 30x30" for name in ("cat", "dog")] * 10
    with pytest.raises(fs.FaultsiftError, match=r"meet 20 objects, and have the class of 0.*classes="):
        answered(fs.Outputs(task="detection", boxes=said), labels).decide(require="recall >= 0.8")
    named = fs.Outputs(task="detection", boxes=said, classes=["cat", "dog"])
    assert answered(named, labels).decide(require="recall >= 1").verdict == "pass"
