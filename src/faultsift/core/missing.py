"""What to install when faultsift's code imports a library that this installation leaves out."""

import re
import sys
import traceback
from contextlib import suppress

from faultsift.core.errors import FaultsiftError

_DISTRIBUTIONS = ("faultsift-slim", "faultsift")


class MissingLibraryError(ModuleNotFoundError, FaultsiftError):
    """The terminal and the app show it as they do any other error that the user can put right."""


class LastFinder:
    """Stands last in ``sys.meta_path``, so Python asks it only for modules that nothing else has found.

    It ignores every import but ours, since other libraries probe for optional ones.
    """

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> None:
        callers = (
            frame.f_globals.get("__name__") or "" for frame, _ in traceback.walk_stack(sys._getframe(1))
        )
        importer = next((each for each in callers if not each.endswith("importlib._bootstrap")), "")
        if importer.startswith("faultsift.") and (extra := _extra_with(name)):
            message = f"This needs {name}, which is not installed. Run: pip install '{extra}'"
            raise MissingLibraryError(message, name=name)


def _extra_with(module: str) -> str | None:
    """Such as ``faultsift-slim[full]``. The name of each optional library starts with that of its module."""
    from importlib.metadata import PackageNotFoundError, requires

    for distribution in _DISTRIBUTIONS:
        with suppress(PackageNotFoundError):
            for requirement in requires(distribution) or ():
                if found := re.match(rf"{re.escape(module)}\b.*extra == .(\w+)", requirement):
                    return f"{distribution}[{found[1]}]"
    return None
