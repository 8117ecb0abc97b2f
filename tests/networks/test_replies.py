"""Verdict pools from models that generate, answer and tag."""

import json

import numpy as np
import pandas as pd
import pytest
import torch
import transformers

import faultsift as fs
from faultsift.networks.loading.models import load_model
from faultsift.networks.loading.pretrained import wrap_pretrained
from faultsift.networks.pretrained.replies import mark_spans
from tests.networks.hub_models import TEXTS, saved, tiny, tokenizer

SIGNALS = ["logprob_sum", "logprob_mean", "logprob_min"]


def assert_signals(pool, logs):
    expected = [[np.sum(each), np.mean(each), np.min(each)] for each in logs]
    np.testing.assert_allclose(pool.signals[SIGNALS], expected, atol=1e-3)


def generated_alone(model, prompt):
    given = tokenizer()(prompt, return_tensors="pt")
    out = model.generate(
        **given, tokenizer=tokenizer(), max_new_tokens=5, return_dict_in_generate=True, output_logits=True
    )
    logs = model.compute_transition_scores(out.sequences, out.logits, out.get("beam_indices"), True)[0]
    return tokenizer().decode(out.sequences[0, -len(logs) :], skip_special_tokens=True), logs.numpy()


@pytest.mark.parametrize(
    ("kind", "head", "rules"),
    [
        ("t5", "Seq2SeqLM", {}),
        ("t5", "Seq2SeqLM", {"num_beams": 3}),
        ("bart", "Seq2SeqLM", {"forced_bos_token_id": 0, "no_repeat_ngram_size": 2}),
        ("gpt2", "CausalLM", {}),
        ("gpt2", "CausalLM", {"num_beams": 2}),
        ("llama", "CausalLM", {"repetition_penalty": 2.0}),
        ("bart", "CausalLM", {}),
    ],
)
def test_a_reply_and_its_signals_are_those_of_the_prompt_alone(tmp_path, kind, head, rules):
    model = tiny(kind, f"For{head}")
    model.generation_config.update(**rules, eos_token_id=[2, 6])
    replies, logs = zip(*(generated_alone(model, text) for text in TEXTS), strict=True)
    pool = fs.capture(saved(tmp_path, model), TEXTS, max_new_tokens=5, path=tmp_path / "pool.parquet")
    assert (pool.task, pool.input.tolist(), pool.output.tolist()) == ("verdict", TEXTS, list(replies))
    assert_signals(pool, logs)


def test_a_chat_model_gets_its_template():
    model = tiny("llama", "ForCausalLM")
    chat = tokenizer(chat_template="<s> Ada {{ messages[0].content }} ? </s>")
    pool = fs.capture(model, ["good film"], preprocess=chat, max_new_tokens=5)
    assert_signals(pool, [generated_alone(model, "Ada good film ?")[1]])


def test_a_reply_that_a_forced_end_mark_cuts_is_counted(caplog):
    model = tiny("bart", "ForSeq2SeqLM", forced_eos_token_id=2)
    model.final_logits_bias[0, 4] = 50
    pool = fs.capture(model, TEXTS[:2], preprocess=tokenizer(), max_new_tokens=3)
    assert pool.output.tolist() == ["good good"] * 2
    assert "2 of 2 texts had replies cut at 3 tokens" in caplog.text


def test_a_reply_ends_at_a_stop_string(caplog):
    words = transformers.GPT2Tokenizer({c: n for n, c in enumerate([*"abcdefghijklm", "<|endoftext|>"])}, [])
    model = tiny("gpt2", "ForCausalLM", eos_token_id=13)
    prompts = ["abc", "d", "gfedcba", "ll"]
    whole = fs.capture(model, prompts, preprocess=words, max_new_tokens=9).output
    model.generation_config.stop_strings = [stop := whole[0][1]]
    pool = fs.capture(model, prompts, preprocess=words, max_new_tokens=9)
    assert pool.output.tolist() == ["".join(reply.partition(stop)[:2]) for reply in whole] != whole.tolist()


