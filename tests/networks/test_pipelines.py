"""Pairs of texts, real tokenizers, and pipelines with their options: capture says what the library says."""

import numpy as np
import pandas as pd
import pytest
import transformers

import faultsift as fs
from tests.networks.hub_models import TEXTS, real, saved, tiny, tokenizer
from tests.networks.test_hub_models import PICTURES, SIDE

PAIRS = [("good film", "bad"), ("Ada\n\nmet", "Bob in Rome ?"), ("Ada", "met\n\nBob in Rome ?")]
TAGS = dict(enumerate(["O", "B-LOC", "I-LOC", "I-PER"]))
SENTENCES = ["She moved to London.", "北京很大。", "東京に住んでいます", "(Wolfgang's) café, 🙂 Zürich!"]


def pipeline(task, model, **options):
    return transformers.pipeline(task, model=model, **{"tokenizer": tokenizer(), "device": "cpu"} | options)


def classifier(**config):
    return tiny("bert", "ForSequenceClassification", **{"num_labels": 3} | config)


def scores(run, inputs):
    results = (sorted(run(each, top_k=9), key=lambda one: one["label"]) for each in inputs)
    return np.array([[one["score"] for one in result] for result in results])


def as_dicts(pairs):
    return [{"text": first, "text_pair": second} for first, second in pairs]


def marked(text, spans):
    end = len(text)
    for span in reversed(spans):
        if span["word"].strip() and (words := text[span["start"] : min(end, span["end"])].strip()):
            end = text.index(words, span["start"])
            text = f"{text[:end]}[{words}]({span['entity_group']}){text[end + len(words) :]}"
    return text


@pytest.mark.parametrize(
    ("names", "options"),
    [
        (["premise", "hypothesis"], []),
        (["text", "text_pair"], []),
        (["question", "context"], []),
        (["text", "claim"], ["--text-column", "text,claim"]),
        (["left", "right"], ["--columns", "input=left,right"]),
    ],
)
def test_a_pair_reaches_the_model_as_two_texts(cli, tmp_path, names, options):
    model = classifier()
    pd.DataFrame(PAIRS, columns=names).to_csv(tmp_path / "pairs.csv", index=False)
    files = ["--data", tmp_path / "pairs.csv", "--out", tmp_path / "pool.parquet"]
    assert cli("capture", "--model", saved(tmp_path / "model", model), *files, *options).code == 0
    pool = fs.read_outputs(tmp_path / "pool.parquet")
    expected = scores(pipeline("text-classification", model), as_dicts(PAIRS))
    np.testing.assert_allclose(pool.probs, expected, atol=1e-4)
    assert (pool.input[0], len(set(pool.digest))) == ("good film\n\nbad", 3)


def test_the_real_cross_encoder_scores_pairs_as_its_pipeline_does():
    name = "cross-encoder/ms-marco-MiniLM-L6-v2"
    model = real(transformers.AutoModelForSequenceClassification, name)
    run = pipeline("text-classification", model, tokenizer=real(transformers.AutoTokenizer, name))
    queries = ["What is the capital of France?", "How many legs has a spider?"]
    passages = ["Paris is the capital of France.", "A spider has eight legs."]
    pairs = [(query, passage) for query in queries for passage in passages]
    expected = scores(run, as_dicts(pairs))[:, 0]
    for given, data in [(model, pd.DataFrame(pairs, columns=["query", "passage"])), (run, as_dicts(pairs))]:
        pool = fs.capture(given, data, labels=[1, 0, 0, 1])
        np.testing.assert_allclose(pool.probs[:, 1], expected, rtol=1e-3)
        assert not pool.faults.any()


