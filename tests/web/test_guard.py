"""Who gets in. Servers on other addresses are tested by their rules alone, with no socket."""

import socket
from pathlib import Path

import pytest

from faultsift.core.errors import FaultsiftError
from faultsift.web import server
from faultsift.web.access import Access
from tests.pools import made_up
from tests.web.serving import HOME, client

TOKEN = "a-token-of-enough-length"


@pytest.mark.parametrize("host", ["127.0.0.1", "127.0.0.2", "localhost", "::1"])
def test_only_loopback_may_go_without_a_token(host):
    assert Access.of(host).token and Access.of(host, no_token=True).token is None


@pytest.mark.parametrize("host", ["0.0.0.0", "", "::", "192.0.2.7", "lab.example", "localhost.example"])
def test_any_other_address_gets_a_fresh_token(host):
    tokens = {Access.of(host).token for _ in range(2)}
    assert len(tokens) == 2 and all(len(token) >= 32 for token in tokens)
    with pytest.raises(FaultsiftError, match="Leave out --no-token"):
        Access.of(host, no_token=True)


def test_a_proxy_needs_a_token_and_a_weak_one_is_refused():
    access = Access.of("127.0.0.1", names=["Lab.example:443"])
    assert access.token and access.knows("lab.example")
    with pytest.raises(FaultsiftError, match="16 to 200"):
        Access.of("0.0.0.0", "")


@pytest.mark.parametrize(
    ("header", "on_loopback", "on_all"),
    [
        ("localhost:9000", True, True),
        ("[::1]:8000", True, True),
        ("192.0.2.7:8000", False, True),
        ("other.example", False, False),
        ("127.0.0.1.other.example", False, False),
        ("localhost:80@other.example", False, False),
        ("", False, False),
    ],
)
def test_host_names(header, on_loopback, on_all):
    assert Access.of("127.0.0.1").knows(header) is on_loopback
    assert Access.of("0.0.0.0").knows(header) is on_all


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.example"},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:9000"},
        {"Origin": "null"},
    ],
)
def test_foreign_requests_change_and_learn_nothing(tmp_path, headers):
    with client(tmp_path, made_up(labelled=False)) as web:
        answer = {"labels": {"0": "1"}}
        assert web.post("/api/pools/main/labels", json=answer, headers=headers).status_code == 403
        assert web.get("/", headers=headers).status_code == 403
        assert web.get("/api/pools/main/labels").json() == []
        assert web.post("/api/pools/main/labels", json=answer, headers={"Origin": HOME}).status_code == 204


def test_the_token_by_header_and_by_cookie(tmp_path):
    with client(tmp_path, access=Access.of("0.0.0.0", TOKEN)) as web:
        for path in ("/", "/api", "/api/pools", "/api/openapi.json", "/?token=wrong", "/?token=é"):
            assert web.get(path).status_code == 401
        assert web.get("/api/pools", headers={"Authorization": "Bearer wrong"}).status_code == 401
        assert web.get("/api/pools", headers={"Authorization": f"Bearer {TOKEN}"}).json() == []

        reply = web.get(f"/?token={TOKEN}")
        assert (reply.status_code, str(reply.url)) == (200, f"{HOME}/")
        assert "HttpOnly" in reply.history[0].headers["set-cookie"]
        assert web.get("/api/pools").status_code == 200


def test_every_route_needs_the_token_and_refuses_other_sites(tmp_path):
    with client(tmp_path, made_up(labelled=False), access=Access.of("0.0.0.0", TOKEN)) as web:
        signed = {"Authorization": f"Bearer {TOKEN}"}
        paths = web.get("/api/openapi.json", headers=signed).json()["paths"]
        routes = [(method, path) for path, methods in paths.items() for method in methods]
        for method, path in [*routes, ("get", "/pools/main/review"), ("get", "/uploads/any")]:
            assert web.request(method, path).status_code == 401
            foreign = {**signed, "Origin": "http://other.example"}
            assert web.request(method, path, headers=foreign).status_code == 403
            too_much = web.request(method, path, headers=signed, content=bytes(10**6 + 1))
            assert too_much.status_code == 413


