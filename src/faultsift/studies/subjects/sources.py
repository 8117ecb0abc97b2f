"""What a user's model or function depends on beside its code: the files that it names, and libraries."""

import ast
import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from importlib.metadata import Distribution, distributions
from pathlib import Path

_RUNTIMES = ("torch", "transformers", "scikit-learn", "xgboost", "lightgbm", "catboost", "onnxruntime")
"""Those that run a model which was loaded from a file, and so need not be imported by name."""
_READERS = ("numpy", "pandas", "pillow")
_WEIGHTS = re.compile(r"\.(joblib|pkl|pickle|skops|onnx|pth?|bin|safetensors|np[yz]|ubj|h5|keras|cbm|gguf)")


def from_here(path: Path) -> Path:
    """`path` from the working folder, if it lies within."""
    whole = Path(os.path.normpath(path.absolute()))
    return whole.relative_to(Path.cwd()) if whole.is_relative_to(Path.cwd()) else path


def imported_names(code: Iterable[Path]) -> list[str]:
    """The top-level modules that some Python files import, but for Python's own."""
    names = set()
    for node in (node for file in code for node in _nodes(file)):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and not node.level:
            names.add(str(node.module))
    return sorted({name.partition(".")[0] for name in names} - sys.stdlib_module_names - {"faultsift"})


def named_files(code: Iterable[Path], data: Path | None) -> list[Path]:
    """The files, and folders of weights, that texts in `code` name, alone or joined to each other."""
    found = set()
    for file in code:
        texts, folders = _texts(file), {Path(), file.parent}
        for _ in range(3):
            paths = {Path(os.path.normpath(folder / text)) for folder in folders for text in texts}
            paths = set(filter(os.path.exists, paths))  # most texts are no path
            folders |= set(filter(Path.is_dir, paths))
        found |= {path for path in paths if path.is_file() and path.suffix != ".log"}
        held = [each.resolve() for each in (Path(), file, data) if each]
        found |= {folder for folder in folders if _holds_weights(folder, held)}
    return sorted(found)


def library_versions(imports: Sequence[str]) -> dict[str, str]:
    """Those of the libraries behind `imports` and the usual runtimes, and of all that they require."""
    installed, versions = _installed(), {}
    pending = [*_RUNTIMES, *_READERS, *(name for name in installed if _modules(name) & {*imports})]
    while pending:
        if (name := _plain(pending.pop())) in installed and name not in versions:
            versions[name] = (metadata := installed[name].metadata)["Version"]
            needs = (need for need in metadata.get_all("Requires-Dist") or () if "extra" not in need)
            pending += [re.split(r"[^\w.-]", need)[0] for need in needs]
    return {name: version for name, version in versions.items() if name not in ("faultsift", "setuptools")}


def _nodes(file: Path) -> Iterator[ast.AST]:
    """All that may run when the file is imported and used."""
    body = ast.parse(file.read_bytes()).body
    kept = (each for each in body if not (isinstance(each, ast.If) and "__main__" in ast.unparse(each.test)))
    return (node for each in kept for node in ast.walk(each))


def _texts(file: Path) -> set[str]:
    """The texts in a file's code, but for the names of logs: what is opened for appending."""
    nodes = list(_nodes(file))
    logs: list[ast.AST] = [node for node in nodes if isinstance(node, ast.Call) and _appends(node)]
    names = {each.id for node in logs for each in ast.walk(node) if isinstance(each, ast.Name)}
    logs += [node for node in nodes if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) in names]
    texts = {node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)}
    return texts - {each.value for node in logs for each in ast.walk(node) if isinstance(each, ast.Constant)}


def _appends(call: ast.Call) -> bool:
    return bool(re.fullmatch(r"(.*\.)?open\((.*[ =])?'a[bt+]?'(,.*)?\)", ast.unparse(call)))


def _holds_weights(folder: Path, others: Iterable[Path]) -> bool:
    """A folder with `others` in it, such as the data, changes for more reasons than a new model."""
    is_shared = any(other.is_relative_to(folder.resolve()) for other in others)
    return not is_shared and any(_WEIGHTS.fullmatch(file.suffix) for file in folder.glob("*"))


@cache
def _installed() -> dict[str, Distribution]:
    """By name, the first of each on the path. Its folder's name spares reading every library's metadata."""
    found = reversed(list(distributions()))
    return {_plain(getattr(each, "_normalized_name", None) or each.name): each for each in found}


@cache
def _modules(library: str) -> set[str]:
    """A library's top-level modules. `packages_distributions` takes seconds to find them."""
    read = _installed()[library].read_text
    return {
        library.replace("-", "_"),
        *re.findall(r"^\w+", read("top_level.txt") or read("RECORD") or "", re.MULTILINE),
    }


def _plain(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()
