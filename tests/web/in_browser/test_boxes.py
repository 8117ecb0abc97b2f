"""A detector's boxes are checked by mouse and by keyboard."""

import json

import pytest
from PIL import Image
from playwright.sync_api import expect

from faultsift.outputs.table import Outputs
from tests.web.in_browser.acting import answer, check_page, on_stage


@pytest.fixture
def page(site, tab, tmp_path):
    """The picture is served smaller than it is, and the pool does not know its size."""
    Image.new("RGB", (2000, 1000), "grey").save(tmp_path / "a.png")
    said = {"boxes": [[100, 100, 500, 500], [1000, 100, 1400, 500]], "labels": [0, 0], "scores": [0.9, 0.8]}
    pool = Outputs(task="detection", boxes=[said], classes=["cat", "<b>dog"], input=[str(tmp_path / "a.png")])
    site.serve(tmp_path, pool)
    on_stage(page := tab())
    expect(page.locator(".box")).to_have_count(2)
    return page


def saved(site, page):
    expect(page.locator("#spent")).to_have_text("1")
    (label,) = site.campaign.labels()
    return label.fault, site.campaign.pool.task.parse(label.label)


def test_by_mouse(site, page):
    check_page(page)
    frame = page.locator(".frame").bounding_box()

    def at(x, y):
        return frame["x"] + frame["width"] * x / 2000, frame["y"] + frame["height"] * y / 1000

    page.mouse.click(*at(300, 300))
    page.mouse.click(*at(1200, 300))
    expect(page.locator(".box.rejected")).to_have_count(2)
    page.click(".choice >> text=<b>dog")
    page.mouse.move(*at(1800, 900))
    page.mouse.down()
    page.mouse.move(*at(1500, 600), steps=3)
    page.mouse.up()
    page.click("#confirm")
    fault, (renamed, drawn) = saved(site, page)
    assert fault and renamed == ("<b>dog", 1000, 100, 400, 400, False)
    assert drawn[1:5] == pytest.approx((1500, 600, 300, 300), abs=10)


def test_by_keyboard(site, page):
    answer(page, *"jxj2a1", "ArrowLeft", "Shift+ArrowDown", "Alt+ArrowUp", "Enter")
    assert saved(site, page) == (
        True,
        (("<b>dog", 1000, 100, 400, 400, False), ("cat", 780, 399, 400, 220, False)),
    )


def test_enter_accepts(site, page):
    answer(page, "Enter")
    assert saved(site, page) == (False, site.campaign.pool.predicted[0])
    with page.expect_download() as download:
        page.click("#export")
    exported = json.loads(download.value.path().read_text())
    assert [each["bbox"] for each in exported["annotations"]] == [[100, 100, 400, 400], [1000, 100, 400, 400]]
