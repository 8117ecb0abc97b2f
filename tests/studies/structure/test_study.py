import numpy as np
import pytest

from faultsift.core.errors import FaultsiftError
from faultsift.coverage import profile
from faultsift.coverage.base import item_criteria
from faultsift.outputs.read import read_outputs
from faultsift.pipeline.plan import make_plan
from faultsift.reporting.section import Section
from faultsift.studies.findings import Findings, Measurement
from faultsift.studies.structure import paper
from faultsift.studies.structure.claims import claims, questions
from faultsift.studies.structure.coverage_blocks import sensitivity_blocks
from faultsift.studies.structure.growth import Addition, noise_like, sensitivity_runs
from faultsift.studies.structure.params import GenerationParams
from faultsift.studies.structure.study import Structure
from faultsift.studies.subjects.params import DatasetParams, SubjectParams
from faultsift.studies.subjects.plan import Subjects
from tests.studies.runner import execute

DIGITS = DatasetParams(source="digits", train=400, validation=30, test=120)
TRAINING = {"epochs": 3, "batch_size": 32, "learning_rate": 0.01}
SETTINGS = {
    "subjects": {"small": "LeNet-1", "large": None},
    "every": 150,
    "trees": {"per_class": 3, "keep": 4},
    "sensitivity": {
        "size": 10,
        "attacks": ["fgsm:epsilon=0.2", "bim:steps=1", "jsma:gamma=0.02", "cw:steps=1,searches=1"],
    },
    "generation": {"tests": 8, "methods": ["count:steps=2,step-size=0.1", "flip:steps=1"]},
    "value": {"size": 10, "repeats": 2},
}


def plan(seeds=(0,), **changes):
    common = {"dataset": "digits", "training": TRAINING}
    subjects = {
        "small": SubjectParams(architecture="lenet1", layers=True, pools={"clean": {}}, **common),
        "large": SubjectParams(architecture="lenet4", most_seeds=1, **common),
        "apart": SubjectParams(architecture="lenet1", dataset="other"),
        "text": SubjectParams(architecture="textcnn", dataset="words"),
    }
    datasets = {"digits": DIGITS, "other": DIGITS, "words": DatasetParams(source="toy-text")}
    return Structure(**SETTINGS | changes).plan(Subjects(datasets, subjects, seeds))


def test_the_study_end_to_end(tmp_path):
    job = plan(seeds=[0, 1])
    folder, observed = execute(job, tmp_path), tmp_path / job.inputs["structure_observe/large-s0"].key
    section = Section.load(folder)
    blocks = {block.key: block for block in section.blocks}
    assert len(blocks) == len(section.blocks)
    assert all(each.verdict != "not tested" and each.tolerance for each in section.claims + section.questions)
    assert "of 3 trained models" in section.claims[0].ours
    assert [row[0] for row in blocks["value-faults"].rows] == [name.upper() for name in item_criteria()]
    assert blocks["growth"].series[0].x == [150, 300, 400]
    assert section.metrics["large"]["tree_auc"] > 0.7

    training, test = (read_outputs(observed / f"{split}.parquet").layers for split in ("train", "test"))
    rows, small = ({row[0]: row[1:] for row in blocks[f"cumulative-{s}"].rows} for s in ("large", "small"))
    assert small["MLNC, the paper's"][:2] == pytest.approx([0.625, 0.637])
    for name in item_criteria():
        steps = [cell.value for cell in rows[name.upper()][:5]]
        assert steps == sorted(steps)
        assert steps[0] == profile(name, test, training).coverage

    saved = [read_outputs(folder / "files" / f"small-s{seed}" / "outputs.parquet") for seed in (0, 1)]
    figures = [(np.mean(t.predicted != t.labels), profile("mlnc", t.layers).coverage) for t in saved]
    means = [section.metrics["small"][f"generated_{name}"] for name in ("faults", "mlnc")]
    assert means == pytest.approx(np.mean(figures, axis=0))
    assert not (folder / "files" / "multi-model-s1").exists()
    assert len(read_outputs(folder / "files" / "multi-model-s0" / "outputs-2.parquet")) == 8


@pytest.mark.parametrize("preset", ["smoke", "quick", "full", "paper"])
def test_every_preset_plans(preset, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "structure_generate" in {job.rule for job in make_plan(preset, ["structure"]).jobs.values()}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"subjects": {"text": None}}, "does not take images"),
        ({"subjects": {"small": None, "apart": None}}, "use the data sets"),
        ({"subjects": {"small": "LeNet-7"}}, "'LeNet-7' is not among the paper's models"),
        ({"criteria": ["kmnc:sections=0"]}, "sections must be"),
        ({"generation": {"methods": ["count:w3=1"]}}, "no option 'w3'"),
        ({"sensitivity": {"attacks": ["fgsm", "fgsm:epsilon=0.3"]}}, "an attack twice"),
    ],
)
def test_settings_that_cannot_work_are_refused_when_planning(changes, message):
    with pytest.raises(FaultsiftError, match=message):
        plan(**changes)


