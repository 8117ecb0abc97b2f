import re

from tests.pools import made_up
from tests.web.serving import client


def test_every_page_loads_only_what_the_app_has(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with client(tmp_path, made_up(labelled=False)) as web:
        pool_pages = [f"/pools/main/{page}" for page in ("decide", "grid", "review", "slices", "suspects")]
        for path in ("/", *pool_pages, "/pools", "/art", "/art/compare", "/results", "/api"):
            page = web.get(path)
            assert page.status_code == 200 and "default-src 'self'" in page.headers["content-security-policy"]
            for address in set(re.findall(r'(?:src|href)="((?!data:|#)[^"]+)"', page.text)):
                assert re.match("/[^/]|/$", address)
                assert not address.startswith("/static") or web.get(address).status_code == 200


def test_reports_appear_once_there_are_any(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with client(tmp_path) as web:
        assert "No report yet" in web.get("/results").text
        (tmp_path / "results/quick").mkdir(parents=True)
        (tmp_path / "results/quick/report.html").write_text("quick")
        (tmp_path / "results/report.html").write_text("own")
        reports = {report["run"]: web.get(report["page"]).text for report in web.get("/api/reports").json()}
        assert reports == {"quick": "quick", "params.yaml": "own"}
        assert '<iframe src="/reports/quick"' in web.get("/results?run=quick").text
        assert web.get("/results?run=full").status_code == 404


def test_the_reference_page_names_every_endpoint(tmp_path):
    with client(tmp_path) as web:
        paths, page = web.get("/api/openapi.json").json()["paths"], web.get("/api").text
    assert all(f"<code>{path}</code>" in page for path in paths)
