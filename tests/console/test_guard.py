import socket
import ssl
import stat
from contextlib import ExitStack, closing

import httpx
import pytest
from serving import Client

from egocue import EgocueError
from egocue.console.credentials import self_signed, token_of
from egocue.console.server import Server
from egocue.core import limits
from egocue.core.settings import ConsoleSettings


def test_every_route_needs_the_token(api):
    routes = [(method, path) for path, own in api.get("/openapi.json").json()["paths"].items() for method in own]
    assert len(routes) > 20
    with httpx.Client(base_url=api.url) as stranger:
        for headers in ({}, {"Authorization": f"Bearer {api.token[:-1]}"}, {"Authorization": b"Bearer \xe9"}):
            assert {stranger.request(*route, headers=headers).status_code for route in routes} == {401}
        assert stranger.get("/api/state", params={"token": api.token}).status_code == 401
        assert stranger.get("/static/%2e%2e/app.py").status_code == 404
        page = stranger.get("/")
    assert page.status_code == 200 and api.token not in page.text
    assert "default-src 'none'" in page.headers["content-security-policy"]


def test_host_and_origin_are_checked(serve):
    api = serve(console={"names": ["Glasses.example"]})
    port = httpx.URL(api.url).port
    api.base_url = f"http://127.0.0.1:{port}"

    def status(**headers):
        return api.get("/api/intents", headers=headers).status_code

    assert {status(Host=host) for host in (f"localhost:{port}", f"[::1]:{port}", "glasses.example")} == {200}
    others = ("evil.example", "localhost.evil.example", "evil.example@localhost", "10.1.2.3", "localhost/x", "[", "")
    assert {status(Host=host) for host in others} == {403}
    assert status(Origin=f"http://127.0.0.1:{port}") == 200
    assert {status(Origin=origin) for origin in ("null", "http://evil.example", f"http://127.0.0.1:{port + 1}")} == {
        403
    }


def test_size_is_limited_whether_or_not_it_is_declared(api):
    assert api.post("/api/tell", content=b" " * (limits.REQUEST_BYTES + 1)).status_code == 413
    chunked = api.post(
        "/api/tell", content=(b" " * 1024 for _ in range(300)), headers={"Content-Type": "application/json"}
    )
    assert (chunked.status_code, chunked.json()["detail"]) == (413, "The body is over the limit of 256 KiB.")
    assert api.post("/api/frames", content=b" " * (limits.REQUEST_BYTES + 1)).status_code == 409
    assert api.post("/api/tell", content="[" * 100_000, headers={"Content-Type": "application/json"}).is_client_error


def test_the_rate_is_limited_and_strangers_do_not_use_it_up(serve):
    api = serve(console={"requests_per_second": 0.01})
    with httpx.Client(base_url=api.url) as stranger:
        assert {stranger.get("/api/intents").status_code for _ in range(5)} == {401}
    first, second = api.get("/api/intents"), api.get("/api/intents")
    assert (first.status_code, second.status_code, second.headers["retry-after"]) == (200, 429, "1")


def test_listeners_are_limited_and_one_that_leaves_frees_its_place(api, monkeypatch):
    monkeypatch.setattr(limits, "LISTENERS", 2)
    with ExitStack() as stack:
        stack.enter_context(api.listening()), stack.enter_context(api.listening())
        assert api.get("/api/events").status_code == 429
    with api.listening() as events:
        assert events["state"]


def test_tls_with_the_self_signed_certificate(serve, home):
    api = serve(console={"tls": True})
    with Client(api.url, api.token, verify=ssl.create_default_context(cafile=home / "tls.pem")) as trusting:
        assert api.url.startswith("https://127.0.0.1:") and trusting.call("GET", "/intents") == []
    assert {stat.S_IMODE(path.stat().st_mode) for path in home.iterdir()} == {0o600}


def test_the_token_and_certificate_last_until_they_must_change(home, monkeypatch):
    token, certificate = token_of(home, renew=False), self_signed(home, ["localhost", "127.0.0.1"]).read_bytes()
    assert token == token_of(home, renew=False) != token_of(home, renew=True)
    assert self_signed(home, ["localhost"]).read_bytes() == certificate != self_signed(home, ["pi.local"]).read_bytes()
    (home / "token").write_text("\ufeffsixteen-letters-long\r\n", encoding="utf-8")
    assert token_of(home, renew=False) == "sixteen-letters-long"
    monkeypatch.setenv("EGOCUE_TOKEN", "short")
    with pytest.raises(EgocueError, match="16 to 200"):
        token_of(home, renew=False)


def test_bad_addresses_and_certificates_are_refused_at_once(home, tmp_path):
    (tmp_path / "junk.pem").write_text("junk")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for options, cause in (
            ({"port": taken.getsockname()[1]}, "already in use"),
            ({"names": ["https://pi"]}, "without a scheme"),
            ({"certificate": str(tmp_path / "junk.pem")}, "not a PEM certificate"),
            ({"certificate": str(tmp_path / "none.pem")}, "no such file"),
            ({"key": "key.pem"}, "needs its certificate"),
        ):
            with pytest.raises(EgocueError, match=cause):
                Server(home, ConsoleSettings(**{"port": 0} | options))
    with closing(Server(home, ConsoleSettings(port=0, certificate=str(self_signed(tmp_path, ["localhost"]))))) as own:
        assert own.urls[0].startswith("https://127.0.0.1:")
