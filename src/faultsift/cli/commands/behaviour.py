"""``faultsift behaviour``."""

import shlex
import sys
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from faultsift.cli import model_options as named
from faultsift.cli.options import Json, Panel, Plugins, with_options
from faultsift.cli.printing import print_json, print_table
from faultsift.core.wording import counted

if TYPE_CHECKING:
    from faultsift.generation.behaviour.run import Behaviour

PANEL = Panel.MEASURE

_EXAMPLES = 2
_CONTEXT, _WIDTH = 25, 70


@with_options(running=named.Running)
def command(
    model: named.Model,
    data: Annotated[
        Path | None, typer.Option(exists=True, help="A table with a column of texts. Templates need none.")
    ] = None,
    tests: Annotated[
        list[str] | None,
        typer.Option(
            help="A YAML file of tests, or a change such as `typos:rate=0.2`. Repeatable.",
            show_default="the built-in changes",
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="A folder for the cases, as a table and as a pool.")
    ] = None,
    only_failures: Annotated[bool, typer.Option("--only-failures", help="Write only failed cases.")] = False,
    weights: named.Weights = None,
    classes: named.Classes = None,
    text_column: named.TextColumn = None,
    preprocess: named.Preprocess = None,
    *,
    running: named.Running,
    plugins: Plugins = None,
    json: Json = False,
) -> None:
    """Test a text classifier with changes whose effect is known, such as typos or negation. Needs no labels.

    Example: faultsift behaviour --model my/classifier --data reviews.csv --out behaviour
    """
    from faultsift.core.plugins import load_plugins
    from faultsift.generation.behaviour.run import CASES, behaviour
    from faultsift.generation.saving import OUTPUTS, check_folder

    load_plugins(plugins)
    if out is not None:
        check_folder(out, [data], (CASES, OUTPUTS))
    found = behaviour(
        model,
        data,
        tests,
        weights=weights,
        classes=named.parse_classes(classes),
        preprocess=preprocess,
        text_column=text_column,
        **vars(running),
    )
    written = 0 if out is None else found.save(out, only_failures=only_failures)
    if json:
        print_json(
            {"tests": _records(found.summary), "failures": _records(found.failures), "written": written}
        )
    else:
        _print(found)
    if out is not None:
        following = f"Next: faultsift report {shlex.quote(str(out / OUTPUTS))}"
        print(
            f"Wrote {counted(written, 'case')}. {following}" if written else "Nothing failed.",
            file=sys.stderr,
        )


def _records(table: Any) -> list[dict[str, Any]]:
    return table.astype(object).where(table.notna(), None).to_dict("records")


def _print(found: "Behaviour") -> None:
    rows = (
        [test, expected, f"{cases:,}", f"{failures:,}", f"{rate:.1%}" if cases else "-"]
        for test, expected, cases, failures, rate in found.summary.itertuples(index=False)
    )
    print_table(["test", "expects", "cases", "failures", "rate"], rows, left=2)
    failures = found.failures.sort_values("input", key=lambda texts: texts.str.len(), kind="stable")
    if examples := _records(failures.groupby("test").head(_EXAMPLES).sort_index()):
        print()
        print_table(
            ["test", "before", "", "after", ""], map(_example, examples), title="Short failures", left=5
        )


def _example(case: dict[str, Any]) -> list[str]:
    """A long text is shown from just before the first change."""
    old, new = case["original"] or "", case["input"]
    first = next((place for place, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), len(old))
    start = old.rfind(" ", 0, max(first - _CONTEXT, 0)) + 1 if len(new) > _WIDTH else 0
    old, new = ("…" * bool(start) + textwrap.shorten(t[start:], _WIDTH, placeholder="…") for t in (old, new))
    before = "" if case["before"] is None else f"{case['before']} {case['p_before']:.2f}"
    return [case["test"], old, before, new, f"{case['after']} {case['p_after']:.2f}"]
