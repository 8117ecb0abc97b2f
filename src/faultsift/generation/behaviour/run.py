"""Run behavioural tests on a text classifier."""

import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from faultsift.core.errors import FaultsiftError
from faultsift.core.files import StrPath
from faultsift.core.limits import check_count
from faultsift.core.progress import note
from faultsift.generation.behaviour.definitions import INVARIANCES, BehaviourTest, load_tests
from faultsift.generation.expectations import Expectation, class_number
from faultsift.generation.saving import ORIGINAL, OUTPUTS, check_folder
from faultsift.networks.inference.capture import capture
from faultsift.networks.loading.models import load_any_model
from faultsift.outputs.exchange.export import write_csv
from faultsift.outputs.table import Outputs

CASES = "cases.csv"

_COLUMNS = ["id", "test", "expected", "failed", ORIGINAL, "before", "p_before", "input", "after", "p_after"]


@dataclass(frozen=True, eq=False)
class Behaviour:
    """What behavioural tests found. A *case* is a text that a test changed, or that a template gave."""

    summary: pd.DataFrame
    """A row for each test: ``test``, ``expected``, ``cases``, ``failures`` and their ``rate``."""
    cases: pd.DataFrame
    """Each case beside its original, with the class and its probability before and after. Where a test
    expects a score to move, the probabilities are that score's."""
    pool: Outputs
    """The model's outputs on the cases, row for row. It has no labels, since only a person can give those."""

    @property
    def failures(self) -> pd.DataFrame:
        return self.cases[self.cases["failed"]]

    def save(self, folder: StrPath, *, only_failures: bool = False) -> int:
        """Write the pool and the table of cases, and return how many there are."""
        cases = self.failures if only_failures else self.cases
        if len(cases):
            check_folder(folder)
            self.pool.take(cases.index.to_numpy()).save(Path(folder, OUTPUTS))
            write_csv(Path(folder, CASES), {name: cases[name].to_numpy() for name in cases}, bom=True)
        return len(cases)

    def __repr__(self) -> str:
        return self.summary.to_string(index=False)

    def _repr_html_(self) -> str:
        examples = (
            self.failures.groupby("test", sort=False).head(3).drop(columns=["id", "expected", "failed"])
        )
        return "".join(table.to_html(index=False, na_rep="") for table in (self.summary, examples.round(2)))


def behaviour(
    model: Any,
    texts: Any = None,
    tests: StrPath | Mapping[str, Any] | Sequence[Any] | None = None,
    *,
    weights: StrPath | None = None,
    classes: Sequence[object] | None = None,
    preprocess: Callable[[Any], Any] | str | None = None,
    text_column: str | None = None,
    batch_size: int | None = None,
    device: str = "auto",
    seed: int = 0,
) -> Behaviour:
    """Change `texts` in ways whose effect is known, and count how often `model` does something else.

    `model`, `texts` and the options are as in `faultsift.capture`; no labels are needed, and templates need
    no texts. `tests` is a YAML file, or a list of changes such as ``"typos:rate=0.2"`` and of tests as such
    a file writes them. By default, every change that should leave the prediction alone, and for two classes
    also negation.
    """
    check_count("The seed", seed, least=0)
    chosen = load_tests(INVARIANCES if tests is None else tests)
    changes = any(test.template is None for test in chosen)
    if changes and texts is None:
        raise FaultsiftError(
            "There are no texts to change. Give some (--data), or only tests with a template."
        )
    model = load_any_model(model, weights)
    run = partial(_classify, model, preprocess=preprocess, batch_size=batch_size, device=device)
    before = run(texts, classes=classes, text_column=text_column) if changes else None
    if tests is None and before is not None and len(before.classes) == 2:
        note("negation expects the other class, as suits a sentiment. Name the tests to leave it out.")
        chosen += load_tests("negation")

    run = partial(run, classes=classes if before is None else before.classes)
    parts = [part for test in chosen if (part := _run_test(test, before, run, seed))]
    if not parts:
        raise FaultsiftError("No test changed any text. Most are for English; give other texts or tests.")
    cases = pd.concat([table for table, _ in parts], ignore_index=True).reindex(columns=[*_COLUMNS, "source"])
    pool = Outputs.concatenate([outputs for _, outputs in parts]).with_columns(
        kind=cases["test"],
        source=cases.pop("source"),
        attributes=cases[["expected", "failed", ORIGINAL, "before"]],
    )
    summary = pd.DataFrame(
        {"test": [test.title for test in chosen], "expected": list(map(_expected, chosen))}
    )
    counts = cases.groupby("test")["failed"].agg(cases="size", failures="sum")
    summary = summary.join(counts.reindex(summary["test"], fill_value=0), on="test")
    return Behaviour(summary.assign(rate=summary["failures"] / summary["cases"]), cases, pool)


def _classify(model: Any, texts: Any, **options: Any) -> Outputs:
    outputs = capture(model, texts, **options)
    if not outputs.task.one_class:
        raise FaultsiftError(f"Behavioural tests need a classifier, and this model's task is {outputs.task}.")
    if outputs.input is None:
        raise FaultsiftError(
            "Behavioural tests need texts. Give a list of them, or a table with a text column."
        )
    return outputs


def _expected(test: BehaviourTest) -> str:
    return test.expect or test.corruption().expects


def _run_test(
    test: BehaviourTest, originals: Outputs | None, run: Callable[..., Outputs], seed: int
) -> tuple[pd.DataFrame, Outputs] | None:
    """A test's cases and the outputs on them, if it has any. Its random choices depend on no other test."""
    rng = np.random.default_rng([seed, zlib.crc32(test.title.encode(errors="replace"))])
    try:
        if test.template is not None:
            texts = test.fill(rng)
            after = run(texts, ids=[f"{test.title}/{number}" for number in range(len(texts))])
            wanted = np.full(len(texts), class_number(_expected(test), after.classes))
            return _cases(test, after, after.task.faults(after.predicted, wanted), ""), after

        assert originals is not None and originals.input is not None
        corruption, expectation = test.corruption(), Expectation.parse(_expected(test))
        changed = corruption.checked_apply(originals.input, rng)
        if test.expect is None:
            corruption.check_declared(originals.input, changed)
        if not len(rows := np.flatnonzero(changed != originals.input)):
            return None
        before = originals.take(rows)
        after = run(changed[rows].tolist(), ids=before.ids + f"/{test.title}")
        cases = _cases(test, after, expectation.fails(before, after, test.tolerance), expectation.target)
    except FaultsiftError as error:
        raise FaultsiftError(f"The test {test.title!r}: {error}") from error
    return cases.assign(
        source=before.ids,
        original=before.input,
        before=before.task.show_outputs(before),
        p_before=_probability(before, expectation.target),
    ), after


def _cases(test: BehaviourTest, after: Outputs, failed: Any, target: str) -> pd.DataFrame:
    columns = {"id": after.ids, "test": test.title, "expected": _expected(test), "failed": failed}
    shown = {
        "input": after.input,
        "after": after.task.show_outputs(after),
        "p_after": _probability(after, target),
    }
    return pd.DataFrame(columns | shown)


def _probability(outputs: Outputs, target: str) -> Any:
    columns = class_number(target, outputs.classes) if target else outputs.predicted
    return outputs.probs[np.arange(len(outputs)), columns]
