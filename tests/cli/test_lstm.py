import gzip
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import save_file
from scipy.io import loadmat

from faultsift.datasets.examples import Examples
from faultsift.generation.lstm.base import MUTATORS
from faultsift.networks.loading.saved import build_network, save_network
from faultsift.pipeline.plan import make_plan
from tests.generation.lstm.models import Series, molecules, reviews, series, tokens
from tests.studies.lstm.runner import run_job

MODELS = "tests.generation.lstm.models"
OWN = ("lstm", "--model", f"{MODELS}:Series", "--data", "series.npz", "--count", 16, "--json")

PARAMS = """
datasets: {words: {source: toy-text, train: 60, validation: 20, test: 30}}
subjects:
  lstm-mnist: {dataset: words, architecture: "word-lstm:tokens=22,units=6,embedding=4", training: {epochs: 1}}
lstm: {subjects: {lstm-mnist: {mutators: ["words:edit=delete"], window: 17-21, span: 14-21}}}
"""

PLUGIN = """
from faultsift.generation.lstm.base import MUTATORS, NumericMutator

@MUTATORS.register("dim")
class Dim(NumericMutator):
    def mutate(self, parent, rng):
        return parent * rng.random()
"""


def one_value():
    return Series(1)


def encode(texts):
    return torch.tensor([([1 + len(word) for word in text.split()] + [0] * 12)[:12] for text in texts])


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.savez("series.npz", x=series(), y=np.arange(40) % 3)
    # The page's 5 MB of script is of no interest here.
    Path("plotly.js").touch()
    monkeypatch.setattr("faultsift.reporting.page.plotly_script", lambda: tmp_path / "plotly.js")


@pytest.fixture
def trainings(monkeypatch):
    """A params.yaml with a tiny subject, and the list of what the pipeline is asked to train."""
    Path("params.yaml").write_text(PARAMS)
    asked = []

    def run_pipeline(targets, *, preset, mirror):
        asked.extend(targets)
        plan = make_plan(preset, targets, mirror)
        run_job(plan.runs[0].model, plan.layout)

    monkeypatch.setattr("faultsift.cli.lstm.modes.run_pipeline", run_pipeline)
    return asked


def test_the_papers_command_line_works_as_printed(cli, trainings):
    printed = (
        "--model network --TestCaseNum 2000 --threshold_CC 6 --threshold_GC 0.8 --symbols_SQ 2 --seq [16,20] "
        "--minimalTest 0 --mode test --output log_folder/record.txt"
    )
    result = cli("lstm", *printed.split(), "--attempts", 100)
    assert result.code == 0, result.err
    assert "SQP: window 16-20, symbols 2" in result.out and "CC: threshold 6" in result.out
    assert "meets none of the 22 conditions of cell coverage" in result.err
    assert loadmat("log_folder/record.mat")["feature_count_GC"].shape == (1, 22)
    assert trainings == ["lstm-mnist"]

    assert cli("lstm", "--mode", "plot", "--metrcis", "CC", "--output", "log_folder/record.txt").code == 0
    page = Path("log_folder/record.html").read_text()
    assert "Hits for each step" in page and "Hits for each word" not in page


def test_a_subject_is_trained_once_and_brings_its_windows(cli, trainings):
    assert "accuracy" in cli("lstm", "--model", "mnist", "--mode", "train", "--json").json()["validation"]
    found = cli("lstm", "--model", "mnist", "--mode", "measure", "--json").json()
    assert (found["inputs"], found["criteria"]["sqp"]["window"], found["criteria"]["tc"]["window"]) == (
        30,
        "17-21",
        "14-21",
    )
    assert trainings == ["lstm-mnist"]
    assert "has no subject lstm-lipo" in cli("lstm", "--model", "lipo", "--preset", "smoke").err


def test_a_users_model_is_tested_replayed_and_ranked_and_earlier_runs_are_kept(cli):
    save_file({name: -weight for name, weight in Series().state_dict().items()}, "other.safetensors")
    first = cli(*OWN, "--weights", "other.safetensors", "--classes", "a,b,c", "--minimal").json()
    replayed = cli(*OWN, "--weights", "other.safetensors", "--mode", "replay").json()
    assert replayed["tests"] == replayed["valid"] == first["kept"] <= 16
    assert replayed["still_adversarial"] == replayed["saved_adversarial"] > 0
    assert (
        cli("rank", "log_folder/record-suite/outputs.parquet", "--method", "gini").out.count("\n")
        == first["kept"] + 1
    )
    log = Path("log_folder/record.txt").read_text()
    assert cli(*OWN, "--seed", 1).code == 0
    assert Path("log_folder/record-earlier-1/record.txt").read_text() == log


def test_the_later_releases_flags(cli):
    flags = "--Mutation genetic --threshold_SC 0.5 --threshold_BC 0.7 --symbols_TC 2"
    flags += " --TargMetri TC --CoverageStop 0.1"
    found = cli(*OWN, *flags.split(), "--seq", "[2,8]", "--span", "0-9", "--minimalTest", 1).json()
    criteria = found["criteria"]
    assert (found["search"], found["stopped"]) == ("genetic", "coverage")
    assert (criteria["sc"]["threshold"], criteria["bc"]["threshold"], criteria["tc"]["conditions"]) == (
        0.5,
        0.7,
        32,
    )
    assert (criteria["sqp"]["window"], criteria["tc"]["window"]) == ("2-8", "0-9")


