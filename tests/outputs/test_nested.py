"""Nested files, known tools' results, plug-in formats, and the refusal that offers plausible columns."""

import json
import zipfile

import numpy as np
import pandas as pd
import pytest

import faultsift as fs
from faultsift.core.errors import FaultsiftError
from faultsift.outputs import checks
from faultsift.outputs.exchange.labels import read_labelled, read_labels
from faultsift.outputs.inspection import inspect_file
from faultsift.outputs.read import read_outputs, read_resolved
from faultsift.outputs.readers.formats.base import FORMATS, Format

ROWS = [(0, "Name a red fruit.", "A cherry.", True), (1, "Name a blue one.", "A lemon, I think.", False)]
REPLIES = [reply for _, _, reply, _ in ROWS]


def rows(make):
    return [make(*row) for row in ROWS]


def written(tmp_path, name, content):
    path = tmp_path / name
    if path.suffix == ".csv":
        pd.DataFrame(content).to_csv(path, index=False)
    elif path.suffix == ".parquet":
        pd.DataFrame(content).to_parquet(path)
    elif path.suffix == ".eval":
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("header.json", "{}")
            for sample in reversed(content):
                archive.writestr(f"samples/{sample['id']}_epoch_{sample['epoch']}.json", json.dumps(sample))
    else:
        path.write_text("\n".join(map(json.dumps, content if path.suffix == ".jsonl" else [content])))
    return path


def says(role, text):
    return {"role": role, "content": text}


def inspect_sample(n, prompt, reply, ok):
    parts = [{"type": "reasoning", "reasoning": "Hmm."}, {"type": "text", "text": reply}]
    output = {"model": "m", "choices": [{"message": says("assistant", parts)}]}
    scores = {"judge": {"value": "C" if ok else "I"}, "style": {"value": "terse"}}
    return {
        "id": n,
        "epoch": 1,
        "input": [says("user", prompt)],
        "target": "good",
        "output": output,
        "scores": scores,
    }


def harness_sample(n, prompt, reply, ok, filter="strict"):
    sample = {
        "doc_id": n,
        "doc": {"label": "good"},
        "target": "x",
        "resps": [[reply]],
        "filtered_resps": ["?"],
    }
    arguments = {"gen_args_0": {"arg_0": prompt, "arg_1": {}}}
    return sample | {"arguments": arguments, "filter": filter, "metrics": ["em"], "em": float(ok)}


def promptfoo_result(n, prompt, reply, ok):
    return {"prompt": {"raw": prompt}, "response": {"output": reply}, "success": ok, "latencyMs": 5}


def deepeval_case(n, prompt, reply, ok):
    return {"name": f"t{n}", "input": prompt, "actualOutput": reply, "success": ok, "metricsData": []}


