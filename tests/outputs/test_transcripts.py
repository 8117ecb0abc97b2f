"""Transcripts: their normalisation, faults, files, error rates and slices."""

from pathlib import Path

import jiwer
import numpy as np
import pandas as pd
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

import faultsift as fs

TEXTS = st.lists(st.sampled_from(["a", "B", "cat", "Cat,", "it's", "é", "3.5", "—"]), max_size=6).map(
    " ".join
)


def pool_of(said, true=None, **options):
    return fs.Outputs(task="transcript", output=said, labels=true, **options)


@pytest.mark.parametrize(
    ("how", "text", "expected"),
    [
        ("basic", " It’s  well-known:\n“ﬁne”… ", "its well known fine"),
        ("basic", "Pay -3.50, or 20% (at 9:30) in $.", "pay -3.50 or 20% at 9:30 in $"),
        ("basic", "नमस्ते। Straße", "नमस्ते straße"),
        ("english", "Seven. Um, it’s twenty-one [noise]", "7 it is 21"),
        ("none", " Cafe\u0301,  ok ", "Café, ok"),
    ],
)
def test_the_normalisations(how, text, expected):
    assert pool_of([text], normalise=how).task.normalised(text) == expected


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.tuples(TEXTS, TEXTS), max_size=6))
def test_with_all_labels_the_rates_are_jiwers(pairs):
    said, true = zip(("a dog", "the dog"), *pairs, strict=True)
    pool = pool_of(said, [text or "(nothing)" for text in true])
    ours, theirs = (list(map(pool.task.normalised, texts)) for texts in (said, true))
    campaign, words = fs.Campaign(pool), jiwer.process_words(theirs, ours)
    assert campaign.estimate("wer").value == pytest.approx(words.wer)
    assert campaign.estimate("cer").value == pytest.approx(jiwer.cer(theirs, ours))
    assert pool.task.counts(pool.predicted, pool.labels).hits.sum() == words.hits


def test_a_fault_is_a_row_above_the_tolerance():
    said = ["A b c, d!", "a b c x", "a b c", "a b c d e f", None, "you"]
    true = ["a b c d"] * 5 + ["(nothing)"]
    for tolerance, faults in {None: "011111", 0.25: "000111", "cer:15%": "001111"}.items():
        assert "".join(str(int(each)) for each in pool_of(said, true, tolerance=tolerance).faults) == faults
    pool = pool_of(said, true)
    assert list(map(pool.task.name_group, pool.task.fault_groups(pool.predicted, pool.labels)[1:])) == [
        *("wrong words", "words left out", "words added", "nothing written", "text where there is none")
    ]
    for wrong in ({"tolerance": 2}, {"tolerance": "-1%"}, {"normalise": "french"}):
        with pytest.raises(fs.FaultsiftError, match=r"Give a word error rate|Choose from"):
            pool_of(said, **wrong)


@pytest.mark.parametrize("batch", ["batch.csv", "batch.xlsx"])
def test_any_words_survive_a_pools_file_and_a_batch(cli, batch):
    words = ["null", "skip", "not sure", "NA", "007", "1.50", "[noise]", "[1, 2]", "true", "=1+1", "none"]
    rows = pd.DataFrame({"path": [f"{n}.wav" for n in range(len(words))], "output": words})
    rows.assign(label=words).to_csv("labelled.csv", index=False)
    pool = fs.read_outputs("labelled.csv", task="transcript")
    assert pool.predicted.tolist() == pool.labels.tolist() == words
    rows.to_csv("pool.csv", index=False)
    assert (
        cli("campaign", "next", "pool.csv", "--task", "transcript", "--count", 20, "--out", batch).code == 0
    )
    read, write = (pd.read_csv, "to_csv") if batch.endswith("csv") else (pd.read_excel, "to_excel")
    sheet = read(batch, dtype=str, keep_default_na=False)
    answers = [words[int(name)].replace("=1+1", "(nothing)") for name in sheet["id"]]
    getattr(sheet.assign(label=answers, output=""), write)(batch, index=False)
    assert cli("campaign", "import", "pool.csv", batch).code == 0
    status = cli("campaign", "status", "pool.csv", "--json").json()
    assert (status["labelled"], status["faults"]) == (len(words), 1)


def test_a_model_that_says_unsure_can_be_agreed_with():
    task = pool_of(["unsure"]).task
    assert [task.parse(task.show(text)) for text in ("unsure", "")] == ["unsure", ""]
    assert not task.labelled(task.encode(["unsure", " ", None, np.nan])).any()


@pytest.mark.parametrize(
    "header",
    [
        "path,output,label",
        "audio_filepath,pred_text,text",
        "file_name,prediction,transcription",
        "audio,hypothesis,reference",
        "path,transcript,label",
    ],
)
def test_the_usual_columns_are_recognised(header):
    Path("pool.csv").write_text(f"{header}\na.wav,Seven.,7\nb.wav,,two\nc.wav,six,\n")
    pool = fs.read_outputs("pool.csv", task="transcript", normalise="english")
    assert pool.input.tolist() == ["a.wav", "b.wav", "c.wav"] and pool.labels.tolist() == ["7", "two", None]
    assert pool.faults.tolist() == [False, True, False]


def sentences(size, share, seed=0):
    """Right texts of 4 to 12 words, and outputs in which a `share` of the words is wrong or left out."""
    rng = np.random.default_rng(seed)
    true = [[f"w{n}" for n in rng.integers(99, size=rng.integers(4, 13))] for _ in range(size)]
    said = [[rng.choice(["x", ""]) if rng.random() < share else word for word in row] for row in true]
    return [" ".join(filter(None, row)) for row in said], list(map(" ".join, true))


def test_the_gate_decides_from_few_labels_and_states_what_it_assumes(cli):
    said, true = sentences(3000, 0.05)
    pool_of(said).save("pool.parquet")
    campaign, gate = (
        fs.Campaign(pool_of(said), path="pool.campaign.sqlite"),
        ("gate", "pool.parquet", "--require"),
    )
    for count, code in ((40, 4), (200, 0)):
        campaign.record({name: true[int(name)] for name in campaign.audit(count, metric="wer")})
        assert (result := cli(*gate, "wer <= 15%")).code == code
    assert "assuming that no unlabelled input has over" in " ".join(result.out.split())
    assert cli(*gate, "wer <= 0.01").code == 3
    for metric, truth in {"wer": jiwer.wer(true, said), "cer": jiwer.cer(true, said)}.items():
        found = campaign.estimate(metric)
        assert found.low < truth < found.high < 2 * truth


def test_quiet_clips_are_a_slice_and_their_names_are_not(caplog):
    quiet = np.arange(120) % 5 == 0
    paths = [f"{'soft' if each else 'loud'} {row}.wav" for row, each in enumerate(quiet)]
    for path, each in zip(paths[:-1], quiet, strict=False):
        soundfile.write(path, np.sin(np.arange(400)) * (0.01 if each else 0.5), 8000)
    pool = pool_of(["yes"] * 120, np.where(quiet, "no", "yes"), input=paths)
    (description,) = fs.Campaign(pool).slices()["description"]
    assert description.startswith("loudness in dB") and "-43" in description
    assert "1 clip cannot be read, such as 'loud 119.wav'" in caplog.text
