"""The results of other tools: the marks that tell each one's files, and where they keep each role."""

import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from faultsift.core.progress import note
from faultsift.outputs.classes import UNSURE_TEXT
from faultsift.outputs.readers.cells import as_columns, follow, query
from faultsift.outputs.readers.names import natural
from faultsift.outputs.readers.raw import RawTable, loose_number

Record = dict[str, Any]

_MOST_FIELDS = 200


@dataclass(frozen=True)
class Tool:
    """What is known of one tool's records."""

    name: str
    marks: tuple[str, ...]
    """Patterns, each of which matches the name of a field."""
    paths: Mapping[str, str] = field(default_factory=dict)
    """The columns to make, in place of the file's own. They are named by their roles, or are attributes."""
    roles: Mapping[str, str] = field(
        default_factory=lambda: {role: role for role in ("input", "output", "grades")}
    )
    """A pattern for the names of each role's columns."""
    sign: str = "@"
    """A path that leads to something in the first record, where the marks alone are too common."""
    rows: tuple[str, ...] = ()
    """Where a document may hold the records."""
    rewrite: Callable[[Record], Iterable[Record]] | None = None
    """Makes any number of records from one, where a path cannot."""
    variants: str | None = None
    """A field under each value of which the same outputs come again."""


def _inspect(sample: Record) -> Iterator[Record]:
    letters = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
    grades: Record = {}
    for scorer, score in (sample.get("scores") or {}).items():
        parts = score["value"] if isinstance(score["value"], dict) else {"": score["value"]}
        grades |= {f"{scorer} {name}".strip(): letters.get(str(part), part) for name, part in parts.items()}
    name = sample["id"] if sample["epoch"] == 1 else f"{sample['id']}/{sample['epoch']}"
    yield sample | {"id": name, "grades": grades or None}


def _harness(sample: Record) -> Iterator[Record]:
    """A sample has a reply, or each continuation's log-likelihood and whether the model would say it."""
    requests, answers = sample.get("arguments") or [], sample["filtered_resps"]
    if isinstance(requests, dict):
        requests = [query("[arg_0, arg_1]", requests[name]) for name in sorted(requests, key=natural)]
    prompt = query("[0][0]", requests) or query("doc.question", sample)
    known = {"id": sample["doc_id"], "input": prompt}
    if str(query("[0][1]", answers)) not in ("True", "False"):
        metrics = sample.get("metrics") or sorted(sample.keys() & {"exact_match", "acc", "f1", "pass@1"})
        grades = {name: sample[name] for name in metrics if not isinstance(sample.get(name, []), list)}
        reply = query("not_null(resps, filtered_resps)[] | [0]", sample)
        yield known | {"output": reply, "expected": sample.get("target"), "grades": grades}
        return
    choices = [request[1].strip() for request in requests]
    if len(answers) == 1:
        expected, is_said = "".join(choices), str(answers[0][1]) == "True"
        reply = expected if is_said else f"(something other than: {expected})"
        yield known | {"output": reply, "expected": expected, "grades": {"acc": is_said}}
        return
    logits = {str(at): loose_number(each[0]) for at, each in enumerate(answers)}
    target, best = str(sample["target"]).strip(), max(logits, key=lambda at: logits[at] or 0)
    # The target is a choice's place, text or letter.
    truths = [target, *(str(at) for at, it in enumerate(choices) if target in (it, chr(ord("A") + at)))]
    truths = [at for at in truths if at in logits and loose_number(sample.get("acc")) in (None, at == best)]
    shown = "\n".join([prompt or "", *(f"{at}: {choice}" for at, choice in enumerate(choices))])
    yield known | {"input": shown, "logits": logits, "label": next(iter(truths), None)}


_GRADED_CELL = re.compile(
    r"\[(PASS|FAIL|ERROR)\](?: \([^\n)]*\))?\s*(.*?)(?:\s*\n(?:Pass|Fail) Reason:.*)?", re.DOTALL
)


def headings_apart(names: list[str]) -> list[str]:
    """promptfoo repeats ``Status`` and others after each prompt. A repeat gets its prompt's number."""
    if names.count("Status") < 2:
        return names
    apart, prompt = list[str](), -1
    for name in names:
        prompt += bool(re.match(_PROMPTFOO_HEAD, name, re.DOTALL))
        apart.append(f"{name}.{prompt}" if prompt > 0 and name in apart else name)
    return apart


