"""What a column's name says of its role."""

import itertools
import os
import re
from collections.abc import Collection, Sequence
from functools import lru_cache

ID_NAMES = ("id", "ids", "input_id", "example_id", "sample_id", "image_id", "uid", "filename", "file_name")
OUR_ID = "input_id"
"""Labelling tools overwrite ``id``, so ours travels under this name."""
INDEX_NAMES = ("", "unnamed:_0", "__index_level_0__", "index", "idx", "inst#", "rowindex", ".row")
"""A data frame's index, which serves as the id where there is no other."""
LABEL_NAMES = ("label", "labels", "true_label", "y_true", "ground_truth", "target", "truth", "class", "y")
INPUT_NAMES = ("input", "text", "sentence", "sequence", "image", "path", "filepath", "prompt", "question")
PROMPT_NAMES = ["prompt", "question", "instruction", "query", "problem", "user_input", "inputs", "request"]
PROMPT_NAMES += ["messages", "contents"]
OUTPUT_NAMES = [
    "output",
    "model_output",
    "actual_output",
    "model_answer",
    "model_response",
    "response",
    "reply",
]
OUTPUT_NAMES += ["completion", "generation", "generated_text", "outputs", "output.text", "response.text"]
OUTPUT_NAMES += ["output.content", "response.content"]
SCORE_NAMES = {
    "probs": ("probs", "probabilities", "proba", "softmax", "prob", "probability"),
    "logits": ("logits", "logit", "log_probs", "logprobs"),
}
BARE = "scores"
"""The column of an array, or of records, that has no name."""
UNNAMED_CLASS = "LABEL_"
"""Starts the names of a transformers model's classes, if it has no better ones."""
VECTOR_PREFIX = re.compile(
    r"\s*(?:(?P<probs>prob(?:s|a|ability)?)|(?P<logits>logits?|log[_ ]?probs?)|(?P<trace>trace)"
    r"|(?P<encoded>encoded))[_ ](?P<of>.+)",
    re.IGNORECASE | re.DOTALL,
)

CLASS_WORDS = {"label", "labels", "class", "classes", "category", "categories", "target", "targets", "y"}
_PREDICTION_WORDS = {"pred", "preds", "predict", "predicted", "prediction", "predictions", "scored"}
_PREDICTION_WORDS |= {"yhat", "hat", "ypred", "argmax", "guess", "suggestion", "suggestions", "suggested"}
_MODEL_WORDS = {"model", "top", "output", "best", "inferred"}
_TRUTH_WORDS = {"true", "truth", "actual", "gold", "gt", "obs", "observed", "ytrue", "groundtruth"}
_JUDGE_WORDS = {"judge", "grader", "evaluator", "scorer", "autorater"}
_CONFIDENCE_WORDS = {"confidence", "confidences", "conf", "certainty"}
_LOGIT_WORDS = {"logit", "logits", "logodds", "margin", "decision"}
_SCORE_WORDS = {"p", "prob", "probs", "proba", "probas", "probability", "probabilities", "softmax"}
_SCORE_WORDS |= {"score", "scores", "likelihood", "propensity", "risk", "posterior", "distribution"}
_SCORE_WORDS |= _CONFIDENCE_WORDS | _LOGIT_WORDS
MEASURE_WORDS = {"time", "timestamp", "at", "date", "ms", "latency", "duration", "price", "cost", "tokens"}
MEASURE_WORDS |= {"tstamp", "seconds"}
_ABOUT_A_PREDICTION = {"version", "correct", "error", "threshold", "count", "size", "rank", "wrong", "type"}
_ABOUT_A_PREDICTION |= {"source", "agent", *MEASURE_WORDS} - {"price", "cost", "duration"}
_PLAIN_WORDS = {"function", "raw", "max", "positive", "pos", "name", "index", "idx", "id", "value", "k"}
_PLAIN_WORDS |= {"forecast", "estimate"}
_PLAIN_WORDS |= _SCORE_WORDS | _PREDICTION_WORDS | _MODEL_WORDS | CLASS_WORDS

EXPECTED_NAMES = (
    *("expected", "expected_output", "expected_answer", "answer", "answers"),
    *("reference", "ground_truth", "target", "gold"),
)
"""The attributes that hold the right outputs, for graders."""

_WORD = re.compile(r"[A-Z]?[^\W\d_A-Z]+|[A-Z]+(?![a-z])|\d+")
_BOUNDARY = re.compile(r"[\W_]+|(?<=[^\W\d_])(?=\d)|(?<=[a-z])(?=[A-Z])")
_MOST_CUTS = 64
_HEADINGS = {*ID_NAMES, *LABEL_NAMES[:5], *INPUT_NAMES[:3], "probs", "logits", "prob", "probability", "score"}
_HEADINGS |= {"predicted", "prediction", "actual", "confidence", "prompt", "output", "response"}


def key(name: object) -> str:
    """What the spellings of one column name share."""
    text = str(name).casefold().strip()
    return "_".join((text[:1] + text[1:].replace("-", " ")).split())  # -1 is not 1


def names_columns(cells: Sequence[object]) -> bool:
    """Whether a row holds a column name that we know."""
    texts = [cell for cell in (*cells[:64], *cells[-8:]) if isinstance(cell, str) and len(cell) < 99]
    return any(key(text) in _HEADINGS or VECTOR_PREFIX.fullmatch(text) for text in texts)


def own_role(name: str) -> str | None:
    """The role that a name has in our own tables: ``probs`` for ``prob`` and for ``prob_cat``."""
    if match := VECTOR_PREFIX.fullmatch(name):
        return next(role for role, prefix in match.groupdict().items() if prefix)
    return next((role for role, aliases in SCORE_NAMES.items() if key(name) in aliases), None)