def test_a_long_chat_keeps_its_system_prompt_and_its_template(caplog):
    model, seen = tiny("llama", "ForCausalLM", max_position_embeddings=12), []
    turn = "{{ 'Ada' if m.role == 'system' else 'Bob' }} {{ m.content }} "
    template = "<s> {% for m in messages %}" + turn + "{% endfor %}?"
    chat, long = tokenizer(chat_template=template), "bad " * 30 + "good film"
    model.model.embed_tokens.register_forward_hook(lambda part, given, _: seen.extend(given[0].tolist()))
    messages = [{"role": "system", "content": "in Rome"}, {"role": "user", "content": long}]
    pool = fs.capture(model, [long, messages], preprocess=chat, max_new_tokens=3)
    prompts = {chat.decode(row) for row in seen}
    assert {"<s> Bob bad bad bad bad good film ?", "<s> Ada in Rome Bob bad good film ?"} <= prompts
    assert pool.messages[1] == messages and "2 of 2 texts were cut" in caplog.text
    with pytest.raises(fs.FaultsiftError, match="system prompt and the chat template fill"):
        fs.capture(model, [messages], preprocess=chat, max_new_tokens=7)


@pytest.mark.parametrize(("kind", "batches"), [("llama", True), ("bart", False)])
def test_half_precision_batches_unless_padding_matters(kind, batches):
    model = tiny(kind, "ForCausalLM", vocab_size=500).to(torch.bfloat16)

    def round_differently(part, given, output):
        """As in SmolLM2, where a batch moves a few logits by half a unit."""
        output.logits[..., 9] -= 0.5 * len(output.logits)

    model.register_forward_hook(round_differently)
    assert wrap_pretrained(model, tokenizer()).ignores_padding == batches


def test_a_file_of_chats_reaches_a_function_as_messages(tmp_path):
    chat = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hi"}]
    (tmp_path / "chats.jsonl").write_text(json.dumps({"messages": chat}))
    pool = fs.capture(lambda chats: [each[-1]["content"] for each in chats], tmp_path / "chats.jsonl")
    assert (pool.output[0], pool.messages[0]) == ("Hi", chat)


def test_a_named_model_of_half_precision_runs_in_float32_on_a_cpu(tmp_path):
    model = tiny("llama", "ForCausalLM").to(torch.bfloat16)
    pool = fs.capture(saved(tmp_path, model), TEXTS, max_new_tokens=5, device="cpu")
    exact = transformers.AutoModelForCausalLM.from_pretrained(tmp_path, dtype=torch.float32)
    assert_signals(pool, [generated_alone(exact, text)[1] for text in TEXTS])


def test_agreement_is_seeded_and_owes_nothing_to_the_batch():
    model, options = (
        tiny("gpt2", "ForCausalLM"),
        {"preprocess": tokenizer(), "samples": 4, "max_new_tokens": 3},
    )
    state = torch.get_rng_state()
    first = fs.capture(model, TEXTS, **options).signals["agreement"].tolist()
    assert torch.equal(torch.get_rng_state(), state)
    assert fs.capture(model, TEXTS[2:], **options).signals["agreement"].tolist() == first[2:]
    assert fs.capture(model, TEXTS, **options, seed=1).signals["agreement"].tolist() != first
    model.transformer.ln_f.weight.data *= 1000
    assert fs.capture(model, TEXTS, **options).signals["agreement"].tolist() == [1] * 6


@pytest.mark.parametrize(
    ("tags", "marked"),
    [
        ("B-PER I-PER O B-LOC", "[Ada  King](PER) in [Rome](LOC)"),
        ("B-PER B-PER I-LOC I-LOC", "[Ada](PER)  [King](PER) [in Rome](LOC)"),
        ("B-PER E-PER I-PER S-PER", "[Ada  King](PER) [in](PER) [Rome](PER)"),
        ("PER PER O PER", "[Ada  King](PER) in [Rome](PER)"),
    ],
)
def test_spans_are_marked_under_any_scheme(tags, marked):
    assert mark_spans("Ada  King in Rome", [(0, 3), (4, 9), (10, 12), (13, 17)], tags.split()) == marked


def test_a_tagger_marks_the_spans_that_the_pipeline_finds(tmp_path):
    model = tiny("bert", "ForTokenClassification", id2label=dict(enumerate(["O", "B-PER", "I-PER", "B-LOC"])))
    texts = ["Ada met Bob in Rome", "very good film ?", "Bob"]
    pool = fs.capture(saved(tmp_path, model), [*texts, ""])
    run = transformers.pipeline("ner", model=model, tokenizer=tokenizer(), device="cpu")
    for text, output in zip(texts, pool.output, strict=False):
        for span in reversed(run(text, aggregation_strategy="simple")):
            start, end = span["start"], span["end"]
            text = f"{text[:start]}[{text[start:end]}]({span['entity_group']}){text[end:]}"
        assert output == text
    assert "](" in pool.output[0] and pool.output[3] == ""
    assert_signals(
        pool.take(slice(3)), [np.log([w["score"] for w in run(t, ignore_labels=[])]) for t in texts]
    )
    with pytest.raises(fs.FaultsiftError, match="`faultsift capture` takes it"):
        load_model(tmp_path)


