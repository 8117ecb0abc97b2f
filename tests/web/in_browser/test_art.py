from playwright.sync_api import expect

from tests.web.in_browser.acting import check_page, download, on_desktop, tab_to


def retype(page, selector, text):
    page.click(selector)
    page.keyboard.press("Control+a")
    page.keyboard.type(text)


@on_desktop
def test_a_run_outlasts_a_failed_poll_and_the_next_ones_cancellation(site, tab):
    page = tab("/art")
    retype(page, "[data-option=k]", "5")
    retype(page, "[name=failure_rate]", "0.00001")
    page.keyboard.press("Enter")
    expect(page.locator("#alert")).to_contain_text("the limit in dimension 2")

    retype(page, "[name=failure_rate]", "0.02")
    tab_to(page, "[name=program]")
    page.keyboard.type("tanh-n")
    retype(page, "[name=program_runs]", "1")
    retype(page, "[name=budget]", "20")
    page.click("#run")
    expect(page.locator("#busy")).to_be_visible()
    site.fail("drop", "/api/art/experiments", 50)
    expect(page.locator("#alert")).to_contain_text("cannot be reached")
    site.mend()
    expect(page.locator(".figure", has_text="Kill rate")).to_contain_text("in 20 tests of tanh-narrow")
    expect(page.locator("#findings")).to_contain_text("over 1 run,")
    (row,) = download(page, "#summary")
    assert row["Algorithm"] == "fscs:k=5" and 0.55 < float(row["Fr"]) < 0.85
    assert [row["Tests"] for row in download(page, "#kills")] == ["1", "2", "5", "10", "20"]

    retype(page, "[name=failure_rate]", "0.0001")
    page.click("#run")
    other = tab("/art/compare")
    other.click("[aria-label='Cancel fscs:k=5']")
    expect(page.locator("#alert")).to_contain_text("cancelled")
    expect(page.locator(".figure", has_text="Kill rate")).to_be_visible()

    other.click("#experiments li:has(.held) a")
    expect(other.locator(".figure", has_text="Kill rate")).to_be_visible()
    expect(other.locator("[name=failure_rate]")).to_have_value("0.02")


def test_compare_keeps_its_form_and_marks_the_best(tab):
    page = tab("/art/compare")
    page.click("[aria-label='Remove quasi-random']")
    page.keyboard.type("rrt")  # into the list that took the focus
    expect(page.locator("#chosen select >> nth=2")).to_have_value("rrt")
    page.click("[aria-label='Remove rrt'] >> nth=0")
    page.click("[aria-label='Remove fscs']")
    page.click("#add")
    tab_to(page, "#chosen li:last-child select")
    page.keyboard.type("random")
    retype(page, "[name=runs]", "300")
    fields = page.locator("#chosen label").all_inner_texts()
    page.click("nav >> text=Results")
    expect(page.locator("h2")).to_have_text("No report yet")
    page.evaluate("history.back()")

    expect(page.locator("#chosen select >> nth=1")).to_have_value("random")
    assert page.locator("#chosen label").all_inner_texts() == fields
    page.click("#run")
    expect(page.locator(".figure")).to_contain_text("Best on the block patternrrt")
    expect(page.locator("tr:has(strong) td >> nth=0")).to_have_text("rrt")
    expect(page.locator(".plot .main-svg .bars")).to_have_count(2)
    check_page(page)
