"""What a person does on a page."""

import csv
import io

import pytest
from PIL import Image
from playwright.sync_api import expect

from faultsift.outputs.table import Outputs
from tests.browser import DESKTOP, PHONE, serious_violations
from tests.pools import made_up

MARKUP = "</script><img src=x onerror=alert(1)><b>"

on_desktop = pytest.mark.parametrize("viewport", [DESKTOP], ids=["desktop"])
on_phone = pytest.mark.parametrize("viewport", [PHONE], ids=["phone"])
"""For a test that does not depend on the screen. Any other runs at both widths."""


def texts(size=30, classes=("cat", "dog", "fox"), seed=0, **columns):
    """Inputs r0, r1, …, whose texts name them."""
    ids = [f"r{row}" for row in range(size)]
    probs = made_up(size, len(classes), seed).probs
    return Outputs(
        probs=probs, ids=ids, input=[f"text of {name}." for name in ids], classes=classes, **columns
    )


def pictures(folder, size=6, classes=3):
    for row in range(size):
        Image.new("L", (28, 28), 8 * row).save(folder / f"{row}.png")
    return made_up(size, classes, labelled=False, input=[f"{row}.png" for row in range(size)])


def on_stage(page):
    """The id of the input that can be answered, once there is one."""
    expect(page.locator("#skip")).to_be_enabled()
    return page.locator("#id").inner_text()


def answer(page, *keys):
    """Press keys on the input that is shown, and return its id once the answer is saved."""
    name = on_stage(page)
    for key in keys:
        page.keyboard.press(key)
    expect(page.locator("#last")).to_contain_text(f"Saved {name}:")
    return name


def sign(page, name):
    page.click("#by")
    page.keyboard.press("Control+a")
    page.keyboard.type(name)
    page.keyboard.press("Enter")


def tab_to(page, selector):
    """Reach an element with the Tab key alone."""
    expect(page.locator(selector).first).to_be_enabled()
    for _ in range(80):
        page.keyboard.press("Tab")
        if page.locator(selector).first.evaluate("it => it === document.activeElement"):
            return
    raise AssertionError(f"Tab never reaches {selector}")


def download(page, link):
    text = page.locator(link).evaluate("link => fetch(link.href).then(reply => reply.text())")
    return list(csv.DictReader(io.StringIO(text)))


def check_page(page):
    """It fits the screen's width, shows users' markup as text, and passes the accessibility checker."""
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert page.locator("main img[src=x], main b").count() == 0
    assert not (violations := serious_violations(page)), violations