GRADED = {
    "inspect.json": {"version": 2, "eval": {}, "results": {"scores": [{}]}, "samples": rows(inspect_sample)},
    "inspect.eval": rows(inspect_sample),
    "harness.jsonl": rows(harness_sample) + rows(lambda *row: harness_sample(*row, filter="loose")),
    "promptfoo.json": {"results": {"prompts": [{"raw": "x"}], "results": rows(promptfoo_result)}},
    "promptfoo.jsonl": rows(promptfoo_result),
    "promptfoo.csv": rows(
        lambda n, p, r, ok: {
            "q": p,
            "Do {{q}}": f"[PASS] (1.00) {r}" if ok else f"[FAIL] (0.00) No\n---\n{r}",
        }
    ),
    "promptfoo 2.csv": rows(
        lambda n, p, r, ok: {"q": p, "[m] x": f"[{'PASS' if ok else 'FAIL'}] (0.50)\n\n{r}\n\nFail Reason: y"}
    ),
    "promptfoo 3.csv": rows(
        lambda n, p, r, ok: {"[m] x": r, "q": p, "Status": "PASS" if ok else "FAIL", "Score": 1}
    ),
    "deepeval.json": {"testRunData": {"testCases": rows(deepeval_case)}},
    "deepeval 2.json": {"testCases": rows(deepeval_case), "metricsScores": [{"metric": "x"}]},
    "deepeval with chats.json": {
        "testCases": [deepeval_case(*ROWS[0])],
        "conversationalTestCases": [
            {
                "name": "c",
                "success": False,
                "turns": [says("user", ROWS[1][1]), says("assistant", REPLIES[1])],
            }
        ],
    },
    "mlflow traces.csv": rows(
        lambda n, p, r, ok: {
            "request": p,
            "response": r,
            "trace": "{}",
            "expected_facts/value": "x",
            "ok/value": ok,
        }
    ),
    "ragas.csv": rows(
        lambda n, p, r, ok: {"user_input": p, "response": r, "reference": "good", "faithfulness": float(ok)}
    ),
    "ragas 1.jsonl": rows(
        lambda n, p, r, ok: {"question": p, "answer": r, "ground_truth": "good", "context_recall": float(ok)}
    ),
    "mlflow.json": {
        "columns": ["inputs", "outputs", "targets", "exact_match/v1/score"],
        "data": rows(lambda n, p, r, ok: [p, r, "ok", int(ok)]),
    },
    "mlflow 3.parquet": rows(
        lambda n, p, r, ok: {"request": {"question": p}, "response": r, "safe/value": "yes" if ok else "no"}
    ),
    "unknown tool.jsonl": rows(lambda n, p, r, ok: {"prompt": p, "completion": r, "passed": ok}),
}
CHAT = rows(lambda n, p, r, ok: {"messages": [says("system", "Hi"), says("user", p), says("assistant", r)]})
UNGRADED = {
    "chat.jsonl": CHAT,
    "chat.parquet": CHAT,
    "chat printed by Python.csv": CHAT,
    "sharegpt.json": rows(
        lambda n, p, r, ok: {"conversations": [{"from": "human", "value": p}, {"from": "gpt", "value": r}]}
    ),
    "apart.jsonl": rows(
        lambda n, p, r, ok: {"messages": [says("user", p)], "response": says("assistant", r)}
    ),
    "list of one.jsonl": rows(lambda n, p, r, ok: {"prompt": p, "output": [r]}),
    "pipeline.csv": rows(lambda n, p, r, ok: {"prompt": p, "output": [{"generated_text": r}]}),
    "completion.jsonl": rows(
        lambda n, p, r, ok: {"prompt": p, "response": {"id": "x", "choices": [{"text": r}]}}
    ),
    "printed list.csv": rows(lambda n, p, r, ok: {"inputs": {"question": p}, "outputs": [r]}),
    "shares.csv": rows(lambda n, p, r, ok: {"prompt": p, "output": r, "neg": 0.25, "pos": 0.75}),
    "only list.json": {"run": {"seed": 1, "cases": rows(lambda n, p, r, ok: {"prompt": p, "reply": r})}},
}


@pytest.mark.parametrize("name", GRADED | UNGRADED)
def test_a_file_of_replies(tmp_path, name):
    first, options = read_resolved(path := written(tmp_path, name, (GRADED | UNGRADED)[name]))
    stated = read_outputs(path, columns=inspect_file(path)["option"])
    for pool in (first, read_outputs(path, **json.loads(json.dumps(options))), stated):
        assert (pool.task, pool.output.tolist(), pool.labels) == ("verdict", REPLIES, None)
        assert all(p in text and r not in text for (_, p, r, _), text in zip(ROWS, pool.input, strict=True))
        assert (pool.grades.iloc[:, 0].tolist() if name in GRADED else pool.grades) in ([1, 0], None)


def test_promptfoo_repeats_its_headings_for_each_prompt(tmp_path):
    (path := tmp_path / "eval.csv").write_text(
        "sum,[a] Add,Status,Score,[b] {{sum}},Status,Score\n2+2,4,PASS,1,5,FAIL,0\n3+3,7,FAIL,0,6,PASS,1\n"
    )
    pool = read_outputs(path)
    assert (pool.output.tolist(), pool.grades["success"].tolist()) == (list("4576"), [1, 0, 0, 1])
    assert pool.input[1] == "sum: 2+2"


def test_an_inspect_sample_that_failed_has_no_reply(tmp_path):
    first, second = rows(inspect_sample)
    failed = first | {"output": {"model": "", "choices": []}, "scores": None}
    assert read_outputs(written(tmp_path, "log.eval", [failed, second])).output.tolist() == [None, REPLIES[1]]


def test_a_path_may_hold_commas(tmp_path):
    path = written(tmp_path, "top.jsonl", [{"top": [{"at": 0.25}, {"at": 0.75}]}] * 2)
    assert read_outputs(path, columns="probs=[top[1].at,top[0].at]").predicted.tolist() == [0, 0]


def test_a_tools_verdicts_are_no_labels_file(tmp_path):
    for name in ("inspect.json", "promptfoo.json", "ragas.csv"):
        path = written(tmp_path, name, GRADED[name])
        with pytest.raises(FaultsiftError, match="named label"):
            read_labels(path, read_outputs(path))