def test_a_long_window_in_the_later_style_drops_sequence_coverage(cli):
    np.savez("long.npz", x=np.tile(series(8), (1, 3, 1)))
    arguments = (
        "lstm",
        "--model",
        f"{MODELS}:Series",
        "--data",
        "long.npz",
        "--mode",
        "measure",
        "--seq",
        "[4,24]",
    )
    assert "no suite could cover" in cli(*arguments).err
    result = cli(*arguments, "--Mutation", "random")
    assert "TC" in result.out and "SQP" not in result.out and "left out" in result.err


def test_the_options_of_the_layer_the_mutator_and_the_oracle(cli):
    np.savez("training.npz", x=series(100) * 2)
    options = (
        "--layer 0 --reverse --padding -1 --reference training.npz --calibration 50 --criterion "
        "gc:quantile=0.5 --mutator noise:most=0.01 --mutants 2 --distance spectral --radius 0.01 --low -1 "
        "--high 2 --batch-size 9 --device cpu --out runs/a.log"
    )
    found = cli(*OWN, *options.split()).json()
    assert (list(found["coverage"]), found["distance"], found["radius"]) == (["gc"], "spectral", 0.01)
    assert found["controls"]["seeds alone"]["inputs"] == 8
    assert Examples.load("runs/a-suite/tests.parquet").inputs.min() < 0


def test_a_regression_of_the_users(cli):
    np.savez("series.npz", x=series(), y=np.linspace(0, 5, 40))
    arguments = (*OWN, "--model", "tests.cli.test_lstm:one_value", "--regression", "--tolerance")
    assert cli(*arguments, 0.001).json()["adversarial"] == 16
    assert cli(*arguments, 100).json()["adversarial"] == 0


def test_rows_of_tokens_and_texts_with_an_encoder(cli):
    np.savez("tokens.npz", x=tokens())
    assert cli(*OWN, "--model", f"{MODELS}:Tokens", "--data", "tokens.npz").json()["mutator"] == "words"
    texts = [" ".join(text.split()[:11]) for text in reviews()[1].inputs]
    Path("texts.csv").write_text(
        "review,stars\n" + "".join(f"{text},{1 + n % 2}\n" for n, text in enumerate(texts))
    )
    reading = (
        "--data texts.csv --text-column review --label-column stars --first-label 1 --synonyms embedding"
    )
    found = cli(
        *OWN, "--model", f"{MODELS}:Tokens", *reading.split(), "--preprocess", "tests.cli.test_lstm:encode"
    )
    assert found.json()["tests"] == 16


def test_wordnet_comes_from_the_mirror(cli):
    network, texts = reviews()
    save_network(network, "model")
    texts.save("texts.parquet")
    Path("mirror/wordnet").mkdir(parents=True)
    Path("mirror/wordnet/wordnet30_synsets.tsv.gz").write_bytes(gzip.compress(b"noun\tplot story\n"))
    options = (
        "--model model --data texts.parquet --mirror mirror --mutator words:edit=insert --synonyms wordnet"
    )
    assert cli(*OWN, *options.split()).code == 0
    suite, seeds = (
        Examples.load("log_folder/record-suite/tests.parquet"),
        dict(zip(texts.ids, texts.inputs, strict=True)),
    )
    for source, mutant in zip(suite.source, suite.inputs, strict=True):
        others = [
            [word for word in text.split() if word.strip(".") not in ("plot", "story")]
            for text in (mutant, seeds[source])
        ]
        assert others[0] == others[1]


def test_molecules_in_a_table(cli):
    pytest.importorskip("rdkit")
    network, examples = molecules()
    save_network(network, "model")
    Path("molecules.csv").write_text("smiles\n" + "\n".join(examples.inputs))
    assert cli(*OWN, "--model", "model", "--data", "molecules.csv").json()["mutator"] == "respell"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--model", "torch.nn:Identity"), "holds no torch.nn.LSTM"),
        (("--seq", "[8,12]"), "runs past the end of the sequence"),
        (("--seq", "[0,9]", "--symbols_SQ", 9), "9^10 words"),
        (("--seq", "last"), "not a first and a last step"),
        (("--low", 0), "both --low and --high"),
        (("--mode", "train"), "--mode train is for mnist"),
        (("--mode", "replay"), "holds no suite.json"),
        (("--mode", "plot"), "There is no run"),
        (("--metrics", "XY"), "'xy' is not measured"),
        (("--output", "."), "cannot be the log"),
        (("--data", "absent.npz"), "does not exist"),
    ],
)
def test_mistakes_get_a_clear_error(cli, arguments, message):
    result = cli(*OWN, *arguments)
    assert result.code == 1
    assert message in result.err
    assert not Path("log_folder/record.txt").exists()


def test_a_plugged_in_mutator_on_a_folder_of_images(cli, monkeypatch):
    MUTATORS.names()
    monkeypatch.setattr(MUTATORS, "_members", dict(MUTATORS._members))
    Path("dimming.py").write_text(PLUGIN)
    Path("images").mkdir()
    for number in range(4):
        Image.fromarray((series()[number] * 255).astype(np.uint8)).save(f"images/{number}.png")
    blank = Examples(np.zeros((1, 1, 6, 6)), ["blank"], classes=("a", "b"))
    save_network(build_network("row-lstm:units=4,layers=1", blank, 0), "model")
    options = "--model model --data images --image-size 6 --plugin dimming.py --mutator dim"
    assert cli(*OWN, *options.split()).json()["tests"] == 16
