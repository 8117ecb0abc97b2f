"""From an upload to a verdict, with default settings and the pages' own advice, against a known truth."""

import json

import numpy as np
import pandas as pd
from PIL import Image
from playwright.sync_api import expect

from faultsift.outputs.blindness import Blindness
from faultsift.outputs.table import Outputs
from tests.web.in_browser.acting import MARKUP, answer, check_page, on_desktop, on_phone, on_stage, texts

_NEXT = """last => {
  const name = document.getElementById("id")?.textContent;
  if (document.querySelector("#stage a[href$=decide]")) return {};
  return name && name !== last && !document.getElementById("answers")?.disabled && { name };
}"""


def upload(page, path):
    page.set_input_files("#file", path)
    page.click("#start")


def require(page, bar, **choices):
    expect(page.locator("#add")).to_be_enabled()
    for name, label in choices.items():
        page.select_option(f"[name={name.rstrip('_')}]", label=label)
    page.fill("[name=bar]", bar)
    page.keyboard.press("Enter")
    expect(page.locator("[name=bar]")).to_have_value("")


def settle(page, keys):
    """Answer with `keys(id)` until the page says to stop. Returns how many inputs that took."""
    page.click("text=Label what settles this")
    answered = [None]
    while name := page.wait_for_function(_NEXT, arg=answered[-1], polling=20).json_value().get("name"):
        for key in keys(name):
            page.keyboard.press(key)
        answered.append(name)
    page.click("#stage >> text=See the decision")
    return len(answered) - 1


def interval(page, number=0):
    found = page.request.get(page.url.replace("/pools", "/api/pools").replace("/decide", "/decision")).json()
    return found["checks"][number]["interval"]["low"], found["checks"][number]["interval"]["high"]


def chats(path, fails, **columns):
    rows = (
        {
            "id": f"q{row}",
            "messages": [
                {"role": "system", "content": "You are the help desk of a shop. " * 40},
                {"role": "user", "content": f"Where is order {row}? {MARKUP}"},
            ],
            "output": "I refuse to say." if fail else f"Order {row} is on its way.",
        }
        | {name: values[row] for name, values in columns.items()}
        for row, fail in enumerate(fails)
    )
    path.write_text("\n".join(map(json.dumps, rows)))
    return path


@on_desktop
def test_an_accurate_filter_fails_on_the_recall_of_its_rare_class(site, tab, tmp_path):
    rng = np.random.default_rng(0)
    hate = np.arange(300) < 24
    scores = 1 / (1 + np.exp(-rng.normal(np.where(hate, -0.3, -4), 0.9)))
    recall = np.mean(scores[hate] > 0.5)
    assert recall < 0.5 and np.mean((scores > 0.5) == hate) > 0.9
    table = pd.DataFrame({"text": [f"post {row}" for row in range(300)], "ok": 1 - scores, "hate": scores})
    table.to_csv(tmp_path / "posts.csv", index_label="id")
    site.serve(tmp_path)
    upload(page := tab(), tmp_path / "posts.csv")

    page.click("text=Say what the model must reach")
    require(page, "80", metric="recall", class_="hate")
    expect(page.locator("#checks")).to_contain_text("Recall of hate is at least 80%")
    spent = settle(page, lambda name: "2" if hate[int(name)] else "1")

    expect(page.locator("#verdict")).to_have_text("Fail")
    low, high = interval(page)
    assert low <= recall <= high < 0.8 and spent < 150
    expect(page.locator("#curves .legendtext")).to_have_text(["Precision", "Recall"])
    check_page(page)
    page.click("text=Remove")
    expect(page.locator("#verdict")).to_have_text("Is the model good enough?")


@on_phone
def test_a_chat_model_passes_although_its_grader_is_too_harsh(site, tab, tmp_path):
    rows = np.arange(120)
    fails, graded = rows % 12 == 0, rows % 3 > 0  # the grader passes 67 %, and people 92 %
    grades = [{"judge": "pass" if one else "fail"} for one in graded]
    reasons = [{"judge": "It helps." if one else "It declines."} for one in graded]
    site.serve(tmp_path)
    upload(page := tab(), chats(tmp_path / "replies.jsonl", fails, grades=grades, reasons=reasons))
    expect(page.locator("aside")).to_contain_text("Pass rate")
    expect(page.locator("#stage .others")).to_contain_text("fail: It declines.")
    expect(page.locator("#stage .asking")).to_be_in_viewport()
    expect(page.locator("#stage details .text")).to_be_hidden()
    check_page(page)

    page.click("text=Say what the model must reach")
    require(page, "70%")
    spent = settle(page, lambda name: "f" if fails[int(name[1:])] else "p")

    expect(page.locator("#verdict")).to_have_text("Pass")
    low, high = interval(page)
    assert 0.7 <= low <= 1 - fails.mean() <= high and spent < 90
    expect(page.locator("#graders")).to_contain_text("Good outputs that judge fails")
    expect(page.locator("#modes")).to_contain_text("declines")
    check_page(page)


