"""``faultsift evaluate``."""

from collections.abc import Mapping
from typing import Annotated, Any

import typer

from faultsift.cli.options import Json, Labels, Panel, Pool, Reference, Seed, reads_tables
from faultsift.cli.printing import print_json, print_table
from faultsift.core.wording import counted
from faultsift.outputs.readers.options import ReadOptions

PANEL = Panel.FIND

_COLUMNS = {
    "apfd_normalized": ("APFD*", ".3f"),
    "apfd": ("APFD", ".3f"),
    "rauc": ("RAUC", ".3f"),
    "f_measure": ("first fault", ",.1f"),
    "labels_for_half": ("labels for ½", ",.0f"),
    "labels_for_nine_tenths": ("for 9/10", ",.0f"),
    "faults_at_2%": ("faults at 2%", ",.1f"),
    "kinds_at_2%": ("types at 2%", ",.1f"),
}


@reads_tables
def command(
    pool: Pool,
    methods: Annotated[
        list[str] | None,
        typer.Option(
            "--method", help="A ranker, or `all` for each that can run. Repeatable. By default, sift."
        ),
    ] = None,
    reference: Reference = None,
    labels: Labels = None,
    repeats: Annotated[int, typer.Option(min=1, help="How many runs to average.")] = 1,
    batch: Annotated[
        int | None, typer.Option(min=1, help="Labels between a ranker's updates. By default, its own choice.")
    ] = None,
    seed: Seed = 0,
    json: Json = False,
    *,
    reading: ReadOptions,
) -> None:
    """Score rankers on a pool whose labels are known.

    Each ranker hears only the labels that it asks for. APFD* is 0.5 for a random order and 1 for the best.

    Example: faultsift evaluate pool.parquet --method sift --method gini
    """
    from faultsift.outputs.exchange.labels import read_labelled
    from faultsift.outputs.read import per_file, read_lean
    from faultsift.ranking.evaluation.evaluate import create_rankers, evaluate
    from faultsift.ranking.rank import DEFAULT_METHOD

    methods = methods or [DEFAULT_METHOD]
    create_rankers(methods)  # a misspelt name need not wait for a large file
    outputs = read_labelled(pool, labels, lean=True, **reading)
    known = read_lean(reference, **per_file(reading, pool, labels, reference)[2]) if reference else None
    table = evaluate(outputs, methods, reference=known, repeats=repeats, seed=seed, batch=batch)
    rows = table.astype(object).where(table.notna(), None).to_dict("index")
    measured = {method: _without_blanks(measures) for method, measures in rows.items()}
    if json:
        print_json({**table.attrs, "methods": measured})
    else:
        print_table(
            ["ranker", *(title for title, _ in _COLUMNS.values())],
            [[method, *_cells(measures)] for method, measures in measured.items()],
            title=" among ".join(counted(table.attrs[f"{noun}s"], noun) for noun in ("fault", "input")),
        )
    if all("failed" in measures for measures in measured.values()):
        raise typer.Exit(1)


def _without_blanks(measures: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in measures.items() if name != "failed" or value}


def _cells(measures: Mapping[str, Any]) -> list[str]:
    if "failed" in measures:
        return ["FAILED"]
    return [
        "undefined" if measures[name] is None else format(measures[name], spec)
        for name, (_, spec) in _COLUMNS.items()
    ]