def test_inspects_epochs_and_zstandard(tmp_path):
    zstd = zipfile if hasattr(zipfile, "ZIP_ZSTANDARD") else pytest.importorskip("backports.zstd.zipfile")
    with zstd.ZipFile(path := tmp_path / "log.eval", "w", zstd.ZIP_ZSTANDARD) as archive:
        for epoch in (1, 2):
            archive.writestr(
                f"samples/0_epoch_{epoch}.json", json.dumps(inspect_sample(*ROWS[0]) | {"epoch": epoch})
            )
    assert read_outputs(path).ids.tolist() == ["0", "0/2"]


def test_the_harness_choices_may_differ_in_number_and_be_named_by_their_text(tmp_path):
    def sample(n, target, logs, acc):
        answers = [[str(z), "False"] for z in logs]
        places = reversed(range(len(logs)))
        arguments = {f"gen_args_{at}": {"arg_1": f" {at + 1}", "arg_0": "Pick."} for at in places}
        known = {"doc_id": n, "target": target, "arguments": arguments, "acc": acc}
        return known | {"resps": [[each] for each in answers], "filtered_resps": answers}

    pool = read_outputs(
        written(tmp_path, "s.jsonl", [sample(0, "1", [-2, -1], 1), sample(1, "1", [-1, -2, -3], "1")])
    )
    assert (pool.predicted.tolist(), pool.labels.tolist()) == ([1, 0], [1, 0])
    np.testing.assert_allclose(pool.probs[0], [1 / (1 + np.e), np.e / (1 + np.e), 0], atol=1e-6)


def test_the_harness_keeps_only_whether_a_single_continuation_was_said(tmp_path):
    samples = [
        {"doc_id": n, "arguments": [["It sat on the", " mat"]], "filtered_resps": [["-1.5", said]]}
        for n, said in enumerate(["True", "False"])
    ]
    pool = read_outputs(written(tmp_path, "s.jsonl", samples))
    assert pool.output.tolist() == ["mat", "(something other than: mat)"]
    assert (pool.grades.acc.tolist(), pool.signals) == ([1, 0], None)


def test_a_batch_with_a_failed_request_and_each_kind_of_body(tmp_path):
    chat = {
        "choices": [
            {"message": says("assistant", "a"), "logprobs": {"content": [{"logprob": -1}, {"logprob": -2}]}}
        ]
    }
    bodies = [
        chat,
        {"output": [{"type": "reasoning"}, says("assistant", [{"type": "output_text", "text": "b"}])]},
    ]
    lines = [{"response": None, "error": {"message": "expired"}}]
    lines += [{"response": {"status_code": 200, "body": body}, "error": None} for body in bodies]
    pool = read_outputs(
        written(
            tmp_path, "b.jsonl", [{"id": "x", "custom_id": f"j{n}"} | each for n, each in enumerate(lines)]
        )
    )
    assert (pool.ids.tolist(), pool.output.tolist()) == (["j0", "j1", "j2"], [None, "a", "b"])
    assert (pool.signals.logprob_mean[1], pool.attributes.error[0]) == (-1.5, "expired")


NESTED = rows(
    lambda n, p, r, ok: {"key": n, "ask": {"raw": p}, "tries": [{"said": r}], "good": ok, "cost": 0.5}
)
PATHS = "id=key,input=ask.raw,output=tries[0].said,grades=good"


def test_paths_in_the_command_line_and_beside_a_labels_file(cli, tmp_path):
    path = written(tmp_path, "run.json", {"a": {"kept": NESTED}, "dropped": NESTED[:1]})
    assert "--rows a.kept\n" in cli("inspect", path).err
    found = cli("inspect", path, "--rows", "a.kept", "--columns", PATHS, "--json").json()
    assert [(row["output"], row["good"]) for row in found["first_rows"]] == list(
        zip(REPLIES, [1, 0], strict=True)
    )
    labels = written(tmp_path, "l.csv", [{"id": 1, "label": "fail"}])
    assert read_labelled(path, labels, rows="a.kept", columns=PATHS).labels.tolist() == [-1, 1]
    with pytest.raises(FaultsiftError, match=r"no rows at 'a\.kep'(.|\n)*--rows a\.kept"):
        read_outputs(path, rows="a.kep")


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv", "a.parquet"])
def test_paths_lead_into_every_chunk(tmp_path, monkeypatch, name):
    monkeypatch.setattr(checks, "_CHUNK_ROWS", 16)
    path = written(tmp_path, name, [{"a": [{"k": "x", "v": n}, {"k": "y", "v": -n}]} for n in range(40)])
    pool = read_outputs(path, columns="value=a[?k=='y'].v | [0],label=max_by(a, &v).v")
    assert (pool.value.tolist(), pool.labels.tolist()) == ([-n for n in range(40)], list(range(40)))


