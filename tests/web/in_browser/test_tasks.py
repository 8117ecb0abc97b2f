"""Every task's way of answering."""

from playwright.sync_api import expect

from faultsift.core.plugins import load_plugins
from faultsift.outputs.table import Outputs
from tests.plugins import DICTATION, forget_plugins_later
from tests.web.in_browser.acting import MARKUP, answer, check_page, on_stage


def test_verdicts_with_spans_marked_and_all_else_as_text(site, tab, tmp_path):
    replies = {"Ada Lovelace wrote": "[Ada Lovelace](PER) wrote", "Link?": f"[here](there) {MARKUP}"}
    site.serve(tmp_path, Outputs(input=list(replies), output=list(replies.values()), ids=["tagged", "chat"]))
    page = tab()
    for _ in replies:
        if on_stage(page) == "tagged":
            expect(page.locator("#stage mark")).to_have_text("Ada LovelacePER")
            answer(page, "Enter")
        else:
            expect(page.locator("#stage")).to_contain_text(replies["Link?"])
            check_page(page)
            answer(page, "/", *"flat", "Tab", *"no", "Enter", "f")
    kept = {one.id: (one.label, one.note, one.correction) for one in site.campaign.labels()}
    assert kept == {"tagged": ("pass", None, None), "chat": ("fail", "flat", "no")}


def test_both_models_get_a_verdict(site, tab, tmp_path):
    site.serve(tmp_path, Outputs(input=["2+2"], output=["4"]), baseline=Outputs(input=["2+2"], output=["5"]))
    page = tab()
    page.click("#confirm")
    expect(page.locator("#alert")).to_contain_text("baseline's output first")
    page.click("#retry")
    answer(page, "4", "p")
    expect(page.locator("#fixed")).to_have_text("1")

    expect(page.locator("#stage")).to_contain_text("All done")
    page.keyboard.press("3")  # meant for an input that has gone
    expect(page.locator("#old button").first).to_have_attribute("aria-pressed", "false")


def test_a_text_is_edited_from_the_models_own_beside_a_chat(site, tab, tmp_path, monkeypatch):
    forget_plugins_later(monkeypatch)
    load_plugins([DICTATION])
    chat = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Say it \ud83d"}]
    site.serve(tmp_path, Outputs(task="dictation", input=[chat] * 2, output=["a cat", "the cat"]))
    page = tab()
    on_stage(page)
    expect(page.locator("#stage")).to_contain_text("systemBe brief.userSay it ?")
    check_page(page)
    answer(page, "Enter")
    answer(page, "Control+a", "Backspace", *"sun", "Enter")
    assert [one.fault for one in site.campaign.labels()] == [False, True]
    assert site.campaign.labels()[1].label == "sun"


def test_a_number_is_typed_and_a_word_is_refused(site, tab, tmp_path):
    site.serve(tmp_path, Outputs(value=[3.5, 3.5], tolerance=1, attributes={"rooms": [4, 5]}))
    page = tab()
    first = on_stage(page)
    expect(page.locator("#stage")).to_contain_text("3.5")
    check_page(page)
    page.keyboard.type("ten\n")
    expect(page.locator("#alert")).to_contain_text("'ten' is not a number")
    page.keyboard.press("Enter")
    assert answer(page, *"-1", "Enter") == first
    expect(page.locator("#last")).to_contain_text("fault")
    second = answer(page, *"4.25", "Enter")
    assert [(one.id, one.label, one.fault) for one in site.campaign.labels()] == [
        (first, "-1", True),
        (second, "4.25", False),
    ]


def test_classes_are_toggled_beside_the_original(site, tab, tmp_path):
    attributes = {"original": ["a good film"] * 3}
    inputs = ["a god film", "a good flim", "A good film"]
    site.serve(
        tmp_path,
        Outputs(
            probs=[[0.9, 0.2, 0.6]] * 3,
            task="multilabel",
            classes=["joy", "fear", "awe"],
            input=inputs,
            attributes=attributes,
        ),
    )
    page = tab()
    expect(page.locator("#stage mark")).to_have_count(2)
    check_page(page)
    for keys in (["Enter"], ["1", "/", *"fe", "Enter", "Enter"], ["n"]):
        answer(page, *keys)
    kept = [(one.label, one.fault) for one in site.campaign.labels()]
    assert kept == [("joy; awe", False), ("fear; awe", True), ("none of these", True)]
