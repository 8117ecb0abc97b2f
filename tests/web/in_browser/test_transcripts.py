"""A transcript is heard and mended, by keyboard and by mouse."""

import numpy as np
import soundfile
from playwright.sync_api import expect

from faultsift.outputs.table import Outputs
from tests.web.in_browser.acting import MARKUP, answer, check_page, on_stage


def test_a_clip_is_played_and_its_words_are_mended(site, tab, tmp_path):
    paths = [f"{row}.wav" for row in range(4)]
    for path in paths:
        soundfile.write(tmp_path / path, np.sin(np.arange(400_000)) / 9, 8000)
    site.serve(tmp_path, Outputs(task="transcript", input=paths, output=[f"{MARKUP} a cat"] * 4))
    page = tab()
    on_stage(page)
    clip = page.locator("#stage audio")
    clip.evaluate("it => it.pause()")
    for is_paused in (False, True):
        page.keyboard.press("Shift+Enter")
        expect(clip).to_have_js_property("paused", is_paused)
        expect(clip).not_to_have_js_property("currentTime", 0)
    for key in ("Control+End", *["Backspace"] * 3, *"sun"):
        page.keyboard.press(key)
    expect(page.locator("#stage :is(del, ins)")).to_have_text(["cat", "sun"])
    check_page(page)
    mended = answer(page, "Enter")
    expect(clip).to_have_js_property("paused", False)  # the next one starts by itself
    answer(page, "Enter")

    for control in ("#nothing-there", "#confirm"):
        name = on_stage(page)
        page.click(control)
        expect(page.locator("#last")).to_contain_text(f"Saved {name}:")
    said = [(one.label.removeprefix(MARKUP), one.fault) for one in site.campaign.labels()]
    assert said == [(" a sun", True), (" a cat", False), ("(nothing)", True), (" a cat", False)]

    page = tab("/pools/main/review")
    row = page.locator("#rows li", has=page.get_by_label(f"Edit {mended}"))
    expect(row.locator("mark")).to_have_text("cat")
    assert row.locator("audio").evaluate("it => it.play().then(() => it.paused)") is False
    check_page(page)