@on_desktop
def test_a_new_prompt_that_breaks_more_than_it_fixes_fails(site, tab, tmp_path):
    rows = np.arange(120)
    old, new = rows % 40 == 1, rows % 5 == 0
    site.serve(tmp_path)
    upload(page := tab(), chats(tmp_path / "new.jsonl", new))
    page.click("text=other pools")
    page.click("summary")
    with page.expect_file_chooser() as chooser:
        page.click("text=Choose a baseline")
    chooser.value.set_files(chats(tmp_path / "old.jsonl", old))

    page.click(".tabs >> text=Decide")
    page.fill("[name=bar]", "0.5")
    expect(page.locator("[name=bar]")).to_have_js_property("validationMessage", "Write 0.5% or 50%.")
    require(page, "2")
    expect(page.locator("#checks")).to_contain_text("Pass rate trails the baseline by at most 2%")
    spent = settle(page, lambda name: "43"[not old[int(name[1:])]] + "fp"[not new[int(name[1:])]])

    expect(page.locator("#verdict")).to_have_text("Fail")
    low, high = interval(page)
    assert low - 1e-9 <= old.mean() - new.mean() <= high + 1e-9 and spent <= np.sum(old != new)


@on_desktop
def test_a_blind_labeller_must_name_the_class(site, tab, tmp_path):
    site.serve(tmp_path, texts(), method="random")
    page = tab()
    on_stage(page)
    page.click("#blind")
    expect(page.locator(".tabs a")).to_have_text(["Label", "Decide", "Review"])
    name = answer(page, "Enter", "3")
    assert site.answers()[name][0] == "fox" and len(site.answers()) == 1
    expect(page.locator("#last .badge")).to_have_text("labelled")
    expect(page.locator("#choices")).not_to_contain_text("%")
    check_page(page)
    page.click(".tabs >> text=Review")
    expect(page.locator("#rows .cell > small:first-child")).to_have_text([name, "Answer"])


@on_phone
def test_blind_boxes_and_words_start_empty_and_enter_does_not_save_that(site, tab, tmp_path):
    Image.new("RGB", (100, 100)).save(tmp_path / "a.png")
    given = {"input": ["a.png"], "attributes": {"explanation": ["a zebra"]}}
    said = [{"boxes": [[10, 10, 50, 50]], "labels": [0], "scores": [0.9]}]
    for pool, keys, label in [
        (Outputs(task="detection", boxes=said, classes=["cat"], **given), "a", "cat at 40,40 size 20x20"),
        (Outputs(task="transcript", output=["a zebra"], **given), "ant", "ant"),
    ]:
        site.serve(tmp_path, pool, name=f"{pool.task.name}.parquet")
        site.app.state.store.blind = Blindness()
        on_stage(page := tab())
        expect(page.locator(".box")).to_have_count(0)
        assert "zebra" not in page.content()
        answer(page, "Enter", *keys, "Enter")
        assert site.answers()["0"][0] == label


@on_desktop
def test_a_chat_stands_with_its_grade_and_other_replies_and_the_gates_bar(site, tab, tmp_path):
    chat = [{"role": "system", "content": "Be brief. " * 50}, {"role": "user", "content": "Who?"}]
    pool = Outputs(input=[chat], output=["Ada."], grades={"judge": [0]}, reasons={"judge": ["It was Bo."]})
    for name in ("Bo", "Cy"):
        pool = pool.with_opinion(Outputs(input=[chat], output=[f"{name}."]), name.lower())
    site.serve(tmp_path, pool)
    site.campaign.decide(accuracy=0.9)
    page = tab()
    for words in ("Who?", "Ada.", "fail: It was Bo.", "Bo.", "Cy."):
        expect(page.locator("#stage").get_by_text(words, exact=True)).to_be_in_viewport(ratio=1)
    page.click("text=See the decision")
    expect(page.locator("#checks")).to_contain_text("Pass rate is at least 90%")
    page.click("text=Remove")
    expect(page.locator("#verdict")).to_have_text("Is the model good enough?")


@on_desktop
def test_the_advised_search_finds_a_slice_of_confident_faults(site, tab, tmp_path):
    rng = np.random.default_rng(0)
    shop, doubt = rng.integers(12, size=600), rng.uniform(0.001, 0.45, 600)
    doubt[shop == 7] /= 20
    wrong = rng.random(600) < np.where(shop == 7, 0.8, doubt / 4)
    pool = Outputs(probs=np.c_[1 - doubt, doubt], attributes={"shop": [f"s{one}" for one in shop]})
    site.serve(tmp_path, pool, method="gini")
    first = site.campaign.next(100)
    site.campaign.record({name: int(wrong[int(name)]) for name in first})

    page = tab("/pools/main/slices")
    expect(page.locator("#advice")).to_contain_text("No group stands out")
    check_page(page)
    page.click("text=Search for slices")
    for _ in range(50):
        answer(page, str(int(wrong[int(on_stage(page))])))
    expect(page.locator("#tally")).to_have_text(": 50 labels so far, and about 150 more to go")
    page.click("text=See the result")
    expect(page.locator(".slice h2").first).to_contain_text("s7")
    check_page(page)