@pytest.mark.parametrize(
    "path",
    [
        "/static/..%2Fapp.py",
        "/static/app.py",
        "/reports/..%2Fpool.parquet",
        "/pools/..",
        "/pools/main/base",
        "/pools/main/change",
        "/uploads/..",
        "/pool.parquet",
        "/docs",
    ],
)
def test_no_path_is_taken_from_a_request(tmp_path, monkeypatch, path):
    monkeypatch.chdir(tmp_path)
    with client(tmp_path, made_up(labelled=False)) as web:
        assert web.get(path.replace("..", "%2E%2E")).status_code == 404


def test_large_bodies_are_refused_whether_declared_or_not(tmp_path):
    with client(tmp_path, made_up(labelled=False), upload_limit=1000) as web:
        for body in (b"x" * 1001, iter([b"x" * 600] * 2)):
            reply = web.post("/api/pools?name=a.csv", content=body)
            assert reply.status_code == 413 and "faultsift serve FILE" in reply.json()["error"]
        assert not list(tmp_path.glob("uploads/*"))
        assert web.post("/api/pools/main/labels", json={"labels": {"x" * 10**6: "1"}}).status_code == 413


@pytest.fixture
def started(cli, tmp_path, monkeypatch):
    """Run the command up to where it would serve, on loopback whatever it asks for."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("FAULTSIFT_TOKEN", raising=False)
    seen, listen = {}, server.listen
    monkeypatch.setattr(server, "listen", lambda host, port: seen.update(host=host) or listen("127.0.0.1", 0))
    monkeypatch.setattr(server, "serve", lambda app, listener: seen.update(store=app.state.store))
    return lambda *arguments: (cli("serve", *arguments), seen)


def test_the_command_binds_to_loopback_unless_told(started, monkeypatch):
    result, seen = started()
    assert seen["host"] == "127.0.0.1" and "/?token=" in result.out
    assert "token" not in started("--no-token")[0].out
    assert "/?token=" in started("--host", "0.0.0.0")[0].out
    assert "/?token=" in started("--allow-host", "lab.example")[0].out
    assert f"/?token={TOKEN} " in started("--token", TOKEN)[0].out
    monkeypatch.setenv("FAULTSIFT_TOKEN", TOKEN.upper())
    assert f"/?token={TOKEN.upper()} " in started()[0].out


def test_the_page_that_signs_in_is_its_users_alone():
    with server.private_link(f"{HOME}/?token={TOKEN}") as link:
        page = Path(link.removeprefix("file://"))
        assert TOKEN not in link and TOKEN in page.read_text() and not page.stat().st_mode & 0o077
    assert not page.exists()


def test_the_command_passes_its_options_on(started, tmp_path):
    made_up(labelled=False).save(tmp_path / "pool.parquet")
    made_up(seed=1).save(tmp_path / "known.parquet")
    options = "--campaign own.sqlite --method mdsa --reference known.parquet --seed 3 --first-label 0"
    more = "--audit-share 0.5 --upload-limit 2 --uploads kept"
    result, seen = started("pool.parquet", *options.split(), *more.split())
    served = seen["store"].get("main")
    assert (served.campaign.method, served.campaign.seed, served.audit_share) == ("mdsa", 3, 0.5)
    assert "own.sqlite" in result.out and seen["store"].upload_limit == 2 * 10**6
    with seen["store"].receiving("a.csv") as path:
        assert path.is_relative_to(tmp_path / "kept")
    assert "describe a pool" in started("--method", "gini")[0].err
    assert started("missing.parquet")[0].code == 1


def test_a_port_in_use_is_explained(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = cli("serve", "--port", taken.getsockname()[1])
    assert result.code == 1 and "Choose another --port" in result.err
