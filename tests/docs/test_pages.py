"""The pages' links lead somewhere on a git host, and their examples print what they show."""

import re
import shlex
import shutil
import subprocess
import sys

import pytest
import typer

from faultsift.cli.app import build_app
from tests.docs.runner import ROOT, examples, first_missing, run_page

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.M | re.S)

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def blocks(page, *languages):
    found = _BLOCK.findall(page.read_text())
    return [(language, code.replace("\\\n", " ")) for language, code in found if language in languages]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", _BLOCK.sub("", page.read_text()), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@every_page
def test_links_lead_somewhere(page):
    prose = re.sub("`[^`]*`", "", _BLOCK.sub("", page.read_text()))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@every_page
def test_a_page_is_short(page):
    assert page.read_text().count("\n") <= 300


def test_the_pages_that_the_code_names_exist():
    files = [ROOT / name for name in ("Makefile", "Snakefile", "dvc.yaml", "params.yaml")]
    for pattern in ("src/**/*.py", "benchmarks/*.py", "examples/*.py", "workflow/**/*.yaml"):
        files += ROOT.glob(pattern)
    named = {path for file in files for path in re.findall(r"docs/[\w/-]+\.md", file.read_text("utf-8"))}
    assert named and [path for path in named if not (ROOT / path).exists()] == []


@every_page
def test_commands_and_their_options_exist(page):
    app = typer.main.get_command(build_app())
    for _, code in blocks(page, "console"):
        for line in re.findall(r"^(?:\$ )?faultsift ([^|&#\n]*)", code, re.M):
            command, words = app, shlex.split(line)
            while words and hasattr(command, "commands") and not words[0].startswith("-"):
                command = command.commands[words.pop(0)]
            known = {
                name for parameter in command.params for name in (*parameter.opts, *parameter.secondary_opts)
            }
            assert {word.partition("=")[0] for word in words if word.startswith("--")} <= known | {"--help"}


def test_the_list_of_commands_is_whole():
    listed = (ROOT / "docs/reference/commands.md").read_text()
    assert [name for name in typer.main.get_command(build_app()).commands if f"`{name}`" not in listed] == []


@pytest.mark.parametrize(
    ("shown", "missing"),
    [
        ("a 0.5001\n…\nc 30", None),
        ("a 0.51", "a 0.51"),
        ("c 31", "c 31"),
        ("c 30\nb", "b"),
        ("a", "a"),
        ("a …", None),
        ("d …", "d …"),
    ],
)
def test_shown_output_may_be_shorter_but_not_different(shown, missing):
    assert first_missing(shown, "a    0.5\nb\nc 30") == missing


@pytest.fixture(scope="module")
def example_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    subprocess.run([sys.executable, ROOT / "examples/digits.py"], cwd=folder, check=True)
    return folder


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if examples(page.read_text()) and page.parent.name != "tutorials"],
    ids=lambda page: page.name,
)
def test_examples_print_what_is_shown(page, example_files, tmp_path):
    run_page(page, shutil.copytree(example_files, tmp_path, dirs_exist_ok=True))