def test_a_tagger_with_the_real_xlm_r_tokenizer_marks_what_the_pipeline_finds():
    words = real(transformers.AutoTokenizer, "FacebookAI/xlm-roberta-base")
    model = tiny("xlm-roberta", "ForTokenClassification", vocab_size=len(words), id2label=TAGS)
    run = pipeline("ner", model, tokenizer=words, aggregation_strategy="simple")
    pool = fs.capture(model, SENTENCES, preprocess=words)
    assert pool.output.tolist() == [marked(text, run(text)) for text in SENTENCES]

    def tag_cities(part, given, keywords, output):
        cities = words.convert_tokens_to_ids(["▁London", "北京", "▁北京", "▁東京", "東京"])
        output.logits[..., 0] = 99
        output.logits[..., 1] = 999 * sum(keywords["input_ids"] == city for city in cities)

    model.register_forward_hook(tag_cities, with_kwargs=True)
    assert fs.capture(model, SENTENCES[:3], preprocess=words).output.tolist() == [
        "She moved to [London](LOC).",
        "[北京](LOC)很大。",
        "[東京](LOC)に住んでいます",
    ]


@pytest.mark.parametrize("strategy", ["simple", "first", "average", "max"])
def test_a_tagging_pipeline_keeps_its_way_of_joining_tokens(strategy):
    words = transformers.BertTokenizer({w: n for n, w in enumerate(["[UNK]", "a", "b", "##a", "##b", "."])})
    model, texts = tiny("bert", "ForTokenClassification", id2label=TAGS), ["abba b. baab", "bab aab a bb"]
    run = pipeline("ner", model, tokenizer=words, aggregation_strategy=strategy)
    expected = [marked(text, run(text)) for text in texts]
    assert fs.capture(run, texts).output.tolist() == expected
    if strategy == "first":
        assert fs.capture(model, texts, preprocess=words).output.tolist() == expected
        assert fs.capture(pipeline("ner", model, tokenizer=words), texts).output.tolist() == expected


@pytest.mark.parametrize(
    ("config", "options", "task"),
    [
        ({}, {"function_to_apply": "sigmoid"}, "multilabel"),
        ({"problem_type": "multi_label_classification"}, {"function_to_apply": "softmax"}, "classification"),
        ({}, {"truncation": True, "max_length": 4}, "classification"),
    ],
)
def test_a_classifying_pipeline_keeps_its_options(config, options, task):
    run = pipeline("text-classification", classifier(**config), **options)
    pool = fs.capture(run, TEXTS)
    assert pool.task == task
    np.testing.assert_allclose(pool.probs, scores(run, TEXTS), atol=1e-4)


def test_a_pipeline_of_pictures_keeps_its_options():
    model = tiny("vit", "ForImageClassification", num_labels=3, image_size=32)
    options = {"image_processor": transformers.ViTImageProcessorPil(size=SIDE), "tokenizer": None}
    run = pipeline("image-classification", model, function_to_apply="sigmoid", **options)
    np.testing.assert_allclose(fs.capture(run, PICTURES).probs, scores(run, PICTURES), atol=1e-3)


def zero_shot(**options):
    names = {"contradiction": 0, "neutral": 1, "entailment": 2}
    model = classifier(label2id=names, id2label=dict(enumerate(names)))
    return pipeline("zero-shot-classification", model, hypothesis_template="very {}", **options)


@pytest.mark.parametrize("many", [False, True])
def test_a_zero_shot_pipeline_scores_its_candidates(many):
    run = zero_shot(candidate_labels=["good", "bad"], multi_label=many)
    pool = fs.capture(run, pd.DataFrame({"text": TEXTS}))
    expected = [[each["scores"][each["labels"].index(name)] for name in pool.classes] for each in run(TEXTS)]
    assert (pool.classes, pool.task == "multilabel") == (("good", "bad"), many)
    np.testing.assert_allclose(pool.probs, expected, atol=1e-5)


def test_the_classes_may_be_a_zero_shot_pipelines_candidates(cli, tmp_path):
    (tmp_path / "t.csv").write_text("text,label\ngood film,good\n")
    command = ["capture", "--model", f"{__name__}:zero_shot", "--data", tmp_path / "t.csv"]
    command += ["--out", tmp_path / "pool.parquet"]
    assert "needs candidate labels" in cli(*command).err
    assert cli(*command, "--classes", "bad,good").code == 0
    assert fs.read_outputs(tmp_path / "pool.parquet").labels.tolist() == [1]


