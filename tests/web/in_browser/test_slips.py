"""Slips of the hand and of the network give no answer that was not meant, and lose none in silence."""

import zipfile

import httpx
import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from faultsift.outputs.table import Outputs
from tests.web.in_browser.acting import answer, check_page, on_stage, tab_to, texts

pytestmark = pytest.mark.usefixtures("slow")


def cats(count):
    probs = [[0.6, 0.3, 0.1]] * count
    return Outputs(probs=probs, input=[f"t{row}" for row in range(count)], classes=["cat", "dog", "fox"])


def labels(site):
    return {name: label for name, (label, _) in site.answers().items()}


def test_the_grid_leaves_the_focus_to_a_name_and_keeps_every_mark(site, tab, tmp_path):
    site.serve(tmp_path, cats(3), method="gini")
    site.fail("hang", "/next")
    page = tab("/pools/main/grid")
    page.click("#by")
    page.keyboard.type("Ada ")
    site.mend()
    expect(page.locator("#accept")).to_be_enabled()
    page.keyboard.type("Byron")
    page.keyboard.press("Enter")
    page.click(".tile:has-text('t1')")
    page.click(".tile:has-text('t2')")
    assert site.answers() == {}

    page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    expect(page.locator("dialog")).to_contain_text("You marked this as not cat")
    expect(page.locator("dialog #confirm")).to_be_hidden()
    page.keyboard.press("Enter")
    page.keyboard.press("Escape")
    expect(page.locator("#saved")).to_contain_text("2 marked inputs still need their class")
    expect(page.locator(".tile[aria-pressed=true]")).to_have_count(2)
    assert site.answers() == {"0": ("cat", "Ada Byron")}

    page.click("#accept")
    taken = on_stage(page)
    (other,) = {"1", "2"} - {taken}
    site.campaign.record({taken: "dog"}, by="bo")
    page.keyboard.press("3")
    expect(page.locator("dialog #id")).to_have_text(other)
    expect(page.locator("dialog #alert")).to_contain_text("bo has answered")
    page.click("#retry")
    page.keyboard.press("3")
    expect(page.locator("#saved")).to_have_text("Saved 1 answer, with 1 fault. 1 answer was refused.")
    assert labels(site) == {"0": "cat", taken: "dog", other: "fox"}


def test_no_two_tabs_get_the_same_inputs(site, tab, tmp_path):
    site.serve(tmp_path, pool := texts(12), method="gini")
    site.campaign.skip([f"r{row}" for row in range(6)])
    tabs = [tab("/pools/main?skipped") for _ in range(2)]
    assert len({on_stage(page) for page in tabs}) == 2

    tabs.append(tab())
    held = on_stage(tabs[2])
    site.serve(tmp_path, pool)
    tabs[0].goto(site.address)
    assert on_stage(tabs[0]) != held
    given = {answer(page, "2") for page in tabs}
    assert given == {name for name, label in labels(site).items() if label == "dog"} and len(given) == 3


def test_review_keeps_a_second_correction_and_takes_it_back(site, tab, tmp_path):
    site.serve(tmp_path, cats(1))
    site.campaign.record({"0": "dog"})
    page = tab("/pools/main/review")
    site.fail("hang", "/answers", method="POST")
    for key in "3n":
        tab_to(page, "[aria-label='Edit 0']")
        page.keyboard.press("Enter")
        on_stage(page)
        page.keyboard.press(key)
    site.mend()
    expect(page.locator("#rows strong")).to_have_text("none of these")
    for earlier in ("fox", "dog"):
        page.click("[aria-label='Undo 0']")
        expect(page.locator("#rows strong")).to_have_text(earlier)
    expect(page.locator("[aria-label='Undo 0']")).to_have_count(0)
    assert labels(site) == {"0": "dog"}


def test_a_suspect_is_ticked_only_once_it_is_checked(site, tab, tmp_path):
    site.serve(tmp_path, cats(1))
    site.campaign.record({"0": "dog"})
    page = tab("/pools/main/suspects")
    keep = page.locator("[aria-label='Keep dog for 0']")
    expect(keep).to_have_attribute("aria-pressed", "false")
    keep.click()
    expect(keep).to_have_attribute("aria-pressed", "true")
    assert site.campaign.suspects()["reviewed"].all() and not site.campaign.outstanding()


def test_enter_answers_after_a_click_and_a_failed_download_is_told(site, tab, tmp_path):
    site.serve(tmp_path, texts(), method="gini")
    page, downloads = tab(), []
    page.on("download", lambda one: downloads.append(one))
    page.click(".theme")
    first = answer(page, "Enter")
    with page.expect_download():
        page.click("#export")
        answer(page, "Enter")
    (saved,) = downloads
    assert saved.suggested_filename == "labels.csv" and first in saved.path().read_text()

    site.fail("drop", "labels.csv", 5)
    page.click("#export")
    expect(page.locator("#alert")).to_contain_text("Nothing was downloaded. The server cannot be reached")
    page.click("#retry")
    site.serve(tmp_path, texts(seed=1), name="other.parquet")
    page.click("#export")
    expect(page.locator("#alert")).to_contain_text("Nothing was downloaded. The server now holds another")
    assert len(downloads) == 1