def _promptfoo_table(row: Record) -> Iterator[Record]:
    """A row has a cell for each prompt, with the verdict in it or beside it."""
    heads = [name for name in row if re.match(_PROMPTFOO_HEAD, name, re.DOTALL)]
    others = (
        r"(Status|Score|Named Scores|Grader Reason|Comment|Latency \(ms\))(\.\d+)?|Description|Metric: .*"
    )
    given = {name: cell for name, cell in row.items() if not (name in heads or re.fullmatch(others, name))}
    for at, head in enumerate(heads):
        graded = _GRADED_CELL.fullmatch(row[head] or "")
        status, reply = graded.groups() if graded else (row.get(f"Status.{at}", row.get("Status")), row[head])
        reply = reply.split("\n---\n", 1)[-1] if graded and status != "PASS" else reply
        grades = {"success": status == "PASS" if status else None}
        prompt = "\n".join(f"{name}: {cell}" for name, cell in given.items())
        yield {"input": prompt, "output": reply, "grades": grades, "template": head, "vars": given}


def _label_studio(task: Record) -> Iterator[Record]:
    """A record for each annotation, with a field for each question. To skip is to be unsure."""
    for annotation in task["annotations"] or [{}]:
        answers: Record = {"label": None}
        for result in (each for each in annotation.get("result") or () if "value" in each):
            question = result.get("from_name", "label")
            answers[question] = [*(answers.get(question) or ()), result["value"]]
        by = query("completed_by.email || completed_by.id || completed_by", annotation)
        status = UNSURE_TEXT if annotation.get("was_cancelled") else None
        yield answers | {"data": task["data"], "annotator": by, "status": status}


_PROMPTFOO_HEAD = r'\[[^\]\n]+\] .+|\{"raw":.+|.*\{\{.+\}\}.*'
_PROMPTFOO_SIGN = "Status || contains(to_string(*), '[PASS]') || contains(to_string(*), '[FAIL]')"
_CHOICE = "response.body.choices[0]"
_TOKENS = f"{_CHOICE}.logprobs.content[].logprob"
_RAGAS = r"(\w+_)?(faithfulness|relevanc[ey]|correctness|similarity|context_(precision|recall)\w*)"
_RAGAS += r"(\(.+\))?|(bleu|rouge|chrf)_score.*|(nv|answer)_accuracy|\w+_groundedness"
_MLFLOW = r"(answer_\w+|faithfulness|relevance|exact_match|rouge\w+|bleu)/v\d+/score"
_MLFLOW += r"|(?!expected_).+/(value|rating)"

LABEL_STUDIO = Tool("Label Studio", ("data", "annotations"), roles={}, sign="data.*", rewrite=_label_studio)
TOOLS = (
    Tool(
        "Inspect",
        ("epoch", "input", "target", "output"),
        {name: name for name in ("id", "input", "grades", "metadata")}
        | {"output": "output.choices[0].message || output.completion"}
        | {"expected": "target", "choices": "choices && join('; ', choices)"},
        sign="type(output) == 'object'",
        rewrite=_inspect,
    ),
    Tool("lm-evaluation-harness", ("doc_id", "filtered_resps"), rewrite=_harness, variants="filter"),
    Tool(
        "a batch API",
        ("custom_id", "response|result"),
        {
            "id": "custom_id",
            "output": f"response.body.output[?role] || {_CHOICE}.message || {_CHOICE}.text || result.message",
            "signals": f"{_TOKENS} && {{logprob_mean: avg({_TOKENS}), logprob_min: min({_TOKENS})}}",
            "finish_reason": f"{_CHOICE}.finish_reason || result.message.stop_reason",
            "error": "error.message || response.body.error.message || result.error.type",
        },
        sign="response.status_code || result.type || error",
    ),
    Tool(
        "promptfoo",
        ("prompt", "success", "gradingResult|namedScores|latencyMs"),
        {"id": "id", "input": "prompt.raw", "output": "response.output", "grades": "{success: success}"}
        | {"provider": "provider.label || provider.id", "template": "prompt.label", "vars": "vars"},
        sign="prompt.raw",
        rows=("results.results", "results.outputs"),
    ),
    Tool("promptfoo", (_PROMPTFOO_HEAD,), sign=_PROMPTFOO_SIGN, rewrite=_promptfoo_table),
    Tool(
        "DeepEval",
        ("name", "metricsData|metricsMetadata|metrics_data"),
        {"id": "name", "input": "input || turns[:-1]"}
        | {"output": "not_null(actualOutput, actual_output, turns[-1])"}
        | {"grades": "{success: success}", "expected": "expectedOutput || expected_output"},
        rows=("(testRunData || @) | [testCases, conversationalTestCases][]", "test_results"),
    ),
    Tool("Ragas", ("user_input|question", "response|answer", _RAGAS), roles={"grades": _RAGAS}),
    Tool("MLflow", ("inputs|request|question", _MLFLOW), roles={"grades": _MLFLOW}),
    Tool("PyCaret", ("Label", "Score_.+"), roles={"predicted": "Label"}),
    LABEL_STUDIO,
)


