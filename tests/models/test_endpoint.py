import base64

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
