"""MkDocs hooks, so that one set of pages serves both a git host and the site.

The site gains what lies outside ``docs``: the commands' help, docstrings, the examples and the changelog.
"""

import ast
import inspect
import json
import re
from collections.abc import Iterator
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from typing import Any, get_args

import typer
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

import faultsift
from faultsift.cli.app import build_app
from faultsift.core.params import Params

ROOT = Path(__file__).parents[1]
_PACKAGES = {
    "art": ["generate", "find_failure"],
    "coverage": ["profile", "Profile", "tree_distance", "tree_distances"],
    "ranking": ["Ranker", "ScoreRanker", "OrderRanker", "Session"],
}


def on_files(files: Files, config: MkDocsConfig) -> Files:
    changelog = (ROOT / "CHANGELOG.md").read_text("utf-8").replace("](docs/", "](")
    files.append(File.generated(config, "CHANGELOG.md", content=changelog))
    for path in sorted(ROOT.glob("examples/*.py")):
        page = f"# examples/{path.name}\n\n```python\n{path.read_text('utf-8')}```\n"
        files.append(File.generated(config, f"examples/{path.name}.md", content=page))
    return files


def on_page_markdown(markdown: str, page: Page, **_: Any) -> str:
    markdown = re.sub(r"\.\./(examples/\w+\.py)\)", r"\1.md)", markdown)
    markdown = markdown.replace("../CHANGELOG.md", "CHANGELOG.md")
    if page.file.src_uri == "reference/api.md":
        return "\n\n".join([markdown, "## Docstrings", *_docstrings()])
    if page.file.src_uri == "reference/commands.md":
        return "\n\n".join([markdown, "## Each command", *_help(typer.main.get_command(build_app()))])
    if page.file.src_uri == "reference/parameters.md":
        return "\n\n".join([markdown, "## Each study's keys", *_settings()])
    return markdown


def _settings() -> Iterator[str]:
    for path in sorted(ROOT.glob("src/faultsift/studies/*/study.py")):
        study = import_module(f"faultsift.studies.{path.parent.name}.study").STUDY
        yield f"### {path.parent.name}\n\n" + "\n".join(_keys(study))


def _keys(block: type[Params], prefix: str = "") -> Iterator[str]:
    source = "".join(inspect.getsource(base) for base in block.__mro__ if issubclass(base, Params))
    meanings = {
        field.target.id: after.value.value
        for node in ast.parse(source).body
        for field, after in pairwise(node.body)
        if isinstance(field, ast.AnnAssign) and isinstance(after, ast.Expr)
    }
    for name, field in block.model_fields.items():
        plain = not field.is_required() and not isinstance(field.default, Params)
        default = f" Default: `{json.dumps(field.default)}`." if plain else ""
        yield f"- `{prefix}{name}`: {meanings.get(name, '')}{default}".rstrip(": ")
        if isinstance(field.default, Params):
            yield from _keys(type(field.default), f"{prefix}{name}.")
        for inner in get_args(field.annotation):
            if field.is_required() and isinstance(inner, type) and issubclass(inner, Params):
                yield from _keys(inner, f"{prefix}{name}.*.")


def _docstrings() -> Iterator[str]:
    for name in faultsift.__all__:
        for path in [f"{name}.{member}" for member in _PACKAGES.get(name, [])] or [name]:
            yield f"::: faultsift.{path}\n    options: {{heading: {path}, toc_label: {path}}}"


def _help(group: Any, words: str = "faultsift") -> Iterator[str]:
    for name, command in group.commands.items():
        yield f"### {words} {name}"
        yield re.sub(r"Example: (.*)", r"```sh\n\1\n```", command.help)
        if hasattr(command, "commands"):
            yield from _help(command, f"{words} {name}")
        elif command.params:
            yield "\n".join(_option(option) for option in command.params if not option.hidden)


def _option(option: Any) -> str:
    default = f" Default: `{option.default}`." if option.default else ""
    return f"- `{option.opts[0]}`: {option.help or ''}{default}"
