"""Grade every output of a pool."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from faultsift.core.errors import FaultsiftError, describe, suggest
from faultsift.core.files import StrPath
from faultsift.core.functions import FUNCTION_NAME, load_function
from faultsift.core.progress import progress
from faultsift.grading.base import GRADERS, Case, Grader
from faultsift.grading.function import FunctionGrader
from faultsift.grading.hosted import ServerError
from faultsift.grading.journal import Graded, Journal
from faultsift.outputs.arrow import from_texts, from_vector
from faultsift.outputs.checks import RowError, shown
from faultsift.outputs.frames import as_grade
from faultsift.outputs.readers.names import EXPECTED_NAMES
from faultsift.outputs.storage.format import parquet_path
from faultsift.outputs.table import Outputs
from faultsift.outputs.texts import as_text

GraderChoice: TypeAlias = str | Grader | Callable[..., Any]


def grade(
    pool: Outputs,
    grader: GraderChoice,
    *,
    expected: Any = None,
    name: str | None = None,
    path: StrPath | None = None,
    **options: Any,
) -> Outputs:
    """A copy of `pool` with one more column of `grades`, and of `reasons`. Its labels stay as they are.

    Args:
        pool: The model's outputs, for any task.
        grader: ``"exact"``, ``"contains"``, ``"openai:MODEL"``, a plug-in's name, ``"module:function"`` or a
            function of the ``output`` and, if it names them, the ``expected``, the ``input`` and a chat's
            ``messages``. It returns True for a pass, False, a number that is higher for better, or None,
            perhaps paired with a reason.
        expected: The right outputs: one for each input, a mapping from ids, or an attribute's name. By
            default an attribute such as ``expected``. Each may be a list. A row with none stays ungraded.
        name: What the grades are called. By default the grader's name. They replace any of that name.
        path: A Parquet file to write too. A run that was cut short then resumes.
        options: The grader's own, such as a hosted model's ``rubric``.

    Example:
        ``grade(pool, "contains", expected=["Paris", "4"]).grades["contains"]`` is 1 for a pass and else 0.
    """
    if not isinstance(pool, Outputs):
        raise FaultsiftError(f"pool is a {type(pool).__name__}. Read it with faultsift.read_outputs first.")
    chosen, out = find_grader(grader, **options), None if path is None else parquet_path(path)
    journal = Journal(out, chosen) if out and chosen.costly else None
    graded = grade_new(pool, chosen, journal, expected, name)
    if out:
        graded.save(out)
    if journal:
        journal.path.unlink(missing_ok=True)
    chosen.finish()
    return graded


def grade_new(
    pool: Outputs, grader: Grader, journal: Journal | None, expected: Any = None, name: str | None = None
) -> Outputs:
    """As `grade`. Grades that the `journal` has are not made again, and the rest join them."""
    with progress("Grading", len(pool)) as advance:
        try:
            return with_grades(pool, grader, _expected(pool, expected), name, journal, advance)
        except RowError as error:
            raise FaultsiftError(f"The input {shown(pool.ids[error.row])}: {error.problem}") from error


def find_grader(grader: GraderChoice, **options: Any) -> Grader:
    """The grader that a user named or gave."""
    if isinstance(grader, str):
        name, _, rest = grader.partition(":")
        if name in GRADERS.names():
            argument = GRADERS.get(name).argument
            given = {argument: rest} if argument and rest else {}
            return GRADERS.create(name if argument else grader, **given, **options)
        if not FUNCTION_NAME.fullmatch(grader):
            choices = suggest(grader, [*GRADERS.names(), "module:function"])
            raise FaultsiftError(f"There is no grader {grader!r}. {choices}")
        grader = load_function(grader)
    if options:
        raise FaultsiftError(f"This grader takes no {min(options)}. Leave it out.")
    if not isinstance(grader, Grader) and not callable(grader):
        raise FaultsiftError(f"The grader is {shown(grader)}. Give a grader's name or a function.")
    return grader if isinstance(grader, Grader) else FunctionGrader(function=grader)


def with_grades(
    pool: Outputs,
    grader: Grader,
    expected: Sequence[Any] | None,
    name: str | None = None,
    journal: Journal | None = None,
    advance: Callable[[int], None] = lambda count: None,
) -> Outputs:
    """`grade`, for one `expected` value a row. What goes wrong in a row raises `RowError`."""
    if expected is None and "expected" in grader.needs:
        raise FaultsiftError(
            f"The grader {grader.name} needs the expected outputs. Put them in a column named expected, or "
            "name theirs: --expected, --label-column in a capture, expected= in Python."
        )
    given = ([None] * len(pool) if each is None else each for each in (expected, pool.input, pool.messages))
    cases = list(map(Case, pool.task.show_outputs(pool), *given))
    rows = [row for row, case in enumerate(cases) if expected is None or not _is_missing(case.expected)]
    found = {row: saved for row in rows if journal and (saved := journal.find(cases[row]))}
    rows = [row for row in rows if row not in found]
    advance(len(pool) - len(rows))
    for row, graded in _graded(grader, cases, rows):
        found[row] = graded
        if journal and not math.isnan(graded[0]):  # one that could not be graded is tried again
            journal.add(cases[row], graded)
        advance(1)
    values, reasons = zip(*(found.get(row, (math.nan, None)) for row in range(len(pool))), strict=True)
    return _with_named(pool, name or grader.title, values, reasons)


def _graded(grader: Grader, cases: Sequence[Case], rows: Sequence[int]) -> Iterator[tuple[int, Graded]]:
    for start in range(0, len(rows), grader.batch_size):
        batch, results = rows[start : start + grader.batch_size], None
        for row in batch:
            try:
                results = results or iter(grader.grade_batch([cases[each] for each in batch]))
                result = next(results)
            except ServerError:
                raise
            except FaultsiftError as error:
                raise RowError(row, str(error)) from error
            except Exception as error:
                raise RowError(row, f"the grader failed ({describe(error)}). Check its code.") from error
            value, reason = result if isinstance(result, tuple) and len(result) == 2 else (result, None)
            yield row, (as_grade(value, row), as_text(reason))


def _with_named(pool: Outputs, name: str, values: Sequence[float], reasons: Sequence[str | None]) -> Outputs:
    columns = {"grades": from_vector(np.array(values)), "reasons": from_texts(reasons)}
    return pool.with_columns(**{key: pool.content.named(key) | {name: each} for key, each in columns.items()})


def _expected(pool: Outputs, expected: Any) -> list[Any] | None:
    """The right output for each row."""
    attributes = pool.content.named("attributes")
    if expected is None:
        usual = {name.casefold().replace(" ", "_"): name for name in attributes}
        if (expected := next((usual[name] for name in EXPECTED_NAMES if name in usual), None)) is None:
            return None
    if isinstance(expected, str):
        if expected not in attributes:
            raise FaultsiftError(f"The pool has no attribute {expected!r}. {suggest(expected, attributes)}")
        return attributes[expected].to_pylist()
    if _is_by_id(expected, pool):
        by_row = dict(zip(pool.rows(expected.keys()).tolist(), dict(expected).values(), strict=True))
        return list(map(by_row.get, range(len(pool))))
    if len(expected := list(expected)) != len(pool):
        raise FaultsiftError(
            f"There are {len(expected):,} expected outputs for {len(pool):,} inputs. Give one each, or by id."
        )
    return expected


def _is_by_id(expected: Any, pool: Outputs) -> bool:
    """A Series goes by id if its index holds ids, and not only row numbers."""
    if not hasattr(expected, "iloc"):
        return isinstance(expected, Mapping)
    numbered = list(expected.index) == list(range(len(pool)))
    return not numbered and all(as_text(name) in pool.row_of for name in expected.index)


def _is_missing(expected: Any) -> bool:
    if isinstance(expected, list | tuple | set | np.ndarray):
        return not len(expected)
    return not (as_text(expected) or "").strip()
