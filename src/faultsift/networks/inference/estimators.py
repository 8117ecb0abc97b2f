"""Capturing models that are not torch modules: functions, and estimators like scikit-learn's."""

import copy
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from faultsift.core.arrays import Array
from faultsift.core.errors import FaultsiftError, listing
from faultsift.core.progress import note
from faultsift.datasets.feed import Advance, Chunk, Results, as_texts, take_rows
from faultsift.networks.loading.wrappers import innermost, with_categories
from faultsift.networks.running.batch_size import Batches
from faultsift.networks.running.logits import classes_of, task_kind
from faultsift.networks.running.runner import model_failure
from faultsift.outputs.scores import as_array, recognise

_COLUMNS = ("probs", "logits", "value", "output", "trace", "signals")
_SCORES = {"predict_proba": "probs", "decision_function": "logits"}
_TEXTS_A_CALL = 32


class FunctionPredictor:
    """Calls a function with batches of inputs. It returns scores, values or texts, or columns by name."""

    def __init__(self, model: Any, task: str | None, batch_size: int | None, method: str) -> None:
        self.model, self.task, self._batch_size = model, task, batch_size
        self._function = getattr(model, method)
        self.classes = classes_of(model)
        self._scores: str | None = None

    def run(self, chunk: Chunk, advance: Advance) -> Results:
        inputs = with_categories(self.model, chunk.inputs)

        def work(rows: slice) -> Results:
            results = self._columns(_called(self._function, take_rows(inputs, rows), chunk.is_text))
            for name, column in results.items():
                if column.shape[:1] != (rows.stop - rows.start,):
                    raise FaultsiftError(
                        f"The model gives {name} of shape {column.shape} for {rows.stop - rows.start} "
                        "inputs. Make it take a batch, and return a row for each input."
                    )
            advance(rows.stop - rows.start)
            return results

        size = self._batch_size or (_TEXTS_A_CALL if chunk.is_text else len(chunk))
        parts = list(Batches(size).run(len(chunk), work))
        results = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        if (scores := results.pop("scores", None)) is not None:
            self._scores = self._scores or self._recognised(scores)
            results[self._scores] = scores
        return results

    def _columns(self, result: Any) -> Results:
        if isinstance(result, pd.DataFrame) and result.shape[1] > 1:
            self.classes = tuple(result.columns) if pd.api.types.is_string_dtype(result.columns) else None
        if not isinstance(result, Mapping):
            array = as_array(result, "the model's result")
            texts = array.ndim == 1 and (
                "output" in task_kind(self.task).holds or any(isinstance(each, str) for each in array)
            )
            return {"output": as_texts(result)} if texts else {"scores": array}
        if set(result) - set(_COLUMNS):
            raise FaultsiftError(f"The model returns {listing(result)}. Use the keys {listing(_COLUMNS, 6)}.")
        columns = {**result, **{f"signal:{n}": each for n, each in dict(result.get("signals", {})).items()}}
        return {
            name: as_texts(column) if name == "output" else as_array(column, name).astype(np.float64)
            for name, column in columns.items()
            if name != "signals"
        }

    def _recognised(self, scores: Array) -> str:
        if "value" in task_kind(self.task).holds:
            if scores[0].size > 1:
                raise FaultsiftError(
                    f"{type(self.model).__name__} predicts {scores[0].size} targets. Capture a function that "
                    "returns one of them."
                )
            return "value"
        if scores.dtype.kind in "biu" and scores[0].size == 1:
            raise FaultsiftError(
                "The model returns one whole number for each input. Make it return every class's score, or "
                "give --tolerance (tolerance= in Python) if it is a regression."
            )
        kind = recognise(scores)
        if self.task is None and scores[0].size == 1:
            if kind != "probabilities" or scores.max() > 1:
                raise FaultsiftError(
                    "The model returns one number for each input. Give --tolerance if it is a regression, or "
                    "--task classification if that is a binary logit (tolerance= or task= in Python)."
                )
            note("The model's one number is read as a binary probability. A regression needs --tolerance.")
        elif kind != "probabilities":
            note(f"The model's scores are read as {kind}.")
        return "probs" if kind == "probabilities" else "logits"