@lru_cache(maxsize=1 << 14)
def words(name: str) -> frozenset[str]:
    """The words and numbers in ``PredictedLabel``, ``.pred_class`` or ``top1 score``, in lower case."""
    return frozenset(word.casefold() for word in _WORD.findall(name))


def subject(name: str) -> frozenset[str]:
    """What a prediction or a score is of: ``species`` in ``predicted_species``, nothing in ``pred_label``."""
    return frozenset(word for word in words(name) - _PLAIN_WORDS if not word.isdecimal())


def says_id(name: str) -> bool:
    """As ``customer_id``, ``PassengerId`` and ``row_ids`` do, and ``class_id`` does not."""
    named = re.search(r"([_ .-](?i:ids?)|[a-z]I[dD])$", name) and not VECTOR_PREFIX.fullmatch(name)
    return bool(named) and not words(name) & CLASS_WORDS and not says_prediction(name)


def says_prediction(name: str) -> bool:
    """As ``predict``, ``Scored Labels``, ``model_class`` and ``top1`` do."""
    found = words(name)
    modelled = found & _MODEL_WORDS and found & CLASS_WORDS
    return bool(
        found & _PREDICTION_WORDS or modelled or found in ({"top"}, {"top", "1"}, {"forecast"}, {"estimate"})
    )


def names_a_prediction(name: str) -> bool:
    """As ``predicted`` does, and ``prediction_time`` and ``prediction_score`` do not."""
    about_one = words(name) & _ABOUT_A_PREDICTION or key(name) == "prediction_id"
    return says_prediction(name) and not (about_one or says_score(name))


def says_truth(name: str) -> bool:
    """As ``actual`` and ``ground_truth.label`` do. A plain ``label`` is less sure: models write it too."""
    found = words(name)
    return bool(found & _TRUTH_WORDS) and found <= {*_TRUTH_WORDS, *CLASS_WORDS, "ground", "name", "value"}


def truth_of(name: str) -> frozenset[str]:
    """``price`` in ``actual_price``; nothing in a name that does not speak of the truth."""
    return subject(name) - _TRUTH_WORDS if words(name) & _TRUTH_WORDS else frozenset()


def says_judge(name: str) -> bool:
    """As ``judge.label`` and ``grader_model`` do. What a judge said is a label only on the user's word."""
    return bool(words(name) & _JUDGE_WORDS)


def says_score(name: str) -> bool:
    return bool(words(name) & _SCORE_WORDS)


def says_only_score(name: str) -> bool:
    """As ``y_score`` and ``prediction`` do, and ``credit_score`` and ``profit_margin`` do not."""
    return not subject(name) and key(name) != "p_value" and (says_score(name) or says_prediction(name))


def says_logit(name: str) -> bool:
    return bool(words(name) & _LOGIT_WORDS)


def says_confidence(name: str) -> bool:
    """Whether a score is called the predicted class's own."""
    return bool(words(name) & {*_CONFIDENCE_WORDS, "max", "top"}) or key(name) == "prediction_score"


def is_numbered(name: str) -> bool:
    """Whether a class has only a number for a name."""
    return name.removeprefix(UNNAMED_CLASS).isdecimal()


def natural(name: str) -> list[str]:
    """A sort key under which LABEL_2 comes before LABEL_10."""
    return [part.zfill(20) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", name))]


def template(name: str) -> str:
    """What the numbered columns of one family share: ``top#_label``."""
    return re.sub(r"\d+", "#", name)


def ranks(name: str) -> list[str]:
    return re.findall(r"\d+", name)


def shared_start(names: Sequence[str]) -> str:
    return os.path.commonprefix(names)  # noqa: RUF071


def affixes(name: str) -> list[tuple[str, str]]:
    """The starts and ends of a name that speak of a score: in ``.pred_cat``, ``p1`` and ``cat_prob``."""
    cuts = [match.end() for match in _BOUNDARY.finditer(name) if 0 < match.end() < len(name)]
    found = [(name[:at], "") for at in cuts] + [("", name[at:]) for at in cuts]
    return [pair for pair in found if says_score("".join(pair)) or says_prediction("".join(pair))]


def class_names_in(names: Sequence[str], seen: Collection[str]) -> list[str]:
    """The classes that columns are named after: their names, less a shared start and end.

    The classes `seen` in the file show how much to take off. Failing that, it is what speaks of a score.
    """
    start, end = shared_start(names), shared_start([name[::-1] for name in names])[::-1]
    bounds = [m.end() for m in _BOUNDARY.finditer(names[0]) if m.end() <= len(start) and m[0] != "-"]
    head = start[: max(bounds, default=0)]
    tail = match[0] if (match := re.search(r"[\W_].*", end, re.DOTALL)) else ""
    if prefixed := VECTOR_PREFIX.fullmatch(f"{start}."):
        usual = prefixed.start("of"), 0
    elif says_score(f"{head} {tail}") or says_prediction(f"{head} {tail}"):
        usual = len(head), len(tail)
    else:  # class_cat is a cat, but class_0 may be a name
        usual = len(head) * (words(head) == {"class"} and not names[0][-1].isdecimal()), 0
    if start[usual[0] :].startswith(UNNAMED_CLASS):
        seen = ()
    cuts = [usual, *itertools.product(range(len(start) + 1), {0, len(tail), len(end)})]
    options = (
        [name[a : len(name) - b].strip() for name in names] for a, b in cuts[: _MOST_CUTS if seen else 1]
    )
    known = set(map(key, seen))
    return max(options, key=lambda each: (all(each), len(known.intersection(map(key, each)))))