def test_noise_has_the_norms_of_its_attack_even_at_the_ends_of_the_range():
    rng = np.random.default_rng(0)
    originals = rng.choice(np.float32([0, 0.5, 1]), (5, 1, 6, 6))
    attacked = (originals + rng.choice(np.float32([-0.2, 0, 0.1]), originals.shape)).clip(0, 1)
    noisy = noise_like(originals, attacked, rng)
    sizes = [np.abs(side - originals).reshape(5, -1) for side in (attacked, noisy)]
    np.testing.assert_allclose(*np.sort(sizes), atol=1e-6)
    assert not np.allclose(*sizes)


def test_additions_count_alone_and_in_turn():
    start, first, second = (profile("nac", [np.eye(4)[[item]]]) for item in range(3))
    added = {Addition("a", "attack"): first, Addition("a", "noise"): start, Addition("b", "attack"): second}
    assert [run.value for run in sensitivity_runs("c", start, added)] == [
        0.25,
        0.5,
        0.5,
        0.25,
        0.25,
        0.5,
        0.75,
    ]


def made_up(separated=(90, 90), produced=(), images=60_000):
    """Findings of one subject, with the separated pairs of each seed and the TTMLNC of each method."""
    runs = [
        Measurement("success", 1, method="fgsm"),
        Measurement("mlnc", 0.5, pool="growth", setting=f"images={images}"),
    ]
    for seed, count in enumerate(separated):
        figures = {"separated": count, "pairs": 90}
        runs += [Measurement(name, value, "a", seed, "trees", "relevance") for name, value in figures.items()]
    shares = {"starting images": 0.889, **dict(produced)}
    runs += [Measurement("ttmlnc", share, "a", 0, "single-model", name) for name, share in shares.items()]
    return Findings(runs), GenerationParams(
        methods=["count", "count:w2=10", "flip", "flip:w2=9", "flip:w2=0"]
    )


@pytest.mark.parametrize(
    ("separated", "images", "expected"),
    [
        ((90, 90), 60_000, "held"),
        ((89, 90), 60_000, "partly"),
        ((89, 70), 60_000, "did not hold"),
        ((89, 70), 4000, "not tested at this size"),
    ],
)
def test_each_trained_model_is_a_case(separated, images, expected):
    assert claims(*made_up(separated, images=images))[0].verdict == expected


def test_a_small_set_up_refutes_the_papers_figure_in_neither_table():
    small = made_up(images=4000, produced={"count": 0.5, "flip": 0.5})
    found = [each.verdict for each in claims(*small) + questions(*small) if "89 %" in each.claim]
    assert found == ["not tested at this size"] * 2


@pytest.mark.parametrize(
    ("produced", "theirs", "ours"),
    [
        ({"count": 0.92, "flip": 0.85, "flip:w2=0": 0.95}, "did not hold", "held"),
        ({"count": 0.8, "count:w2=10": 0.95, "flip": 0.8, "flip:w2=9": 0.875}, "held", "did not hold"),
    ],
)
def test_the_paper_is_judged_by_its_own_objective_at_its_best(produced, theirs, ours):
    for judged, expected in ((claims, theirs), (questions, ours)):
        [found] = [each for each in judged(*made_up(produced=produced)) if "89 %" in each.claim]
        assert found.verdict == expected
        assert "from 88.9% in the starting images" in found.ours


def test_coverage_under_all_four_attacks_stands_beside_the_papers():
    values = {("", ""): 0.5, ("cw", "added=attack,cumulative"): 0.7, ("cw", "added=noise,cumulative"): 0.6}
    measured = [
        Measurement("success", 1, "ours", method=name, setting="added=attack") for name in paper.ATTACKS
    ]
    measured += [
        Measurement("mlnc", value + seed / 100, "ours", seed, "test", method, setting)
        for (method, setting), value in values.items()
        for seed in (-1, 0, 1)
    ]
    beside = next(sensitivity_blocks(Findings(measured), {"ours": "LeNet-1"}))
    assert beside.rows[-1][1:] == pytest.approx(["MLNC", 0.5, 0.625, 0.7, 0.653, 0.6])
