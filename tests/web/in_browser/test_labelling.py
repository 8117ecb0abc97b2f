"""The labelling page records what was answered, by whom, and nothing else."""

from playwright.sync_api import expect

from faultsift.outputs.table import Outputs
from faultsift.web.labelling import api
from tests.web.in_browser.acting import (
    MARKUP,
    answer,
    check_page,
    download,
    on_desktop,
    on_phone,
    on_stage,
    pictures,
    sign,
    tab_to,
    texts,
)


def test_every_answer_by_keyboard_alone(site, tab, tmp_path):
    ids = [f"{MARKUP}{row}" for row in range(6)]
    attributes = {MARKUP: [MARKUP] * 6, "stars": [4.5] * 6}
    pool = Outputs(
        probs=[[0.5, 0.3, 0.2]] * 6, ids=ids, input=ids, classes=["cat", "dog", MARKUP], attributes=attributes
    )
    site.serve(tmp_path, pool)
    page = tab()
    tab_to(page, "#by")
    page.keyboard.type("Susan 12")  # each of these is a shortcut elsewhere
    page.keyboard.press("Enter")
    expect(page.locator(".attributes")).to_have_text(f"{MARKUP}{MARKUP}stars4.5")
    steps = [
        (["Enter"], "cat"),
        ("2", "dog"),
        (["/", *"img", "Enter"], MARKUP),
        ("n", "none of these"),
        ("s", "unsure"),
    ]
    given = {answer(page, *keys): label for keys, label in steps}
    expect(page.locator("#types")).to_contain_text(f"{MARKUP} taken for cat")
    check_page(page)

    slip = answer(page, "3")
    expect(page.locator("#stage")).to_contain_text("1 input was skipped")
    page.keyboard.press("u")
    assert on_stage(page) == slip
    given[answer(page, "1")] = "cat"
    tab_to(page, "#stage a")
    page.keyboard.press("Enter")
    again = answer(page, "2")
    assert given[again] == "unsure"
    expect(page.locator("#stage")).to_contain_text("Every input has an answer")
    expect(page.locator("#faults")).to_have_text("4")
    rows = {row["id"]: (row["label"], row["by"]) for row in download(page, "#export")}
    assert rows == {name: (label, "Susan 12") for name, label in {**given, again: "dog"}.items()}


@on_desktop
def test_each_tab_keeps_its_name_and_leaves_the_others_work_alone(site, tab, tmp_path):
    site.serve(tmp_path, texts(3))
    ada = tab()
    sign(ada, "ada")
    first = on_stage(ada)
    bo = tab()
    sign(bo, "bo")
    bo.click("text=Take them over")
    assert answer(bo, "2") == first
    ada.keyboard.press("1")
    expect(ada.locator("#alert")).to_contain_text(
        f"not saved: since you saw '{first}', bo has answered 'dog'"
    )

    ada.reload()
    expect(ada.locator("#stage")).to_contain_text("Nothing is free")
    expect(ada.locator("#by")).to_have_value("ada")
    assert [lease.by for lease in site.campaign.leases().values()] == ["bo", "bo"]
    site.campaign.record({first: "fox"}, by="cy")
    bo.keyboard.press("u")
    expect(bo.locator("#alert")).to_contain_text("Nothing was undone")
    assert site.answers() == {first: ("fox", "cy")}


@on_phone
def test_an_idle_labeller_is_told_that_the_input_has_gone(site, tab, tmp_path, monkeypatch):
    site.serve(tmp_path, texts())
    monkeypatch.setattr(api, "LEASE", 1e-6)
    page = tab()
    gone = on_stage(page)
    assert gone in site.campaign.next(3, by="bo")
    page.click("#confirm")
    expect(page.locator("#alert")).to_contain_text(f"'{gone}' has gone to bo")
    page.keyboard.press("Enter")
    assert list(site.answers()) == [] and answer(page, "1") != gone


@on_desktop
def test_another_pool_refuses_the_old_tab(site, tab, tmp_path):
    site.serve(tmp_path, texts())
    page = tab()
    on_stage(page)
    site.serve(tmp_path, texts(seed=1), name="other.parquet")
    page.keyboard.press("1")
    expect(page.locator("#alert")).to_contain_text("not saved. The server now holds another pool")
    assert site.answers() == {}


def test_one_gesture_gives_one_answer(site, tab, tmp_path):
    site.serve(tmp_path, texts())
    page = tab()
    clicked = on_stage(page)
    page.dblclick(".choice >> nth=1")
    expect(page.locator("#last")).to_contain_text(f"Saved {clicked}:")
    held = on_stage(page)
    tab_to(page, "#confirm")
    for _ in range(5):
        page.keyboard.down("Enter")  # all but the first are repeats
    page.keyboard.up("Enter")
    last = answer(page, "3")
    assert list(site.answers()) == [clicked, held, last]


def test_a_picture_is_answered_only_once_it_is_seen(site, tab, tmp_path):
    site.serve(tmp_path, pictures(tmp_path, 2))
    site.fail("hang", "/images/")
    page = tab()
    expect(page.locator("#stage")).to_contain_text("Loading")
    for key in ("1", "Enter", "s"):
        page.keyboard.press(key)
    site.mend()
    seen = answer(page, "2")
    assert site.answers().keys() == {seen}

    site.fail("drop", "/images/", 50)
    page.reload()
    expect(page.locator("#alert")).to_contain_text("A picture did not arrive")
    site.mend()
    expect(page.locator("#stage img")).to_have_js_property("naturalWidth", 28)
    (tmp_path / f"{on_stage(page)}.png").write_text("no picture")
    page.reload()
    expect(page.locator("#stage")).to_contain_text("no image that can be read")


@on_phone
def test_after_a_lost_reply_the_page_and_the_file_agree(site, tab, tmp_path):
    site.serve(tmp_path, texts())
    page = tab()
    lost = on_stage(page)
    site.fail("lose", "/answers", 50)
    page.keyboard.press("2")
    expect(page.locator("#alert")).to_contain_text("Your answer is not saved yet")
    page.keyboard.press("s")
    expect(page.locator("#last")).to_have_text("Saving…")
    site.mend()
    expect(page.locator("#last")).to_contain_text(f"Saved {lost}: dog")
    skipped = answer(page, "s")
    assert {name: label for name, (label, _) in site.answers().items()} == {lost: "dog", skipped: "unsure"}


@on_desktop
def test_a_hung_server_is_reported_and_tried_again(site, tab, tmp_path):
    site.serve(tmp_path, texts())
    page = tab()
    name = on_stage(page)
    site.fail("hang", "/answers")
    page.keyboard.press("3")
    expect(page.locator("#alert")).to_contain_text("not answering")
    page.click("#retry")
    site.mend()
    expect(page.locator("#last")).to_contain_text(f"Saved {name}: fox")
    page.click("#undo")
    assert on_stage(page) == name and site.answers() == {}


@on_desktop
def test_no_figure_is_shown_before_the_labels_support_it(site, tab, tmp_path):
    site.serve(tmp_path, texts(600))
    site.campaign.record(dict.fromkeys(site.campaign.audit(1), "cat"))
    page = tab()
    expect(page.locator("#audit")).to_contain_text("Too few for an estimate")
    expect(page.locator("#accuracy, #left")).to_have_text(["–", "–"])

    site.campaign.record(dict.fromkeys(site.campaign.audit(99), "cat"))
    answer(page, "Enter")
    watched = site.campaign.accuracy(anytime=True)
    expect(page.locator("#accuracy")).to_have_text(f"{watched.value:.1%}")
    expect(page.locator("#accuracy-range")).to_have_text(watched.bounds_text())
