import re
import runpy
from pathlib import Path

import pytest
from huggingface_hub import try_to_load_from_cache

import faultsift as fs

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_the_image_example_finds_far_more_faults_than_chance(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(EXAMPLES / "image_model.py"), run_name="__main__")
    found, chance = re.search(r"(\d+) faults in 50.*about (\d+)", capsys.readouterr().out).groups()
    assert int(found) >= 3 * int(chance) > 0


def test_the_review_example_runs_distilbert_on_a_csv(tmp_path, monkeypatch, capsys):
    from transformers import AutoConfig

    example = runpy.run_path(str(EXAMPLES / "reviews.py"))
    try:
        AutoConfig.from_pretrained(example["MODEL"])
    except OSError:
        pytest.skip("the Hugging Face hub cannot be reached")
    monkeypatch.chdir(tmp_path)
    example["main"](EXAMPLES / "reviews.csv")
    pool = fs.read_outputs("reviews.parquet")
    assert (pool.classes, pool.trace.shape) == (("NEGATIVE", "POSITIVE"), (16, 768))
    assert pool.predicted[pool.rows(["r01", "r02"])].tolist() == [1, 0]
    listed = re.findall(r"\br\d\d\b", capsys.readouterr().out)
    assert len(listed) == 5
    assert not {"r01", "r02"} & set(listed)


@pytest.mark.parametrize("name", ["table_model", "regression", "multilabel"])
def test_sift_is_far_ahead_of_chance_in_each_tasks_example(name, capsys):
    runpy.run_path(str(EXAMPLES / f"{name}.py"))
    scores = dict(re.findall(r"(sift|random) +(0\.\d+)", capsys.readouterr().out))
    assert float(scores["sift"]) > 0.7 > float(scores["random"])


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("language_model", r"^.*\n.*did they meet\?.* 0\.0\n"),
        ("tagger", r"^We watched \[Casablanca\]\([A-Z]+\)"),
    ],
)
def test_an_example_with_a_hub_model_lists_its_most_doubtful_output(name, shown, capsys):
    example = runpy.run_path(str(EXAMPLES / f"{name}.py"))
    if not try_to_load_from_cache(example["MODEL"], "model.safetensors"):
        pytest.skip("the model has not been fetched")
    example["main"]()
    assert re.search(shown, capsys.readouterr().out)