def test_rows_may_filter_lines(tmp_path):
    pool = read_outputs(written(tmp_path, "a.jsonl", NESTED), rows="[?good]", columns=PATHS)
    assert pool.output.tolist() == REPLIES[:1]


@pytest.mark.parametrize(
    ("content", "cures"),
    [
        (NESTED, ["output=ask.raw"]),
        ([{"a": CHAT[0]["messages"], "b": CHAT[1]["messages"]}], ["output=a", "output=b"]),
        (
            [{"task_id": "t", "run_id": "r", "log": [{"text": "It is a cherry."}]}],
            ["id=task_id,output=log[0].text"],
        ),
        (
            rows(lambda n, p, r, ok: {"prompt": p, "steps": [{"answer": r}], "price": 0.5}),
            ["output=steps[0].answer"],
        ),
        (
            rows(
                lambda n, p, r, ok: {
                    "instruction": p,
                    "output_1": "x",
                    "output_2": r,
                    "wins": 1.5,
                    "time": 0.5,
                }
            ),
            ["output=output_1", "output=output_2"],
        ),
    ],
)
def test_a_cure_offers_plausible_columns_only(tmp_path, content, cures):
    with pytest.raises(FaultsiftError) as refusal:
        read_outputs(path := written(tmp_path, "a.jsonl", content))
    assert list(refusal.value.readings.values()) == cures
    assert all(read_outputs(path, columns=cure).task == "verdict" for cure in cures)


def test_repeated_names_of_test_cases_have_a_cure(tmp_path):
    path = written(tmp_path, "run.json", {"testCases": [deepeval_case(0, *row[1:]) for row in ROWS]})
    (cure,) = inspect_file(path)["readings"]
    pool = read_outputs(path, columns=cure["columns"])
    assert (pool.ids.tolist(), pool.output.tolist()) == (["0", "1"], REPLIES)


def test_chats_that_end_with_the_user(tmp_path):
    asked = {"messages": [says("user", "Well?")]}
    with pytest.raises(FaultsiftError, match=r"end before the reply.*faultsift capture"):
        read_outputs(written(tmp_path, "a.jsonl", [asked]))
    assert read_outputs(written(tmp_path, "a.jsonl", [asked, *CHAT])).output.tolist() == [None, *REPLIES]
    path = written(tmp_path, "a.jsonl", [{"messages": [*c["messages"], says("user", "Ta")]} for c in CHAT])
    (cure,) = inspect_file(path)["readings"]
    assert read_outputs(path, columns=cure["columns"]).output.tolist() == REPLIES


def test_a_structured_reply_is_json(tmp_path):
    replies = [{"role": "admin", "ok": True}, {"message": "hi", "ok": None}]
    path = written(tmp_path, "a.jsonl", [{"prompt": "x", "output": each} for each in replies])
    assert list(map(json.loads, read_outputs(path, columns="output=output").output)) == replies


def test_a_plug_in_format(tmp_path, monkeypatch):
    monkeypatch.setattr(FORMATS, "_members", {name: FORMATS.get(name) for name in FORMATS.names()})

    @FORMATS.register("pairs")
    class Pairs(Format):
        suffixes = (".kv",)

        def records(self, path):
            for line in path.read_text().splitlines():
                yield dict(item.split("=") for item in line.split())

    (path := tmp_path / "pool.kv").write_text(
        "id=a prob_x=0.25 prob_y=0.75 label=x\nid=b prob_x=1 prob_y=0\n"
    )
    pool = read_outputs(path)
    assert (pool.predicted.tolist(), read_labels(path, pool)) == ([1, 0], {"a": 0})


def test_a_models_inputs_take_paths_too(tmp_path):
    path = written(tmp_path, "in.json", {"old": NESTED[:1], "new": NESTED})
    pool = fs.capture(lambda texts: texts, path, rows="new", columns="id=key,input=tries[0].said")
    assert (pool.ids.tolist(), pool.output.tolist()) == (["0", "1"], REPLIES)
