import os
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import Keyboard, Page, expect

from tests.browser import DESKTOP, PHONE, chromium, firefox
from tests.web.serving import running_site

PATIENCE = 60_000


@pytest.fixture(scope="package")
def browser():
    expect.set_options(timeout=PATIENCE)
    with (firefox if os.environ.get("FAULTSIFT_TEST_BROWSER") == "firefox" else chromium)() as browser:
        yield browser


@pytest.fixture(scope="package")
def site(tmp_path_factory):
    with running_site(tmp_path_factory.mktemp("site")) as site:
        yield site


@pytest.fixture(params=[DESKTOP, PHONE], ids=["desktop", "phone"])
def viewport(request):
    return request.param


@pytest.fixture(params=[False, True], ids=["quick", "slow"])
def slow(request, site, monkeypatch):
    """A slow server answers nothing from a key, a click or a page's opening until the test next waits.

    So each further gesture meets the page with all its requests still open, and no time is spent asleep.
    """

    def precede(owner, name, first):
        act = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *args, **more: (first(*args), act(*args, **more))[1])

    def hold(*_):
        site.answering.clear()

    def reach(page, selector):
        if not page.locator(selector).and_(page.locator(":visible:not(:disabled)")).count():
            expect(page.locator(selector).first).to_be_enabled()
        hold()

    if request.param:
        for owner, name in [(Keyboard, "press"), (Keyboard, "type"), (Page, "goto"), (Page, "go_back")]:
            precede(owner, name, hold)
        precede(Page, "click", reach)
        precede(type(expect), "__call__", lambda *_: site.answering.set())
    return request.param


@pytest.fixture
def tab(browser, site, viewport):
    """Opens tabs of one browser. None may raise, show a dialog, break its policy or ask another machine."""
    troubles = []

    def open_tab(path="/"):
        page = context.new_page()
        page.on("pageerror", lambda error: troubles.append(error))
        page.on("dialog", lambda dialog: troubles.append(dialog.message) or dialog.dismiss())
        page.on("console", lambda line: "Security" in line.text and troubles.append(line.text))
        page.on("request", lambda r: urlsplit(r.url).hostname in ("127.0.0.1", None) or troubles.append(r))
        page.goto(site.address + path if path.startswith("/") else path)
        return page

    with browser.new_context(viewport=viewport) as context:
        context.set_default_timeout(PATIENCE)
        yield open_tab
        site.mend()
    assert not troubles