def as_tool_means(tables: Iterator[RawTable]) -> Iterator[RawTable]:
    """The chunks of a file, with the columns and roles of any known tool that wrote it."""
    first = next(tables)
    tool = next((each for each in TOOLS if len(first) and _wrote(each, first)), None)
    variant = first.cells(tool.variants)[0] if tool and tool.variants in first.columns else None
    empty = None
    for table in itertools.chain([first], tables):
        if tool is None:
            yield _without_weka_marks(table)
            continue
        if tool.rewrite:
            table = _rewritten(table, tool, variant)
        if tool.paths:
            columns = {name: follow(table, path) for name, path in tool.paths.items()}
            columns |= {name: table.columns[name] for name in table.columns.keys() & {"label"}}
            table = replace(table, columns=columns, nested=table.nested or table.columns, batch=None)
        if empty is None:  # the paths that lead nowhere
            empty = {name for name in tool.paths if all(cell is None for cell in table.cells(name))}
        table = replace(table, columns={n: cells for n, cells in table.columns.items() if n not in empty})
        roles = {role: [n for n in table.names if re.fullmatch(own, n)] for role, own in tool.roles.items()}
        if len(table):
            yield replace(table, roles=roles)


def _wrote(tool: Tool, table: RawTable) -> bool:
    names = table.names[:_MOST_FIELDS]
    if not all(any(re.fullmatch(mark, name, re.DOTALL) for name in names) for mark in tool.marks):
        return False
    return bool(query(tool.sign, {name: table.cells(name, 1)[0] for name in names}))


def _rewritten(table: RawTable, tool: Tool, variant: object) -> RawTable:
    assert tool.rewrite
    records = list(zip(table.positions, table.records(), strict=True))
    kept = [(at, record) for at, record in records if record.get(str(tool.variants)) == variant]
    if len(kept) < len(records):
        note(
            f"{table.path}: only the rows whose {tool.variants} is {variant!r} are read. --rows picks others."
        )
    made = [(at, record, new) for at, record in kept for new in tool.rewrite(record)]
    columns, nested = as_columns([new for *_, new in made]), as_columns([old | new for _, old, new in made])
    unit = "task" if tool is LABEL_STUDIO else table.unit
    return RawTable(table.path, columns, [at for at, *_ in made], unit, nested=nested)


def _without_weka_marks(table: RawTable) -> RawTable:
    """Weka writes a class as ``2:white``, and puts a star before the largest probability."""
    if not table.columns.keys() >= {"inst#", "actual", "predicted"}:
        return table
    columns = {name: [(text or "").removeprefix("*") for text in table.texts(name)] for name in table.names}
    numbered = dict(
        text.partition(":")[::2] for text in columns["actual"] + columns["predicted"] if "?" not in text
    )
    columns |= {name: [text.split(":", 1)[-1] for text in columns[name]] for name in ("actual", "predicted")}
    count = sum(name.startswith("distribution") for name in columns)
    classes = [numbered.get(str(at), f"class {at}") for at in range(1, count + 1)]
    return replace(table, columns=columns, classes=classes or None)
