import csv
from pathlib import Path

import pytest

from faultsift.reporting.figures import save_figures
from faultsift.reporting.markdown import pages_for
from faultsift.reporting.published import Published, main_part
from faultsift.reporting.section import Cell, table
from faultsift.reporting.tables import save_csv, to_latex, to_markdown, to_text
from tests.reporting.sample import MARKUP, SECTION, TABLE

DOCS = Path(__file__).parents[2] / "docs"


def test_csv_keeps_every_digit_and_is_inert(tmp_path):
    save_csv(TABLE, tmp_path / "t.csv")
    assert list(csv.reader((tmp_path / "t.csv").read_text().splitlines())) == [
        ["Ranker", "APFD*", "APFD* low", "APFD* high", "APFD* note", "Labels"],
        ["'=a_b|c", "0.91234", "0.9", "0.95", "", "1234"],
        ["bad", "", "", "", f"failed: {MARKUP}", ""],
    ]


def test_latex_markdown_and_text():
    assert r"=a\_b$|$c & \textbf{0.912} {\scriptsize {[}0.900, 0.950{]}} & 1,234 \\" in to_latex(TABLE)
    assert r"\begin{tabular}{lrr}" in to_latex(TABLE)
    assert r"| =a_b\|c | **0.912** [0.900, 0.950] | 1,234 |" in to_markdown(TABLE)
    assert f"bad failed: {MARKUP}" in to_text(TABLE)


@pytest.mark.parametrize(("suffix", "start"), [("svg", b"<?xml"), ("pdf", b"%PDF")])
def test_every_figure_is_drawn(tmp_path, suffix, start):
    assert save_figures(SECTION, tmp_path, suffix) == 6
    assert sorted(file.stem for file in tmp_path.iterdir()) == ["bar", "box", "dots", "heat", "line", "seen"]
    assert all(file.read_bytes().startswith(start) for file in tmp_path.iterdir())


def test_published_figures_open_again(tmp_path):
    section = SECTION.model_copy(update={"blocks": [TABLE]})
    record = Published(commit="abc", preset="full", libraries={}, section=section)
    record.save(tmp_path / "sample.json")
    assert Published.load(tmp_path / "sample.json") == record


def test_only_the_main_tables_and_columns_are_published():
    rows = [{"Name": "a", "Score": Cell(value=0.5, low=0, high=1), "Detail": 3}]
    tables = [table("t", "", rows, publish=how, unpublished=["Detail"]) for how in (True, "means", False)]
    published = main_part(SECTION.model_copy(update={"blocks": tables})).blocks
    assert [to_markdown(each).splitlines()[-1] for each in published] == [
        "| a | 0.500 [0.000, 1.000] |",
        "| a | 0.500 |",
    ]


def test_the_docs_pages_are_those_of_the_published_figures():
    for name, text in pages_for(DOCS).items():
        assert (DOCS / name).read_text() == text, "Run: python -m faultsift.reporting.markdown docs"
        assert text.count("\n") < 300, name
