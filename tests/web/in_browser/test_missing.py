"""Enter confirms nothing that the labeller could not see or hear."""

from playwright.sync_api import expect

from faultsift.outputs.table import Outputs
from tests.web.in_browser.acting import answer, check_page, on_desktop, on_phone, on_stage, pictures


@on_phone
def test_a_lost_or_damaged_picture_is_not_confirmed(site, tab, tmp_path):
    pictures(tmp_path, size=3)
    (tmp_path / "1.png").unlink()
    (tmp_path / "2.png").write_text("no picture")
    names = [f"{row}.png" for row in range(3)]
    site.serve(tmp_path, Outputs(probs=[[0.6, 0.4]] * 3, input=names, classes=["cat", "dog"]))
    page = tab("/pools/main/grid")
    expect(page.locator("#accept")).to_contain_text("Confirm 1 as cat, and skip 2 missing")
    page.click("#accept")
    expect(page.locator("#saved")).to_have_text("Saved 1 answer, with 0 faults. Skipped 2.")

    page = tab("/pools/main?skipped")
    for _ in range(2):
        answer(page, "Enter", "2")
    assert {name: label for name, (label, _) in site.answers().items()} == {
        "0": "cat",
        "1": "dog",
        "2": "dog",
    }


@on_desktop
def test_the_transcript_of_a_lost_clip_is_saved_only_once_it_is_edited(site, tab, tmp_path):
    site.serve(tmp_path, Outputs(task="transcript", input=["gone.wav"], output=["a cat"]))
    page = tab()
    on_stage(page)
    expect(page.locator("#stage")).to_contain_text("nothing to confirm")
    check_page(page)
    answer(page, "Enter", "End", "s", "Enter")
    assert site.answers()["0"][0] == "a cats"
