"""The roles in a table of a model's words: its replies, or its transcripts of clips and pictures."""

from faultsift.outputs.readers import names
from faultsift.outputs.readers.attributes import VERDICT_NAMES, as_verdicts
from faultsift.outputs.readers.column import Column, quoted
from faultsift.outputs.readers.names import key, words
from faultsift.outputs.readers.resolver import Readings, Resolver
from faultsift.outputs.readers.roles.cures import no_model_output
from faultsift.outputs.tasks.verdict import WORDS

_VAGUE_OUTPUTS = ("answer", "translation", "summary")
"""Beside a prediction, these are what was expected."""
_TOKEN_WORDS = {"logprob", "logprobs", "logp", "nll", "perplexity", "ppl"}
_SIGNAL_WORDS = {"signal", "signals", "prob", "probability", "likelihood", "entropy", "confidence"}
_SIGNAL_WORDS |= {"uncertainty", "agreement", "consistency", *_TOKEN_WORDS}
_REASON_WORDS = {"reason", "reasons", "critique"}
_ENDING_WORDS = {"finish", "stop", "done"}
_HYPOTHESES = ("hypothesis", "hyp", "pred_text", "asr_output")
_REFERENCES = (*names.LABEL_NAMES, "reference", "ref", "expected")
_EITHER = ("transcript", "transcription", "text", "sentence")
"""The model's text if no other column is, and otherwise the right one."""


def named_replies(found: Resolver) -> list[Column]:
    """The columns that are named as a model's words, or that hold a chat in which it has the last word."""
    predictions = [each for each in found.predictions if each.values]
    chats = [each for each in [*found.free, *found.roles.get("input", ())] if each.turns[1]]
    return [*found.texts(names.OUTPUT_NAMES), *predictions, *chats, *found.texts(_VAGUE_OUTPUTS)]


def holds_replies(found: Resolver, column: Column, truths: list[Column], *, scored: bool) -> bool:
    """Whether a column is a model's free words, and neither its class nor a feature beside its scores."""
    is_named = column in found.texts(names.OUTPUT_NAMES)
    others_predict = bool(set(found.predictions) - {column})
    if (scored and not is_named) or (others_predict and (scored or key(column) != "output")):
        return False
    if column.turns[1] or not column.values:
        return True
    values, varied = set(map(key, column.values)), 2 * len(column.values) > min(len(found.table), 100)
    name_scores = values <= {word for each in found.numeric for word in (key(each), *words(each))}
    are_labels = not varied and any(key(name) in values for truth in truths for name in truth.values)
    if name_scores or are_labels:
        return False
    prompted = bool(found.table.find(*names.PROMPT_NAMES) or found.texts(names.PROMPT_NAMES))
    sentences = varied and any(len(reply.split()) > 3 for reply in column.values)
    of_tokens = not scored and any(words(each) & _TOKEN_WORDS for each in found.numeric)
    has_score = scored or (not of_tokens and any(map(names.says_only_score, found.numeric)))
    if names.says_prediction(column):
        return varied and (
            prompted or (not has_score and (sentences or (of_tokens and not column.is_numeric)))
        )
    is_number = column.is_numeric and not found.roles.get("input")
    return prompted or (sentences and is_named) or not (has_score or is_number)


def find_replies(found: Resolver, truths: list[Column], *, judged: bool) -> None:
    """Give out ``output``, and the roles of what stands beside it. If it is `judged`, labels are verdicts."""
    replies = named_replies(found)
    chats = [each for each in replies if all(each.turns)]
    rivals = chats if replies[:1] == chats[:1] else replies[:1]
    if not found.choose("output", [[each] for each in rivals], "the reply"):
        raise no_model_output(found, replies_only=True)
    output = found.roles["output"][0]
    if not found.roles.get("input"):
        found.give("input", [output] if output.turns[0] else found.texts(names.PROMPT_NAMES)[:1])
    if judged:
        truths = [each for each in [*truths, *found.named(["verdict"])] if any(_are_verdicts(each))]
    found.give("label", [each for each in truths if each != output][:1])

    named = [*found.named((*VERDICT_NAMES, "result", "grade")), *filter(names.says_judge, found.free)]
    grades = list(filter(_holds_only_verdicts, named))
    if "grades" not in found.roles and found.give("grades", grades):  # it may well be a program's
        found.say(f"{quoted(grades)} is read as a grade. If people gave it, say --columns label={grades[0]}.")
    if judged and "label" not in found.settled and not found.roles.get("grades"):
        _check_not_a_judges(found)
    if found.roles.get("grades"):
        reasons = [each for each in found.free if each.is_text and words(each) & _REASON_WORDS]
        found.give("reasons", [each for each in reasons if not words(each) & _ENDING_WORDS])
    # Any other number, such as "score", may be made from the truth, which rankers must not see.
    found.give("signals", found.named(["signals"]) or [n for n in found.numeric if words(n) & _SIGNAL_WORDS])
    if "signals" not in found.stated and (others := quoted(n for n in found.numeric if n.has_fractions)):
        found.say(f"rankers do not read {others}. Name them with --columns signals=NAME or grades=NAME.")


def _check_not_a_judges(found: Resolver) -> None:
    """Refuse the only verdicts of a file in which a judge has left its name or its reasons, and no score."""
    traces = list(filter(names.says_judge, found.free))
    if any(each.is_numeric or _holds_only_verdicts(each) for each in traces):
        return
    if len(explained := found.named(("score", "explanation"))) == 2:  # as Arize Phoenix writes
        traces += explained
    if traces and (label := found.one("label")) and label.values:
        readings: Readings = {"a model or a program gave them": {"grades": [label]}}
        readings["people gave them"] = {"label": [label]}
        cause = f"Beside {quoted(traces)}, the verdicts in {quoted([label])} may be a judge's."
        raise found.refusal(cause, readings)


def _holds_only_verdicts(column: Column) -> bool:
    return bool(column.values) and all(_are_verdicts(column))


def _are_verdicts(column: Column) -> list[bool]:
    """Which of a column's values are judgements, and not expected outputs."""
    if key(column) == "label" and set(map(key, column.values)) <= {"0", "1", "true", "false"}:
        return [True]  # and they are refused, since nothing says which is a pass
    return [key(answer) in WORDS for answer in as_verdicts(column, column.values)]


def settle_transcripts(found: Resolver, *, has_output: bool) -> None:
    """Settle the ``input``, and those of ``output`` and ``label`` that have a usual name.

    The input is a clip or a picture, so a column of words is never that.
    """
    files = [each for each in found.free if each.names_files]
    found.give("input", sorted(files, key=lambda each: names.key(each) in names.ID_NAMES)[:1])
    found.settled.setdefault("input", [*found.roles.get("input", ())])
    if has_output:
        predictions = [each for each in found.predictions if each.is_text]
        said = [*found.named((*names.OUTPUT_NAMES, *_HYPOTHESES)), *predictions]
        found.choose("output", [[each] for each in said[:1] or found.named(_EITHER)], "the model's text")
    found.give(
        "label", [*found.named(_REFERENCES), *filter(names.says_truth, found.free), *found.named(_EITHER)][:1]
    )
    found.settled |= {role: [*found.roles[role]] for role in ("output", "label") if found.roles.get(role)}
