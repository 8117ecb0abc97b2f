import io
import os
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from benchmarks.startup import COMMANDS, FILES, write_pool
from faultsift.cli.app import build_app
from tests.pools import made_up


def commands(command=None, path=()):
    command = command or typer.main.get_command(build_app())
    yield path
    for name, below in getattr(command, "commands", {}).items():
        yield from commands(below, (*path, name))


@pytest.mark.parametrize("path", list(commands()), ids=" ".join)
def test_every_command_has_help_with_an_example(cli, path):
    result = cli(*path, "--help")
    assert result.code == 0
    assert "Example: faultsift" in " ".join(result.out.split())


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "faultsift", *arguments]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "typer" in imported
    return imported


def test_help_imports_not_even_numpy():
    assert not imported_by("--help") & {"numpy", "pydantic"}


@pytest.mark.parametrize("name", ["rank", "gate", "campaign next"])
@pytest.mark.parametrize("file", FILES)
def test_a_command_on_a_small_pool_imports_nothing_slow(name, file):
    write_pool(Path(file))
    slow = {"pandas", "scipy", "sklearn", "numba", "torch", "pydantic", "rich", "yaml", "importlib.metadata"}
    assert not imported_by(*COMMANDS[name][0].format(file).split()) & slow


def test_nor_do_grades_reasons_and_signals_need_pandas():
    Path("pool.csv").write_text("input,output,grade,reason,logprob\na,b,pass,fine,-1\nc,d,fail,,\n")
    assert "pandas" not in imported_by("rank", "pool.csv")


@pytest.mark.parametrize("name", ["slices", "report"])
def test_explaining_a_small_pool_imports_no_learner(name):
    write_pool(Path(FILES[0]))
    assert not imported_by(name, FILES[0]) & {"scipy.stats", "sklearn", "numba", "torch", "matplotlib"}


def test_the_public_packages_load_on_first_use():
    code = "import faultsift as fs; fs.ranking.RANKERS, fs.coverage.profile, fs.art.generate"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_text_that_the_locale_lacks_is_escaped(cli, tmp_path, monkeypatch):
    made_up(1, ids=["猫"]).save(tmp_path / "pool.parquet")
    monkeypatch.setattr("sys.stdout", out := io.TextIOWrapper(io.BytesIO(), "latin-1", write_through=True))
    assert cli("rank", tmp_path / "pool.parquet", "--method", "gini").code == 0
    assert b"1,\\u732b," in out.buffer.getvalue()


@pytest.mark.parametrize(("unbuffered", "with_notes"), [("", False), ("1", False), ("", True)])
@pytest.mark.parametrize(
    ("words", "code"), [("gate --accuracy 0.1", 0), ("gate --accuracy 0.999", 3), ("rank --method gini", 0)]
)
def test_a_reader_that_leaves_early_changes_no_exit_status(words, code, unbuffered, with_notes):
    write_pool(Path(FILES[0]))
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as pipe:
        result = subprocess.run(
            [sys.executable, "-m", "faultsift", *words.split(), FILES[0]],
            stdout=pipe,
            stderr=pipe if with_notes else subprocess.PIPE,
            env=os.environ | {"PYTHONUNBUFFERED": unbuffered},
        )
    assert result.returncode == code
    assert b"BrokenPipe" not in (result.stderr or b"")


def test_a_lack_of_memory_is_a_message(cli, monkeypatch):
    def read(*_, **__):
        raise MemoryError("Unable to allocate 3 TiB")

    monkeypatch.setattr("faultsift.ranking.streaming.read_lean", read)
    result = cli("rank", "pool.parquet")
    assert result.code == 1
    assert "not enough memory (Unable to allocate 3 TiB)" in result.err


def test_what_a_users_code_prints_stays_out_of_the_json(cli, tmp_path):
    (plugin := tmp_path / "talkative.py").write_text("print('loading')")
    result = cli("methods", "rankers", "--plugin", plugin, "--json")
    assert (list(result.json()), result.err) == (["rankers"], "loading\n")
    assert "Example" in cli("methods", "--json", "--help").out