class EstimatorPredictor:
    """Takes a classifier's prediction from its ``predict``, and only its doubt from its scores."""

    def __init__(self, model: Any, task: str | None, classes: Sequence[object] | None) -> None:
        self.model, self.task, self._names = _against_the_rest(model), task, classes
        own, given = (
            list(map(str, each)) for each in (classes_of(model) or (), () if classes is None else classes)
        )
        if given != own and sorted(given) == sorted(own):
            raise self._refusal(
                f"has its classes in the order {listing(own)}", "Leave out --classes (classes= in Python)."
            )
        self._method = next((name for name in _SCORES if hasattr(model, name)), None)
        if self._method is None:
            note(f"{type(model).__name__} gives no scores, so all its predictions count as certain.")

    def run(self, chunk: Chunk, advance: Advance) -> Results:
        inputs = with_categories(self.model, chunk.inputs)
        said = _dense(_called(self.model.predict, inputs, chunk.is_text))
        if said.dtype.kind == "f" and not hasattr(self.model, "classes_") and np.any(said % 1):
            advance(len(chunk))
            return {"probs": _dense(self._scores(inputs, chunk.is_text))}  # its predict gives scores too
        if said.shape[:1] != (len(chunk),):
            raise self._refusal(
                f"gives shape {said.shape} for {len(chunk):,} inputs",
                "If it reads texts, name their column with --text-column (text_column= in Python).",
            )
        if said.size > len(chunk) and not np.isin(said, (0, 1)).all():
            raise self._refusal("chooses among classes for several targets", "Capture one at a time.")
        scores = self._scores(inputs, chunk.is_text)
        if said.size > len(chunk):
            self.task = self.task or "multilabel"
            predicted, certain = said.astype(np.int8), said.astype(np.float64)
        else:
            classes = self._classes(said, scores)
            predicted = self._places(said.ravel(), classes)
            certain = np.eye(len(classes))[predicted]
        advance(len(chunk))
        if scores is None:
            return {"probs": certain, "predicted": predicted}
        if max(2, scores[0].size) != max(2, certain.shape[1]):
            raise self._refusal(
                f"gives {scores[0].size} scores for {certain.shape[1]} classes", "Give a score for each."
            )
        if self._method == "predict_proba" and np.abs(scores - 0.5).max() > 0.501:
            raise self._refusal("gives probabilities outside 0 to 1", "Capture a function that gives logits.")
        return {_SCORES[str(self._method)]: scores, "predicted": predicted}

    def _classes(self, said: Array, scores: Array | None) -> Array:
        if hasattr(self.model, "classes_"):
            return np.ravel(self.model.classes_)
        if self._names is not None and said.dtype.kind in "OU":
            return np.asarray(self._names)
        return np.arange(2 if scores is None else max(2, scores[0].size))

    def _places(self, said: Array, classes: Array) -> Array:
        matches = said[:, None] == classes
        if not (known := matches.any(axis=1)).all():
            raise self._refusal(
                f"predicts {said[known.argmin()]}, and its classes are {listing(classes)}",
                "Name them in the order of its scores, with --classes (classes= in Python).",
            )
        return matches.argmax(axis=1)

    def _scores(self, inputs: Any, are_texts: bool) -> Array | None:
        if self._method is None:
            return None
        scores = _called(getattr(self.model, self._method), inputs, are_texts)
        if not isinstance(scores, list) or np.ndim(scores[0]) != 2:
            return _dense(scores)
        # An array for each label, with one column if it was always absent or always present in training.
        known = getattr(self.model, "classes_", [(0, 1)] * len(scores))
        if not all(set(classes) <= {0, 1} for classes in known):
            raise self._refusal("chooses among classes for several targets", "Capture one at a time.")
        return np.column_stack([part @ np.asarray(c, float) for part, c in zip(scores, known, strict=True)])

    def _refusal(self, problem: str, cure: str) -> FaultsiftError:
        return FaultsiftError(f"{type(self.model).__name__} {problem}. {cure}")


def plain_predictor(
    model: Any, task: str | None, batch_size: int | None, classes: Sequence[object] | None
) -> FunctionPredictor | EstimatorPredictor:
    """The predictor of a function, a classifier or a regressor."""
    kind = model.__sklearn_tags__().estimator_type if hasattr(model, "__sklearn_tags__") else None
    if kind not in (None, "classifier", "regressor"):
        raise FaultsiftError(
            f"{type(model).__name__} is neither a classifier nor a regressor, so no label can show its "
            "faults. Capture a function that turns its results into a score for each class."
        )
    seems_one = hasattr(model, "classes_") or hasattr(model, "predict_proba")
    if hasattr(model, "predict") and (kind == "classifier" or (not kind and seems_one)):
        return EstimatorPredictor(model, task, classes)
    methods = (*(() if kind == "regressor" else ["predict_proba"]), "inplace_predict", "predict", "__call__")
    if (method := next((name for name in methods if hasattr(model, name)), None)) is None:
        raise FaultsiftError(
            f"A {type(model).__name__} is not a torch module or a function, and has no predict. Run it "
            "yourself, and give its outputs to faultsift.Outputs."
        )
    return FunctionPredictor(
        model, task or ("regression" if kind == "regressor" else None), batch_size, method
    )


def _against_the_rest(model: Any) -> Any:
    """`model`, or a copy whose support vector machine scores each class, and not each pair of classes."""
    if getattr(innermost(model, -1), "decision_function_shape", None) == "ovo":
        model = copy.deepcopy(model)
        innermost(model, -1).decision_function_shape = "ovr"
    return model


def _dense(values: Any) -> Array:
    return as_array(values.toarray() if hasattr(values, "toarray") else values, "the model's result")


def _called(function: Callable[[Any], Any], inputs: Any, are_texts: bool) -> Any:
    try:
        return function([getattr(text, "messages", text) for text in inputs] if are_texts else inputs)
    except (FaultsiftError, MemoryError):
        raise
    except Exception as error:  # a user's code raises errors of every type
        raise model_failure(inputs, error) from error