def test_ten_classes_fit_a_second_asking_is_explained_and_the_end_shows_the_findings(site, tab, tmp_path):
    site.serve(tmp_path, texts(1, [f"a rather long class {n}" for n in "abcdefghij"]), method="gini")
    site.campaign.skip(site.campaign.audit(1))
    site.app.state.store.get("main").audit_share = 1
    page = tab()
    expect(page.locator("#stage")).to_contain_text("asked once more")
    for name in ("#skip", "#undo"):
        expect(page.locator(name)).to_be_in_viewport(ratio=1)
    answer(page, "1")
    expect(page.locator("#stage")).to_contain_text("All done")
    for name in ("#undo", "#faults", "#accuracy"):
        expect(page.locator(name)).to_be_in_viewport(ratio=1)


def test_a_refused_number_is_there_to_be_mended(site, tab, tmp_path):
    site.serve(tmp_path, Outputs(value=[1.0, 2.0], tolerance=1), method="random")
    page = tab()
    name = on_stage(page)
    page.keyboard.type("12..5\n")
    expect(page.locator("#alert")).to_contain_text("not saved")
    page.keyboard.press("Enter")
    expect(page.locator("#value")).to_have_value("12..5")
    answer(page, "End", *["Backspace"] * 2, "5", "Enter")
    assert labels(site) == {name: "12.5"}


@pytest.fixture(scope="module")
def experiments(site):
    """Two that have ended, at the failure rates 0.3 and 0.4."""
    with httpx.Client(base_url=f"{site.address}/api/art", trust_env=False) as web:
        for rate in (0.3, 0.4):
            web.post("experiments", json={"algorithms": ["random"], "failure_rate": rate, "runs": 5})


def test_back_shows_the_earlier_experiment(tab, experiments):
    page = tab("/art")
    for rate in ("0.3", "0.4"):
        page.click(f"#experiments li:has-text('rate {rate} '):has(.held) a")
        expect(page.locator("#experiments [aria-current=true] + small")).to_contain_text(f"rate {rate} ")
    page.go_back()
    expect(page.locator("#experiments [aria-current=true] + small")).to_contain_text("rate 0.3 ")
    expect(page.locator("[name=failure_rate]")).to_have_value("0.3")


def test_the_change_shows_both_models_outputs_with_their_verdicts(site, tab, tmp_path, slow):
    def model(*predicted):
        return Outputs(
            probs=[0.2 + 0.6 * one for one in predicted], input=list("abcd"), classes=["cat", "dog"]
        )

    site.serve(tmp_path, model(1, 1, 1, 0), baseline=model(0, 0, 0, 0))
    site.campaign.record({"1": "dog", "2": "cat", "3": "cat"})
    page = tab()
    expect(page.locator("#stage .pair")).to_have_text("The baselinecatThe new modeldog")
    answer(page, "Enter")
    page.click(".tabs >> text=Change")
    expect(page.locator("#verdict")).to_have_text("The new model is better")
    expect(page.locator("#change, #fixed, #broken")).to_have_text(["+25.0%", "2", "1"])
    expect(page.locator("#rows li")).to_have_count(3)
    expect(page.locator(".cell:has(small:text-is('Baseline')) .badge")).to_have_text(
        ["fault", "right", "fault"]
    )
    if not slow:
        check_page(page)


def test_a_zip_with_its_metadata_brings_its_pictures(site, tab, tmp_path):
    site.serve(tmp_path)
    with zipfile.ZipFile(tmp_path / "pets.zip", "w") as archive:
        archive.writestr("pets/outputs.csv", "path,cat,dog\nimages/a.png,0.5,0.5\n")
        archive.writestr("pets/metadata.json", '{"name": "pets", "version": 2}')
        with archive.open("pets/images/a.png", "w") as file:
            Image.new("RGB", (40, 30), "teal").save(file, "PNG")
    page = tab()
    page.set_input_files("#file", tmp_path / "pets.zip")
    expect(page.locator("#start")).to_be_in_viewport(ratio=1)
    page.click("#start")
    expect(page.locator("#stage img")).to_have_js_property("naturalWidth", 40)


def test_a_slice_by_a_word_says_that_it_is_a_whole_one(site, tab, tmp_path):
    rows = np.arange(100)
    said = [f"bottle {row} of 70 cl" if row % 4 == 0 else f"clear bottle {row} of 70" for row in rows]
    site.serve(tmp_path, Outputs(probs=[0.2] * 100, labels=1 * (rows % 4 == 0), input=said), method="gini")
    page = tab("/pools/main/review")
    page.click(".tabs >> text=Slices")
    expect(page.locator(".slice h2").first).to_contain_text('contains the word "cl"')
