from playwright.sync_api import expect

from faultsift.outputs.table import Outputs
from tests.web.in_browser.acting import MARKUP, answer, check_page, on_desktop, on_phone, tab_to


def choose(page, path, content):
    path.write_bytes(content)
    page.set_input_files("#file", path)


def test_the_reading_is_shown_and_changed_before_labelling(site, tab, tmp_path):
    site.serve(tmp_path)
    page = tab()
    choose(page, tmp_path / "big.csv", b"x" * 1_000_001)
    expect(page.locator("#alert")).to_contain_text("at most 1 MB")
    long = "dull " * 2000
    choose(
        page,
        tmp_path / "films.csv",
        f"id,text,blurb,neg,pos,latency\nr1,fine,{long},0.4,0.6,31\nr2,bad,{long}!,0.9,0.1,12\n".encode(),
    )
    expect(page.locator("#summary")).to_have_text(
        "2 inputs, read as classification, with 2 classes: neg, pos."
    )
    expect(page.locator("[data-column=latency]")).to_have_value("attributes")
    check_page(page)
    tab_to(page, "[data-column=blurb]")
    page.keyboard.type("inp")
    expect(page.locator("[data-column=text]")).to_have_value("attributes")
    tab_to(page, "#start")
    page.keyboard.press("Enter")

    expect(page.locator("#stage .attributes")).to_contain_text("latency")
    page.keyboard.press("ArrowDown")
    expect(page.locator("#stage")).to_have_js_property("scrollTop", 80)
    answer(page, "Enter")
    page.click("text=other pools")
    expect(page.locator(".list li")).to_contain_text("1 label")
    check_page(page)


@on_phone
def test_what_would_stop_labelling_is_said_before_the_start(site, tab, tmp_path):
    site.serve(tmp_path)
    page = tab()
    choose(page, tmp_path / "cat.png", b"\x89PNG")
    expect(page.locator("#alert")).to_contain_text("cat.png is no table")
    choose(page, tmp_path / "houses.csv", b"rooms,prediction\n3,250000.5\n4,310000.5\n")
    expect(page.locator("#summary")).to_contain_text("needs a tolerance")
    page.click("button:text-is('Tolerance: 10%')")
    expect(page.locator("#start")).to_be_enabled()

    page.click("text=Choose another file")
    choose(page, tmp_path / "calls.csv", b"audio,transcript,confidence\na.wav,one,0.9\nb.wav,two,0.4\n")
    page.click("button:text-is('Task: transcript')")
    expect(page.locator("#warnings")).to_contain_text("2 of 2 clips cannot be played")

    page.click("text=Choose another file")
    choose(
        page, tmp_path / "cars.json", b'[{"image_id": 1, "category_id": 1, "bbox": [0, 0, 9, 9], "score": 1}]'
    )
    expect(page.locator("#summary")).to_contain_text("Start the server with their folder or their COCO file")

    page.click("text=Choose another file")
    chats = [[{"role": "system", "content": "Be brief. " * 30}, {"role": "user", "content": x}] for x in "AB"]
    Outputs(input=chats, output=["a", "b"]).save(tmp_path / "own.parquet")
    page.set_input_files("#file", tmp_path / "own.parquet")
    expect(page.locator("#preview td:nth-child(2)")).to_have_text(["… user: A", "… user: B"])
    expect(page.locator("#columns select:visible")).to_have_count(0)


def test_a_cure_is_a_button_and_a_file_keeps_its_one_pool(site, tab, tmp_path):
    site.serve(tmp_path)
    page = tab()
    choose(page, tmp_path / "pets.csv", b"path,p0,p1,label\na.png,0.4,0.6,2\nb.png,0.9,0.1,1\n")
    expect(page.locator("#readings button, #notes button").first).to_be_visible()
    expect(page.locator("#form")).not_to_contain_text("--")
    page.click("button:text-is('Classes are numbered from: 1')")
    expect(page.locator("#warnings")).to_contain_text("2 of 2 pictures cannot be shown")
    page.click("#start")
    answer(page, "2")
    address = page.url

    page.go_back()
    expect(page.locator("#warnings")).to_contain_text("already the pool “pets.csv”, with 1 label")
    check_page(page)
    page.click("#start")
    expect(page).to_have_url(address)


def test_a_pool_is_renamed_compared_and_removed(site, tab, tmp_path):
    site.serve(tmp_path)
    page = tab()
    choose(page, tmp_path / "new.csv", b"id,text,cat,dog\na,purrs,0.9,0.1\nb,barks,0.2,0.8\n")
    page.click("#start")
    answer(page, "Enter")
    page.click("text=other pools")
    page.click("summary")
    page.locator("[name=name]").click(click_count=3)
    page.keyboard.type(f"{MARKUP}\n")
    expect(page.locator(".list a")).to_have_text(MARKUP)

    page.click("summary")
    page.set_input_files("[name=baseline]", tmp_path / "new.csv")
    expect(page.locator(".list .alert")).to_contain_text("this pool's own file")
    (tmp_path / "old.csv").write_text("id,text,cat,dog\na,Tax forms,0.4,0.6\nb,Ski wax,0.2,0.8\n")
    with page.expect_file_chooser() as chooser:
        page.click("text=Choose a baseline")
    chooser.value.set_files(tmp_path / "old.csv")
    expect(page.locator(".list .alert")).to_contain_text("by id")
    expect(page.locator(".list .alert")).not_to_contain_text("--")
    check_page(page)
    page.click("button:text-is('Match the inputs by id')")
    expect(page.locator(".tabs [aria-current]")).to_have_text("Change")

    page.click("text=other pools")
    page.click("summary")
    page.dblclick("[name=remove]")
    page.click("text=Yes, remove it")
    expect(page.locator(".list")).to_have_count(0)
    assert len(list(tmp_path.glob("uploads/removed/*/*.campaign.sqlite"))) == 1


@on_desktop
def test_a_nested_file_is_given_its_rows_and_its_reply(site, tab, tmp_path):
    site.serve(tmp_path)
    page = tab()
    run = b'{"old": [{"a": 1}], "new": [{"prompt": "Hi?", "tries": [{"answer": "Hello."}], "ok": true}]}'
    choose(page, tmp_path / "run.json", run)
    expect(page.locator("#summary")).to_contain_text("where the rows are")
    page.click("#readings button:has-text('new')")
    page.click("#readings button:has-text('answer')")
    expect(page.locator("#preview")).to_contain_text("Hello.")
    page.select_option("[data-column=ok]", "attributes")
    expect(page.locator("#preview th")).to_have_text(["id", "input", "output"])
    page.click("#start")
    expect(page.locator("#stage")).to_contain_text("Hello.")


@on_phone
def test_a_refused_baseline_gets_a_reading_of_its_own(site, tab, tmp_path):
    site.serve(tmp_path)
    page = tab()
    choose(page, tmp_path / "new.csv", b"id,cat,dog\na,0.9,0.1\nb,0.2,0.8\n")
    page.click("#start")
    page.click("text=other pools")
    page.click("summary")
    (tmp_path / "old.csv").write_text("pet,cat,dog\nb,0.3,0.7\na,0.4,0.6\nc,0.9,0.1\n")
    page.set_input_files("[name=baseline]", tmp_path / "old.csv")
    page.click("text=Set how it is read")
    page.click("button:text-is('Read “pet” as id')")
    page.click("text=Use as the baseline")
    expect(page.locator(".tabs [aria-current]")).to_have_text("Change")

    site.serve(tmp_path)
    assert site.app.state.store.get(page.url.split("/")[-2]).disputed.tolist() == [True, False]
