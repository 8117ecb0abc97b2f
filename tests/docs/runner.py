"""Runs a page's examples as a reader would paste them.

Blocks fenced as ``sh`` or ``python`` run in order. A ``text`` block directly after one shows its output:
those lines must be printed, in that order. Other lines may be left out, and so may a line's end after ``…``.
Output that varies is set apart from its example by a sentence.

Blocks fenced as ``console`` need other things or take long, so only their commands and options are checked.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
_EXAMPLE = re.compile(r"^```(\w*)\n(.*?)^```(?:\n+```text\n(.*?)^```)?", re.M | re.S)
_DECIMAL = re.compile(r"(\d+\.\d+)")
_END = "--- end of an example ---"
_PREAMBLE = """
import shlex as _shlex, subprocess as _subprocess
from faultsift.cli.app import main as _main

def _faultsift(line):  # in this process, to spare its imports
    try:
        _main(_shlex.split(line, comments=True)[1:])
    except SystemExit as stop:
        assert not stop.code or (line.startswith("faultsift gate ") and stop.code in (3, 4)), line
"""


def examples(text):
    """The language, the code and the shown output of each block that runs."""
    return [found for found in _EXAMPLE.findall(text) if found[0] in ("sh", "python")]


def commands(code):
    return code.replace("\\\n", " ").splitlines()


def as_python(language, code):
    if language == "python":
        return code
    lines = commands(code)
    if not all(re.match("(faultsift|python|printf|echo) ", line) for line in lines):
        lines = [code]
    return "\n".join(
        f"_faultsift({line!r})"
        if re.fullmatch(r"faultsift ('[^']*'|[^'|<>&$\n])*", line)
        else f"_subprocess.run(['bash', '-e', '-c', {line!r}], check=True)"
        for line in lines
    )


def is_same(shown, printed):
    """But for spacing, the length of a table's rule, and the last digits, in which processors differ."""
    if shown.endswith(" …"):
        shown = shown.removesuffix(" …").rstrip(",")
        printed = " ".join(printed.split()[: len(shown.split())]).rstrip(",")
    ours, theirs = (_DECIMAL.split(re.sub("─+", "─", " ".join(line.split()))) for line in (shown, printed))
    figures = pytest.approx([float(figure) for figure in theirs[1::2]], rel=0.005)
    return ours[::2] == theirs[::2] and [float(figure) for figure in ours[1::2]] == figures


def first_missing(shown, printed):
    rest = iter(printed.splitlines())
    wanted = (line for line in shown.splitlines() if line.strip(" …"))
    return next((line for line in wanted if not any(is_same(line, other) for other in rest)), None)


def without_figures(text):
    return re.sub(r"\d[\d.,]*", "#", text)


def run_page(page, folder, compared=str):
    """What each example printed. They get a process of their own, since some register methods."""
    found = examples(page.read_text())
    steps = (f"{as_python(language, code)}\nprint({_END!r})\n" for language, code, _ in found)
    (folder / "example.py").write_text(_PREAMBLE + "".join(steps))
    (folder / "examples").symlink_to(ROOT / "examples")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    run = subprocess.run(
        [sys.executable, "-u", "example.py"],
        cwd=folder,
        env=os.environ | {"PATH": path, "PYTHONUTF8": "1"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert run.returncode == 0, run.stdout
    outputs = run.stdout.split(_END)[:-1]
    for (_, code, shown), printed in zip(found, outputs, strict=True):
        assert first_missing(compared(shown), compared(printed)) is None, f"{code}printed:\n{printed}"
    return outputs
