import pytest

from faultsift.reporting.page import render_report
from faultsift.reporting.section import HEADLINE, Claim, heatmap, table
from tests.browser import DESKTOP, PHONE, chromium, serious_violations
from tests.reporting.sample import MARKUP, SECTION

LONG = "Chesapeake Bay retriever, of the family Canidae"
VERDICTS = ("held", "held", "partly", "not tested")
SECOND = SECTION.model_copy(
    update={
        "key": "second",
        "title": "A paper",
        "finding": "",
        "summary": "APFD* again, and RAUC for the first time.",
        "claims": [Claim(claim=LONG * 2, paper=LONG, ours=LONG, verdict=verdict) for verdict in VERDICTS],
        "blocks": [
            table("rankers", "Rankers", ({"Ranker": f"ranker {n}", "Score": n} for n in range(25))),
            heatmap("confusions", "Confusions", "", "", {LONG: {LONG: 1, "b": 2}, "b": {LONG: 3, "b": 4}}),
            SECTION.blocks[2].model_copy(update={"key": HEADLINE, "tab": ""}),
        ],
    }
)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser, tmp_path):
    """Opens the page, which must ask for nothing and raise no error or dialogue."""
    path, trouble = tmp_path / "report.html", []
    path.write_text(render_report([SECTION, SECOND], title=MARKUP, subtitle=""))

    def visit(viewport, **options):
        page = browser.new_page(viewport=viewport, **options)
        page.on("pageerror", trouble.append)
        page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: request.url.startswith("http") and trouble.append(request.url))
        page.goto(path.as_uri())
        page.wait_for_selector("#findings .main-svg")
        return page

    yield visit
    assert trouble == []


def test_the_page_opens_with_its_findings_and_keeps_markup_as_text(visit):
    page = visit(DESKTOP)
    assert page.locator("#findings > p").all_text_contents() == [
        f"{MARKUP}. {MARKUP} won on APFD*. Of 1 claim in its paper, none held and 1 did not hold.",
        "A paper. Of 4 claims in its paper, 2 held, 1 held partly and 1 went untested.",
    ]
    assert page.locator("#findings .plot").bounding_box()["y"] < DESKTOP["height"] / 2
    assert page.locator(".terms dt").all_text_contents() == ["APFD*", "ranker", "RAUC"]
    assert page.locator("#second .terms dt").all_text_contents() == ["RAUC"]
    assert page.locator("h1").text_content() == page.locator("blockquote ins").text_content() == MARKUP
    assert page.locator("blockquote del").text_content() == "good"
    assert page.locator("#second .scroll").first.evaluate("box => box.scrollHeight <= box.clientHeight")


def test_the_keyboard_reaches_everything_and_both_themes_are_accessible(visit):
    page = visit(DESKTOP, color_scheme="light")

    def tab_to(selector, key="Shift+Tab"):
        for _ in range(40):
            page.keyboard.press(key)
            if page.locator(f"{selector}:focus").count():
                return
        pytest.fail(f"Tab never reaches {selector}")

    tab_to(".every-series input", "Tab")
    lines = page.locator("#sample .scatterlayer .trace")
    assert page.locator("#sample .legendtext").first.text_content() == MARKUP
    before = lines.count()
    page.keyboard.press("Space")
    lines.nth(before).wait_for(state="attached")
    tab_to('[role="tab"]')
    page.keyboard.press("ArrowRight")
    assert page.locator(':focus[aria-selected="true"]').text_content() == "second"
    page.locator("#sample .boxlayer .trace").wait_for()
    assert serious_violations(page) == []
    tab_to(".theme")
    page.keyboard.press("Enter")
    assert page.locator("html").get_attribute("data-theme") == "dark"
    assert serious_violations(page) == []


def test_on_a_phone_nothing_is_cut_off_and_a_swipe_over_a_chart_scrolls(visit):
    page = visit(PHONE, has_touch=True, is_mobile=True)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    boxes = [cell.bounding_box() for cell in page.locator(".claims td").all()]
    assert all(box["x"] + box["width"] <= PHONE["width"] for box in boxes)

    page.locator("#findings .plot").scroll_into_view_if_needed()
    box, start = page.locator("#findings .nsewdrag").bounding_box(), page.evaluate("scrollY")
    x, y, touch = (
        box["x"] + box["width"] / 2,
        box["y"] + box["height"] - 10,
        page.context.new_cdp_session(page),
    )
    for step, event in enumerate(["touchStart", *["touchMove"] * 6]):
        touch.send("Input.dispatchTouchEvent", {"type": event, "touchPoints": [{"x": x, "y": y - 25 * step}]})
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    page.wait_for_function(f"scrollY > {start + 80}", timeout=5000)

    plot = page.locator("#second .heatmap .plot")
    plot.scroll_into_view_if_needed()
    name = plot.locator(".ytick text").first
    assert name.text_content().replace(" ", "") == LONG.replace(" ", "")
    assert name.bounding_box()["x"] >= plot.bounding_box()["x"]
    assert serious_violations(page) == []


def test_paper_gets_every_chart_of_every_tab(visit):
    page = visit(DESKTOP, color_scheme="dark")
    page.evaluate("""addEventListener("beforeprint", () => {
      const drawn = [...document.querySelectorAll(".plot")].map((plot) => plot.querySelector(".trace, .hm"));
      window.onPaper = [document.documentElement.dataset.theme, drawn.map((mark) => mark?.checkVisibility())];
    })""")
    page.pdf()
    assert page.evaluate("onPaper") == ["light", [True] * 7]
    assert page.locator("html").get_attribute("data-theme") == "dark"
    assert page.get_by_role("tabpanel").count() == 1
