"""The page that ``faultsift report`` writes, as a file and through the app."""

import re
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

from faultsift.cli.app import main
from faultsift.outputs.table import Outputs

ROWS = np.arange(60)
PREAMBLE = "You are the help desk of a shop, and you answer politely and in few words. " * 20


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    asked = [f"{PREAMBLE}Where is order {row}?" for row in ROWS]
    houses = {"input": [f"house {row}" for row in ROWS], "labels": 4e5 + 705_000 * (ROWS % 10 == 0)}
    pools = {
        "prompts": Outputs(input=asked, output=[f"Order {row} is on its way." for row in ROWS]),
        "houses": Outputs(value=np.full(60, 4e5), tolerance=20_000, **houses),
        "classes": Outputs(probs=np.linspace(0.1, 0.9, 60), labels=ROWS % 2),
    }
    for name, pool in pools.items():
        pool.save(path := folder / f"{name}.parquet")
        with pytest.raises(SystemExit, match=r"^(0|None|)$"):
            main(["report", str(path), "--out", str(folder / name / "report.html")])
    return folder


@pytest.fixture
def visit(reports, tab, slow):
    """A file needs no server, so the slow one sends it in the other case."""
    Path("results").symlink_to(reports)
    return lambda name: tab(f"/reports/{name}" if slow else (reports / name / "report.html").as_uri())


def test_long_prompts_show_their_question_and_answer(visit):
    page = visit("prompts")
    cards = page.locator(".examples li")
    expect(cards).to_have_count(24)
    for text in cards.all_inner_texts():
        assert re.search(r"order (\d+)\?.*Order \1 is on its way", text, re.S) and len(text) < 600
    page.click(".examples summary >> nth=0")
    expect(cards.first.locator("details blockquote")).to_be_visible()
    expect(cards.first.locator("details")).to_contain_text(PREAMBLE)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_with_every_label_the_faults_are_shown_and_the_figures_are_plain(visit):
    page = visit("houses")
    faults = page.locator("figure", has=page.get_by_role("heading", name="The faults", exact=True))
    assert sorted(faults.locator("blockquote").all_inner_texts()) == [f"house {row}" for row in ROWS[::10]]
    doubted = page.locator("figure", has_text="that the ranker doubts most")
    assert [doubted.locator(f"td:text-is('{word}')").count() for word in ("fault", "correct")] == [6, 54]
    text = page.locator("main").inner_text()
    assert "more than 20,000 off" in text and "70,500" in text and not re.search(r"to label|e\+0", text)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_the_results_print_as_the_report_does(visit, tab):
    own, page = visit("classes"), tab("/results?run=classes")
    expect(page.frame_locator("iframe").locator(".brand")).to_be_hidden()
    page.wait_for_function("() => frames[0].onbeforeprint")
    framed, alone = (len(re.findall(rb"/Type /Page\b", each.pdf())) for each in (page, own))
    assert framed == alone > 1
    expect(page.locator("main")).to_have_count(0)
