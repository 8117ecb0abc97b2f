"""The review page, the grid, slices, suspects and the change from a baseline."""

import pytest
from playwright.sync_api import expect

from faultsift.outputs.table import Outputs
from tests.explain.planted import planted
from tests.web.in_browser.acting import (
    MARKUP,
    answer,
    check_page,
    on_phone,
    on_stage,
    pictures,
    sign,
    tab_to,
    texts,
)


def test_any_answer_is_found_and_corrected_after_a_reload(site, tab, tmp_path):
    site.serve(tmp_path, texts(80, ("cat", "dog", MARKUP)))
    site.campaign.record({f"r{row}": "cat" for row in range(60)}, by="ada")
    site.campaign.skip(["r70"], by=MARKUP)
    page = tab("/pools/main/review")
    expect(page.locator("#range")).to_have_text("1 to 50 of 61")
    page.click("#following")
    expect(page.locator("#range")).to_have_text("51 to 61 of 61")
    check_page(page)

    sign(page, "bo")
    tab_to(page, "[name=show]")
    page.keyboard.type("skip")
    expect(page.locator("#rows li")).to_have_count(1)
    page.reload()
    tab_to(page, "[aria-label='Edit r70']")
    page.keyboard.press("Enter")
    assert on_stage(page) == "r70"
    page.keyboard.press("2")
    expect(page.locator("#rows li")).to_contain_text("dogbo,")
    expect(page.locator("[aria-label='Edit r70']")).to_be_focused()
    assert site.answers()["r70"] == ("dog", "bo")


def test_a_thumbnail_leads_to_its_answer(site, tab, tmp_path):
    site.serve(tmp_path, pictures(tmp_path))
    page = tab()
    name = answer(page, "n")
    page.click("#types img")
    expect(page.locator("dialog #last")).to_contain_text("none of these")
    expect(page.locator("dialog #stage img")).to_be_visible()
    check_page(page)
    page.click("dialog .choice >> nth=2")
    expect(page.locator("#rows strong")).to_have_text("2")
    assert site.answers()[name][0] == "2"


def test_the_grid_confirms_all_but_the_marked(site, tab, tmp_path):
    probs = [[0.6, 0.3, 0.1]] * 4 + [[0.1, 0.8, 0.1]] * 2
    site.serve(
        tmp_path, Outputs(probs=probs, input=list("abcdef"), classes=["cat", "dog", "fox"]), method="gini"
    )
    page = tab("/pools/main/grid")
    expect(page.locator("#accept")).to_be_enabled()
    page.click(".tile:text-is('b'), .tile:has(:text-is('b'))")
    expect(page.locator("#accept")).to_contain_text("Confirm 3 as cat, and correct 1")
    check_page(page)
    page.dblclick("#accept")
    assert on_stage(page) == "1"
    page.keyboard.press("3")
    expect(page.locator("#saved")).to_have_text("Saved 4 answers, with 1 fault.")
    expect(page.locator("#accept:enabled")).to_contain_text("Confirm 2 as dog")
    assert {name: label for name, (label, _) in site.answers().items()} == {
        "0": "cat",
        "1": "fox",
        "2": "cat",
        "3": "cat",
    }

    page.keyboard.press("u")
    expect(page.locator("#accept:enabled")).to_contain_text("Confirm 4 as cat")
    assert site.answers() == {}
    for key in ("ArrowRight", "Space", "Space", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#saved")).to_have_text("Saved 4 answers, with 0 faults.")


@on_phone
def test_a_slice_leads_to_more_of_its_inputs(site, tab, tmp_path):
    pool, inside = planted("attribute", 0, 1500)
    site.serve(tmp_path, pool.without_labels(), method="gini")
    site.campaign.record({name: int(pool.labels[int(name)]) for name in site.campaign.audit(900)})
    page = tab("/pools/main/slices")
    expect(page.locator(".slice h2").first).to_contain_text("s7")
    check_page(page)
    tab_to(page, "text=Label more of these")
    page.keyboard.press("Enter")
    names = [answer(page, "Enter") for _ in range(3)]
    assert inside[pool.rows(names)].all()

    page.click(".notice a")
    page.click("text=Review its answers >> nth=0")
    expect(page.locator("#range")).to_contain_text(f"of {inside[pool.rows(site.answers())].sum()}")


def test_a_suspect_label_is_changed(site, tab, tmp_path):
    probs = [[0.9, 0.1], [0.02, 0.98], [0.3, 0.7]]
    site.serve(
        tmp_path,
        Outputs(probs=probs, input=["purrs", "barks", "sits"], classes=["cat", "dog"], labels=[0, 0, 1]),
    )
    page = tab("/pools/main/suspects")
    expect(page.locator("#rows li").first).to_contain_text("barks")
    tab_to(page, "[aria-label='Change to dog for 1']")
    page.keyboard.press("Enter")
    expect(page.locator("#rows li").first).to_contain_text("right dog")
    assert site.answers()["1"][0] == "dog"
    check_page(page)


@on_phone
@pytest.mark.parametrize("path", ["/api", "/results", "/nowhere"])
def test_the_plain_pages_are_accessible_in_the_dark(tab, path):
    page = tab(path)
    tab_to(page, ".theme")
    page.keyboard.press("Enter")
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")
    check_page(page)