@pytest.mark.parametrize("options", [{}, {"repetition_penalty": 9.0}, {"num_beams": 3}, {"eos_token_id": 6}])
def test_a_generating_pipeline_keeps_its_options(options):
    run = pipeline(
        "text-generation", tiny("gpt2", "ForCausalLM"), max_new_tokens=4, do_sample=False, **options
    )
    expected = [run(text, return_full_text=False)[0]["generated_text"].strip() for text in TEXTS[:3]]
    assert fs.capture(run, TEXTS[:3]).output.tolist() == expected


class Reversing(transformers.TextClassificationPipeline):
    def preprocess(self, inputs, **options):
        return super().preprocess(" ".join(inputs.split()[::-1]), **options)


@pytest.mark.parametrize(
    "make",
    [
        lambda: Reversing(model=classifier(), tokenizer=tokenizer(), device="cpu"),
        lambda: pipeline("text-classification", classifier(), add_special_tokens=False),
        lambda: pipeline("text-generation", tiny("gpt2", "ForCausalLM"), prefix="Bob ", max_new_tokens=4),
    ],
)
def test_capture_stops_where_a_pipeline_says_something_else(tmp_path, make):
    with pytest.raises(fs.FaultsiftError, match=r"the pipeline gives .* and faultsift"):
        fs.capture(make(), TEXTS, path=tmp_path / "pool.parquet")
    assert not (tmp_path / "pool.parquet").exists()


def test_other_kinds_of_model_are_refused_by_name(tmp_path):
    masked, choosing = tiny("bert", "ForMaskedLM"), tiny("bert", "ForMultipleChoice")
    for model, name in [
        (pipeline("fill-mask", masked, tokenizer=tokenizer(mask_token="?")), "FillMaskPipeline"),
        (pipeline("feature-extraction", classifier()), "FeatureExtractionPipeline"),
        (masked, "BertForMaskedLM"),
        (saved(tmp_path, choosing), "BertForMultipleChoice"),
    ]:
        with pytest.raises(fs.FaultsiftError, match=name):
            fs.capture(model, TEXTS)


def test_a_function_loses_neither_text_of_a_pair(tmp_path):
    (tmp_path / "a.csv").write_text("premise,hypothesis\ngood,bad\n")
    (tmp_path / "b.csv").write_text("text,text_pair\ngood,bad\n")
    assert fs.capture(lambda frame: list(frame.hypothesis), tmp_path / "a.csv").output[0] == "bad"
    assert fs.capture(lambda texts: texts, tmp_path / "b.csv").output[0] == "good\n\nbad"


@pytest.mark.parametrize("names", [["query", "text"], ["question", "answer"]])
def test_a_model_of_pairs_gets_both_texts_of_a_search(names):
    model, frame = classifier(), pd.DataFrame(PAIRS, columns=names)
    model.config.sbert_ce_default_activation_function = "torch.nn.Identity"
    pool = fs.capture(model, frame[names[::-1]], preprocess=tokenizer())
    expected = scores(pipeline("text-classification", model), as_dicts(PAIRS))
    np.testing.assert_allclose(pool.probs, expected, atol=1e-4)
    records = fs.capture(model, frame.to_dict("records"), preprocess=tokenizer())
    np.testing.assert_allclose(records.probs, expected, atol=1e-4)
    with pytest.raises(fs.FaultsiftError, match="--text-column text,abstract"):
        fs.capture(model, pd.DataFrame(PAIRS, columns=["text", "abstract"]), preprocess=tokenizer())


@pytest.mark.parametrize("header", ["query,text", "instruction,input", "system,question,context"])
def test_no_text_that_is_named_as_an_input_is_left_out(tmp_path, header):
    cells = list("abc"[: header.count(",") + 1])
    (path := tmp_path / "inputs.csv").write_text(f"{header}\n{','.join(cells)}\n")
    with pytest.raises(fs.FaultsiftError, match=f"--text-column {header}, or else"):
        fs.capture(lambda texts: texts, path)
    assert fs.capture(lambda texts: texts, path, text_column=header).output[0] == "\n\n".join(cells)


def test_other_prose_is_mentioned(tmp_path, caplog):
    (path := tmp_path / "inputs.csv").write_text(
        "title,text,shop,expected\nA fine film,good,Rome,it is good\n"
    )
    assert fs.capture(lambda texts: texts, path).output[0] == "good"
    assert "reads 'text', and not 'title'. " in caplog.text
