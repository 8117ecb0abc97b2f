"""Options that several commands share, so that they are spelt and explained once."""

import functools
import inspect
from collections.abc import Callable
from enum import Enum
from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias, cast

import typer

from faultsift.core.errors import FaultsiftError
from faultsift.core.plugins import load_plugins
from faultsift.outputs.readers.options import ReadOptions, parse_threshold

_OTHER_FORMATS = {
    ".xlsx",
    ".xls",
    ".ods",
    ".parquet",
    ".json",
    ".jsonl",
    ".npy",
    ".npz",
    ".html",
    ".gz",
    ".zip",
}


class Panel(Enum):
    """The headings of ``faultsift --help``, in order."""

    FIND = "Find faults"
    MEASURE = "Measure and generate tests"
    PIPELINE = "Run the pipeline"


def csv_path(path: Path | None) -> Path | None:
    """An option's callback. Nothing could open CSV that lies under another format's ending."""
    if path is not None and path.suffix.lower() in _OTHER_FORMATS:
        raise FaultsiftError(f"{path} would hold CSV, and not what its ending says. End it in .csv.")
    return path


Pool = Annotated[
    Path, typer.Argument(metavar="POOL", help="The model's outputs: a file, or a folder of Parquet files.")
]
Method = Annotated[str, typer.Option("--method", help="A ranker, with any options: `d-drt-p:k=20`.")]
Reference = Annotated[
    Path | None, typer.Option("--reference", help="Outputs on labelled inputs, such as the training set.")
]
Labels = Annotated[Path | None, typer.Option("--labels", help="Labels so far: a table of `id,label`.")]
FirstLabel = Annotated[
    int, typer.Option("--first-label", min=0, max=1, help="The number of the first class in numeric labels.")
]
Plugins = Annotated[
    list[Path] | None, typer.Option("--plugin", help="A Python file that registers methods. Repeatable.")
]
Seed = Annotated[int, typer.Option("--seed", min=0, help="The seed of every random choice.")]
Out = Annotated[
    Path | None,
    typer.Option("--out", callback=csv_path, help="The CSV file to write. Standard output without it."),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")]
Preset = Annotated[
    str | None,
    typer.Option(
        "--preset",
        help="`smoke`, `quick`, `full`, `paper` or a YAML file, laid over params.yaml for this run.",
    ),
]
Mirror = Annotated[Path | None, typer.Option("--mirror", help="A folder with copies of the data sets.")]

Command: TypeAlias = Callable[..., None]


def with_options(**groups: Callable[..., object]) -> Callable[[Command], Command]:
    """Put the options of each group in place of the command's parameter of that name.

    A group is a function or a dataclass. Its parameters are the options, and the command gets its result.
    An option that the command declares itself is left to it.
    """

    def decorate(command: Command) -> Command:
        own = inspect.signature(command).parameters
        members = {
            name: {
                key: each
                for key, each in inspect.signature(group).parameters.items()
                if key not in own.keys() - groups
            }
            for name, group in groups.items()
        }

        @functools.wraps(command)
        def wrapper(**given: Any) -> None:
            built = {name: groups[name](**{key: given.pop(key) for key in members[name]}) for name in groups}
            command(**built, **given)

        parameters = [
            parameter.replace(kind=parameter.KEYWORD_ONLY)
            for name in own
            for parameter in members.get(name, {name: own[name]}).values()
        ]
        wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return wrapper

    return decorate


def _reading(text: str, **settings: Any) -> Any:
    return typer.Option(help=text, rich_help_panel="Reading files", **settings)


def _reading_options(
    columns: Annotated[
        str | None, _reading("Which columns hold what: `id=key,probs=p*`. See `faultsift inspect`.")
    ] = None,
    rows: Annotated[str | None, _reading("The path to the rows of a JSON file: `results.results`.")] = None,
    encoding: Annotated[
        str | None, _reading("That of text files, such as `cp1250`. By default it is recognised.")
    ] = None,
    task: Annotated[
        str | None, _reading("`classification`, `multilabel`, `regression`, `verdict`, `transcript`…")
    ] = None,
    tolerance: Annotated[
        str | None, _reading("How far off a regression's value or a transcript may be: `0.5` or `10%`.")
    ] = None,
    threshold: Annotated[
        str | None, _reading("The least probability of a class or box: `0.5`, one each, or `fraud=0.3`.")
    ] = None,
    iou: Annotated[
        float | None, _reading("The least overlap at which a box matches an object: `0.5`.")
    ] = None,
    normalise: Annotated[
        str | None, _reading("How transcripts are compared: `basic`, `english` or `none`.")
    ] = None,
    images: Annotated[
        Path | None, _reading("For a detector: the folder of all pictures, or a COCO file that lists them.")
    ] = None,
    first_label: Annotated[
        int | None, _reading("The number of the first class in numeric labels.", min=0, max=1)
    ] = None,
    match: Annotated[
        Literal["id", "content"] | None,
        _reading("Where two files seem not to match: trust their ids, or pair only rows of equal content."),
    ] = None,
    plugins: Plugins = None,
) -> ReadOptions:
    load_plugins(plugins)  # which may bring the file's format, or its task
    given: Any = {
        "match": match,
        "columns": columns,
        "rows": rows,
        "encoding": encoding,
        "task": task,
        "iou": iou,
        "normalise": normalise,
        "images": images and str(images.absolute()),  # a campaign remembers it
        "first_label": first_label,
        "threshold": parse_threshold(threshold),
    }
    try:
        given["tolerance"] = tolerance if tolerance is None or tolerance.endswith("%") else float(tolerance)
    except ValueError:
        raise FaultsiftError("--tolerance takes a number, as in 0.5 or 10%. Correct it.") from None
    return cast(ReadOptions, {name: value for name, value in given.items() if value is not None})


reads_tables = with_options(reading=_reading_options)
"""Gives a command's parameter ``reading`` the options that were given, for ``read_outputs(**reading)``."""