def test_an_answer_is_found_in_any_window_of_a_long_context():
    model = tiny("bert", "ForQuestionAnswering", max_position_embeddings=16)

    def point_at_names(part, given, keywords, output):
        tokens = keywords["input_ids"]
        output.start_logits, output.end_logits = (tokens == 8) * 2.0, (tokens == 10) * 3.0

    model.register_forward_hook(point_at_names, with_kwargs=True)
    contexts = ["film Ada met Bob", *("film " * before + "Ada met  Bob in Rome" for before in range(5, 30))]
    frame = pd.DataFrame({"question": "Bob ?", "context": contexts, "answer": "ada met bob"})
    pool = fs.capture(model, frame, preprocess=tokenizer(), judge="exact")
    assert pool.output.tolist() == ["Ada met Bob", *["Ada met  Bob"] * 25]
    assert (pool.grades["exact"].tolist(), pool.input[0]) == ([1] * 26, "Bob ?\n\nfilm Ada met Bob")
    assert_signals(pool.take([0]), [[2 - np.log(np.exp(2) + 4), 3 - np.log(np.exp(3) + 4)]])
    with pytest.raises(fs.FaultsiftError, match="question and context"):
        fs.capture(model, ["Bob ?"], preprocess=tokenizer())


def test_a_model_that_points_at_its_class_mark_abstains():
    model = tiny("bert", "ForQuestionAnswering", max_position_embeddings=16)

    def point_at_rome(part, given, keywords, output):
        tokens = keywords["input_ids"]
        output.start_logits = output.end_logits = (tokens == 0) * 5.0 + (tokens == 12) * 9.0

    model.register_forward_hook(point_at_rome, with_kwargs=True)
    pairs = [("Bob\n\nRome ?", "good film"), ("Bob ?", "in Rome"), ("Bob ?", "film " * 30 + "Rome")]
    pool = fs.capture(model, pairs, preprocess=tokenizer())
    assert pool.output.tolist() == ["", "Rome", "Rome"]
    blank = np.exp(5) / (np.exp(5) + np.array([2, 1 + np.exp(9)]))
    np.testing.assert_allclose(pool.signals["no_answer"][:2], blank**2, rtol=1e-4)
    assert_signals(pool.take([0]), [np.log([blank[0]] * 2)])


def shout(texts):
    return [text.upper() for text in texts]


def is_short(output, expected):
    return len(output) < 3


@pytest.mark.parametrize(
    ("judge", "grades"),
    [("exact", [1, 0, -1]), ("contains", [1, 1, -1]), (f"{__name__}:is_short", [1, 0, -1])],
)
def test_a_judge_gives_grades_and_no_labels(cli, tmp_path, judge, grades):
    rows = [{"prompt": "ab", "expected": ["x", "Ab"]}, {"prompt": "abc", "expected": "b"}, {"prompt": "=1"}]
    (tmp_path / "data.jsonl").write_text("\n".join(map(json.dumps, rows)))
    files = ["--data", tmp_path / "data.jsonl", "--out", tmp_path / "pool.parquet"]
    assert cli("capture", "--model", f"{__name__}:shout", *files, "--judge", judge).code == 0
    pool = fs.read_outputs(tmp_path / "pool.parquet")
    assert (pool.output.tolist(), pool.labels) == (["AB", "ABC", "=1"], None)
    assert pool.grades.iloc[:, 0].fillna(-1).tolist() == grades
    assert fs.grade(pool, judge).grades.equals(pool.grades)  # from the expected outputs that it kept


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"judge": "exact"}, "needs the expected outputs"),
        ({"judge": "exakt"}, "Did you mean 'exact'"),
        ({"judge": lambda output, expected: "meh"}, "input 0: 'meh' is not a grade"),
        ({"judge": lambda output, expected: expected.lower()}, "the grader failed"),
        ({"labels": ["A"]}, "add --judge exact"),
        ({"samples": 3}, "Only a language model"),
    ],
)
def test_a_verdicts_mistakes_are_named(options, message):
    with pytest.raises(fs.FaultsiftError, match=message):
        fs.capture(shout, ["a"], **options)
