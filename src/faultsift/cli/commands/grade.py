"""``faultsift grade``."""

from pathlib import Path
from typing import Annotated

import typer

from faultsift.cli.options import Json, Panel, Pool, reads_tables
from faultsift.cli.printing import print_json, printable
from faultsift.core.wording import counted
from faultsift.outputs.readers.options import ReadOptions

PANEL = Panel.FIND


@reads_tables
def command(
    pool: Pool,
    grader: Annotated[
        str, typer.Option(help="`exact`, `contains`, `openai:MODEL`, a plug-in's name or `module:function`.")
    ],
    expected: Annotated[
        str | None, typer.Option(help="The column of right outputs. By default one such as `expected`.")
    ] = None,
    rubric: Annotated[
        Path | None, typer.Option(help="A text file that tells `openai:MODEL` what passes.")
    ] = None,
    name: Annotated[str | None, typer.Option(help="What to call the grades. By default the grader.")] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            help="The file to write. By default POOL if faultsift wrote it, else POOL.graded.parquet."
        ),
    ] = None,
    json: Json = False,
    *,
    reading: ReadOptions,
) -> None:
    """Grade each output automatically. A grade is kept as evidence, and is never a label.

    If a run is cut short, the same command resumes it.

    Example: faultsift grade replies.csv --grader contains
    """
    from faultsift.core.decoding import read_text
    from faultsift.core.progress import note
    from faultsift.grading.run import find_grader, grade
    from faultsift.outputs.frames import as_matrix
    from faultsift.outputs.read import read_outputs
    from faultsift.outputs.storage.format import extended_path

    chosen = find_grader(grader, **({"rubric": read_text(rubric)} if rubric else {}))
    outputs, name = read_outputs(pool, need_labels=False, **reading), name or chosen.title
    out = out or extended_path(pool, "graded")
    graded = grade(outputs, chosen, expected=expected, name=name, path=out)
    grades = as_matrix(graded.content.frames["grades"].select([name]))[:, 0]
    given = grades[grades == grades]
    if graded.reasons is not None and len(reasons := graded.reasons[name][grades != grades].dropna()):
        note(f"{counted(len(reasons), 'output')} got no grade. The first reason: {reasons.iloc[0]}")
    mean = float(given.mean()) if len(given) else None
    if json:
        print_json({"name": name, "inputs": len(grades), "graded": len(given), "mean": mean, "out": str(out)})
        return
    result = f"{int(given.sum()):,} pass" if set(given) <= {0, 1} else f"the mean is {mean:.3g}"
    print(
        printable(f"{name} graded {len(given):,} of {counted(len(grades), 'output')}: {result}. Wrote {out}.")
    )
