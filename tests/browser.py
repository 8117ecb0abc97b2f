"""Real browsers and an accessibility checker, for the tests of pages."""

import shutil
from contextlib import contextmanager

import pytest

DESKTOP = {"width": 1280, "height": 800}
PHONE = {"width": 390, "height": 844}
_UNUSED = (
    # These start a process or a frame for every tab or page, which is two fifths of a short test's time.
    *("SpareRendererForSitePerProcess", "RenderDocument", "ProactivelySwapBrowsingInstance"),
    *("WebUIOmniboxPopup", "WebUIOmniboxAimPopup"),
    # The flag replaces Playwright's own, which has these.
    *("PaintHolding", "Translate", "OptimizationHints", "MediaRouter", "HttpsUpgrades"),
    *("DestroyProfileOnBrowserClose", "AvoidUnnecessaryBeforeUnloadCheckSync"),
)


def chromium():
    flags = ["--disable-gpu", "--disable-software-rasterizer", f"--disable-features={','.join(_UNUSED)}"]
    return _launched("chromium", ["chromium", "chromium-browser", "google-chrome"], args=flags)


def firefox():
    """Through WebDriver BiDi. Playwright 1.62 drives Firefox 153, and 1.66 needs a later one."""
    return _launched("firefox", ["firefox-esr", "firefox"], channel="moz-firefox")


@contextmanager
def _launched(engine, commands, **options):
    from playwright.sync_api import sync_playwright

    path = next(filter(None, map(shutil.which, commands)), None)
    if path is None:
        pytest.skip(f"{engine} is not installed")
    with sync_playwright() as playwright:
        browser = getattr(playwright, engine).launch(executable_path=path, **options)
        yield browser
        browser.close()


def serious_violations(page):
    """What axe-core rates serious or critical on the page as it stands: each rule, with its first element."""
    from axe_playwright_python.sync_playwright import Axe

    return [
        f"{violation['id']}: {violation['nodes'][0]['html']}: {violation['nodes'][0]['failureSummary']}"
        for violation in Axe().run(page).response["violations"]
        if violation["impact"] in ("serious", "critical")
    ]
