"""Three labellers on a bad day, and the real command through a kill."""

import random
import re
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.web.in_browser.acting import answer, download, on_desktop, on_stage, sign, texts
from tests.web.serving import server

pytestmark = on_desktop

SETTLED = "() => !JSON.parse(sessionStorage['outbox/main']).outbox.length"


class Labeller:
    def __init__(self, page, name):
        self.page, self.name = page, name
        sign(page, name)

    def news(self):
        """What the page says became of the last answer or undo: (id, label or None), or None if refused."""
        self.page.wait_for_function(SETTLED)
        if self.page.locator("#alert").is_visible():
            expect(self.page.locator("#alert")).to_contain_text(re.compile("not saved:|Nothing was undone"))
            self.page.keyboard.press("Enter")
            return None
        said = re.search(r"Saved (r\d+): (.+)|Took back (r\d+)", self.page.locator("#last").inner_text())
        return said[1] or said[3], said[2]


@pytest.mark.parametrize("seed", [0])
def test_the_file_holds_exactly_what_each_was_shown_as_saved(site, tab, tmp_path, seed):
    rng, pool = random.Random(seed), texts(120)
    site.serve(tmp_path, pool)
    team = [Labeller(tab(), name) for name in ("ada", "bo", "cy")]
    shown, happened = {}, set()
    for _ in range(60):
        one = rng.choice(team)
        page, mishap = one.page, rng.choice([None] * 4 + ["lose", "drop", "restart", "takeover"])
        on_stage(page)
        if mishap == "restart":
            site.serve(tmp_path, pool)
        elif mishap == "takeover":
            site.campaign.release()
        elif mishap:
            site.fail(mishap, "/answers", 50)
        undoing = rng.random() < 0.3 and page.locator("#undo").is_enabled()
        page.keyboard.press("u" if undoing else rng.choice("123ns"))
        if mishap in ("lose", "drop"):
            expect(page.locator("#alert")).to_contain_text("not saved yet")
            site.mend()
            if rng.random() < 0.5:
                page.reload()
                happened.add("reload")
        if news := one.news():
            shown[news[0]] = news[1] and (news[1], one.name)
        happened |= {mishap, "undo" if undoing else "answer", "saved" if news else "refused"}
    assert site.answers() == {name: held for name, held in shown.items() if held}
    assert happened >= {"lose", "drop", "restart", "takeover", "reload", "undo", "saved", "refused"}


def test_labelling_goes_on_through_a_kill(tab, tmp_path):
    texts().save(tmp_path / "pool.parquet")
    options = ("pool.parquet", "--token", "a-token-of-enough-length", "--audit-share", 0.5)
    with server(tmp_path, *options) as address:
        page = tab(address)
        first = answer(page, "1")
        second = on_stage(page)
    page.keyboard.press("2")
    expect(page.locator("#alert")).to_contain_text("cannot be reached")
    with server(tmp_path, *options, port=urlsplit(address).port):
        expect(page.locator("#last")).to_contain_text(f"Saved {second}: dog")
        assert [(row["id"], row["label"]) for row in download(page, "#export")] == [
            (first, "cat"),
            (second, "dog"),
        ]
