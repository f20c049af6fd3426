import base64
import logging

import cv2
import numpy as np
import pytest
from chat_server import ChatServer, completion

from egocue import EgocueError
from egocue.core.settings import EndpointSettings
from egocue.models import endpoint
from egocue.models.chat import Reply


def chat(url):
    return endpoint.EndpointChat(EndpointSettings(url=url, model="m"))


def test_a_request_has_a_budget_a_temperature_the_key_and_jpeg_frames(server, monkeypatch):
    monkeypatch.setenv("EGOCUE_API_KEY", "secret\n")
    red = np.zeros((16, 16, 3), np.uint8) + np.uint8([255, 0, 0])
    assert chat(server.url + "/").reply("Hello", 7, [red]) == Reply("none", 100, 3)
    [sent] = server.requests
    assert (sent["path"], sent["key"]) == ("/v1/chat/completions", "Bearer secret")
    assert (sent["max_tokens"], sent["temperature"], sent["reasoning_effort"]) == (7, 0, "none")
    prefix, _, jpeg = sent["messages"][0]["content"][0]["image_url"]["url"].partition(",")
    assert prefix == "data:image/jpeg;base64"
    assert cv2.imdecode(np.frombuffer(base64.b64decode(jpeg), np.uint8), cv2.IMREAD_COLOR_RGB)[0, 0].argmax() == 0


def test_it_waits_for_a_busy_server_and_does_without_what_is_refused(server, monkeypatch):
    monkeypatch.setattr(endpoint, "PAUSES", (0, 0))
    answers = iter([(503, {}), (429, {}), (400, {}), completion("yes"), completion("no")])
    server.answer = lambda request: next(answers)
    client = chat(server.url)
    assert [client.reply("?", 2).text for _ in range(2)] == ["yes", "no"]
    assert ["reasoning_effort" in request for request in server.requests] == [True, True, True, False, False]


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ((404, {"error": "no such model"}), "answered 404 .*no such model"),
        ((200, {"hello": 1}), "no chat completion"),
        (completion(None, "length"), "spent all 2 tokens on reasoning"),
        (completion("word " * 300_000), "far longer than was asked for"),
    ],
)
def test_a_bad_answer_is_an_error(server, answer, cause):
    server.answer = lambda request: answer
    with pytest.raises(EgocueError, match=cause):
        chat(server.url).reply("?", 2)


def test_a_dead_server_is_named_without_its_password():
    with ChatServer() as server:
        url = server.url
    with pytest.raises(EgocueError, match=f"^{url}: no answer"):
        chat(url.replace("//", "//me:hunter2@")).reply("?", 2)


@pytest.mark.parametrize(
    ("refused", "status", "kept"),
    [
        ({"response_format"}, 400, {"reasoning_effort"}),
        ({"response_format"}, 500, {"reasoning_effort"}),
        ({"reasoning_effort"}, 422, {"response_format"}),
        ({"reasoning_effort", "response_format"}, 400, set()),
    ],
)
def test_it_gives_up_only_the_option_that_is_refused_and_remembers(server, refused, status, kept):
    server.answer = lambda request: (status, {}) if refused & request.keys() else completion("{}")
    client = chat(server.url)
    client.reply("?", 2, schema={"type": "object"})
    server.requests.clear()
    client.reply("?", 2, schema={"type": "object"})
    [sent] = server.requests
    assert sent.keys() & {"reasoning_effort", "response_format"} == kept


def test_a_redirect_is_not_followed(server):
    with ChatServer() as elsewhere:
        server.answer = lambda request: (307, {}, {"Location": f"{elsewhere.url}/chat/completions"})
        with pytest.raises(EgocueError, match="redirects"):
            chat(server.url).reply("?", 2)
        assert not elsewhere.requests


@pytest.mark.parametrize(
    ("login", "query", "key", "sent"),
    [
        ("", "", "hunter2", "Bearer hunter2"),
        ("me:hunter2@", "", "", "Basic bWU6aHVudGVyMg=="),
        ("", "?key=hunter2", "", None),
    ],
)
def test_a_secret_reaches_the_server_and_no_error_or_log(server, monkeypatch, caplog, login, query, key, sent):
    monkeypatch.setenv("EGOCUE_API_KEY", key)
    caplog.set_level(logging.DEBUG)
    server.answer = lambda request: (401, {"error": f"hunter2 is wrong, in {request['key']} at {request['path']}"})
    with pytest.raises(EgocueError, match=r"401 .*is wrong") as raised:
        chat(server.url.replace("//", f"//{login}") + query).reply("?", 2)
    assert [(r["key"], r["path"]) for r in server.requests] == [(sent, f"/v1/chat/completions{query}")]
    assert "HTTP Request" in caplog.text
    assert not any(secret in f"{raised.value} {caplog.text}" for secret in ("hunter2", "bWU6aHVudGVyMg"))
