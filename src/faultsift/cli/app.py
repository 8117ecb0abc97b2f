"""The ``faultsift`` command: finds its subcommands, and turns errors into messages."""

import atexit
import copy
import gc
import importlib
import io
import logging
import pkgutil
import sys
from contextlib import nullcontext
from typing import Annotated

import typer

from faultsift import __version__
from faultsift.cli import commands
from faultsift.cli.options import Panel
from faultsift.cli.printing import only_json, outlasting
from faultsift.core.errors import FaultsiftError
from faultsift.core.guard import working
from faultsift.core.progress import logger

_HELP = ["-h", "--help"]
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"faultsift {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Find the most faults in a neural network for the fewest labels.

    Example: faultsift rank pool.parquet --budget 100
    """


def build_app(first: str = "", second: str = "") -> typer.Typer:
    """The application, with a command for each module in `commands`.

    If a command line's `first` and `second` words name a command, it has no other, and starts sooner.
    """
    app = typer.Typer(
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode="markdown",
        context_settings={"help_option_names": _HELP},
    )
    app.callback()(_root)
    names = [found.name for found in pkgutil.iter_modules(commands.__path__)]
    if first in names:
        names = [first]
    modules = {name: importlib.import_module(f"{commands.__name__}.{name}") for name in names}
    for name, module in sorted(modules.items(), key=lambda item: list(Panel).index(item[1].PANEL)):
        if isinstance(module.command, typer.Typer):
            group = copy.copy(module.command)
            if wanted := [each for each in group.registered_commands if each.name == second]:
                group.registered_commands = wanted
            app.add_typer(group, name=name, rich_help_panel=module.PANEL.value)
        else:
            app.command(name, rich_help_panel=module.PANEL.value)(module.command)
    return app


def main(arguments: list[str] | None = None) -> None:
    """Run the command line, and exit."""
    if arguments is None:  # the process is ours. Collections while importing and on exit find no garbage.
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        atexit.register(gc.freeze)
        sys.stdout, sys.stderr = outlasting(sys.stdout), outlasting(sys.stderr)
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(logging.Formatter("note: %(message)s"))
    logger.addHandler(handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # users' text need not fit the locale
    words = sys.argv[1:] if arguments is None else arguments
    prints_json = "--json" in words and set(words).isdisjoint(_HELP)
    try:
        with working(name=words[0] if words else ""), only_json() if prints_json else nullcontext():
            build_app(*words[:2])(arguments, prog_name="faultsift")
    except (FaultsiftError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        raise SystemExit(1) from None
    except MemoryError as error:
        reason = f" ({error})" if str(error) else ""
        print(f"error: There is not enough memory{reason}. Free some, or give fewer inputs.", file=sys.stderr)
        raise SystemExit(1) from None
    finally:
        logger.removeHandler(handler)
