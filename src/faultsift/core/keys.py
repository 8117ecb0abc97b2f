"""Cache keys: digests of values, files and code."""

import ast
import hashlib
import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.machinery import PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path

from faultsift.core.errors import FaultsiftError
from faultsift.core.files import read_json, write_json

UNKEYED = {
    "faultsift.core.errors": "words the messages",
    "faultsift.core.progress": "shows progress",
    "faultsift.core.files": "writes whole files",
    "faultsift.core.guard": "refuses to write over people's work",
    "faultsift.core.lazy": "imports on first use",
    "faultsift.core.missing": "says what to install",
    "faultsift.core.plugins": "imports users' files",
    "faultsift.core.jobs": "describes jobs",
    "faultsift.core.keys": "names results",
}
"""The modules that decide no number, and so are in no key. Nor are our ``__init__`` files, which only name
things."""

_TASKS = "faultsift.outputs.tasks"
"""A table names its task only when it is read, so code that can meet one task depends on them all."""

_PACKAGE = Path(__file__).parents[1]
_parsed: dict[str, tuple[str, list[str]]] = {}
"""The digest and the imported names of each source that has been parsed, by its checksum."""


def digest(value: object) -> str:
    """The SHA-256 of a JSON value, whatever the order of its keys."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


@cache
def file_digest(path: Path) -> str:
    """The SHA-256 of a file, or of the names and contents of the files in a folder."""
    if path.is_dir():
        files = (file for file in path.rglob("*") if file.is_file() and "__pycache__" not in file.parts)
        return digest({file.relative_to(path).as_posix(): file_digest(file) for file in files})
    if not path.exists():
        raise FaultsiftError(f"{path} does not exist. Check the path; it is relative to {Path.cwd()}.")
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def code_digest(modules: Iterable[str]) -> str:
    """A digest of what `modules` do, with all that they import from faultsift or from their own folder.

    Comments, docstrings and layout do not count.
    """
    return digest(module_digests(modules))


def module_digests(modules: Iterable[str]) -> dict[str, str]:
    """The digest of each module that `code_digest` covers."""
    digests: dict[str, str] = {}
    pending = list(modules)
    while pending:
        module = pending.pop()
        if module not in digests and module not in UNKEYED:
            digests[module], imported = _read_module(module, locate(module))
            pending.extend(imported)
            if module == f"{_TASKS}.base":
                files = locate(module).parent.glob("[!_]*.py")
                pending.extend(f"{_TASKS}.{file.stem}" for file in files)
    return digests


@contextmanager
def parse_cache(path: Path) -> Iterator[None]:
    """Keep what has been parsed in a file, which spares each later process two seconds."""
    with suppress(OSError, FaultsiftError):
        _parsed.update(read_json(path))
    known = len(_parsed)
    yield
    if len(_parsed) > known:
        write_json(path, _parsed)


@cache
def _read_module(module: str, path: Path) -> tuple[str, frozenset[str]]:
    """A module's digest, and the modules of ours or its own that it imports."""
    package = module if path.name == "__init__.py" else module.rpartition(".")[0]
    source = path.read_bytes()
    checksum = hashlib.sha256(source + sys.version.encode()).hexdigest()
    if checksum not in _parsed:
        tree = ast.parse(source, filename=str(path))
        names = list(_imported_names(tree))
        _drop_docstrings(tree)
        _parsed[checksum] = digest(ast.unparse(tree)), names
    own_digest, names = _parsed[checksum]
    root = path.parents[len(package.split(".")) if package else 0]
    absolute = (resolve_name(name, package) for name in names if package or not name.startswith("."))
    return own_digest, frozenset(found for name in absolute for found in _modules_behind(name, module, root))


def locate(module: str) -> Path:
    """A module's source file. Nothing is imported, since a library's optional parts may not import."""
    top, *rest = module.split(".")
    if top == "faultsift":
        return _PACKAGE.joinpath(*rest).with_suffix(".py")
    spec = sys.modules[top].__spec__ if top in sys.modules else find_spec(top)
    for part in rest:
        spec = spec and PathFinder.find_spec(part, list(spec.submodule_search_locations or ()))
    if spec is None or spec.origin is None:
        raise FaultsiftError(f"Cannot find the source of the module {module!r}. Check that it is importable.")
    return Path(spec.origin)


def _modules_behind(name: str, importer: str, root: Path) -> list[str]:
    """What importing `name` runs, of ours or from the folder `root` that holds `importer`."""
    top = name.partition(".")[0]
    if top == "faultsift":
        return _our_modules(name)
    if importer.startswith("faultsift.") or (root.name == "site-packages" and top != importer.split(".")[0]):
        return []
    path = root.joinpath(*name.split("."))
    return [name] if path.with_suffix(".py").is_file() or (path / "__init__.py").is_file() else []


@cache
def _our_modules(name: str) -> list[str]:
    """The module `name`, or else the one from which a package of ours exports that name."""
    path = _PACKAGE.parent.joinpath(*name.split("."))
    if path.with_suffix(".py").is_file():
        return [name]
    if path.is_dir() or not (init := path.with_name("__init__.py")).is_file():
        return []
    exports = (node for node in ast.walk(ast.parse(init.read_bytes())) if isinstance(node, ast.ImportFrom))
    return [str(node.module) for node in exports if path.name in (alias.name for alias in node.names)]


def _imported_names(node: ast.AST) -> Iterator[str]:
    """Every dotted name that an import below `node` might mean, except those for type checkers alone."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        yield (base := "." * node.level + (node.module or ""))
        yield from (f"{base}{'.' if node.module else ''}{alias.name}" for alias in node.names)
    elif not (isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING")):
        for child in _statements(node):
            yield from _imported_names(child)


def _drop_docstrings(node: ast.AST) -> None:
    if isinstance(body := getattr(node, "body", None), list):
        body[:] = [s for s in body if not (isinstance(s, ast.Expr) and isinstance(s.value, ast.Constant))]
    for child in _statements(node):
        _drop_docstrings(child)


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    return (child for child in ast.iter_child_nodes(node) if not isinstance(child, ast.expr))
