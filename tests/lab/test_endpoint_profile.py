import json

import pytest
from chat_server import completion, profile

from egocue import EgocueError, Settings


def is_for_cues(request):
    return "response_format" in request


def test_a_failure_stops_the_run_and_it_resumes(run, server):
    settings = profile(server.url)
    server.answer = lambda request: (404, {})
    with pytest.raises(EgocueError, match="answered 404"):
        run("default", "stepwise", settings)
    assert all(map(is_for_cues, server.requests))

    server.requests.clear()
    server.answer = lambda request: completion('{"things": []}') if is_for_cues(request) else (404, {})
    with pytest.raises(EgocueError, match="answered 404"):
        run("default", "stepwise", settings)
    assert any(map(is_for_cues, server.requests))

    server.requests.clear()
    server.answer = lambda request: completion("Yes.")
    assert run("default", "stepwise", profile(server.url, timeout_seconds=500)).hints == 1
    assert server.requests and not any(map(is_for_cues, server.requests))


def test_each_model_gets_its_own_history_and_record(run, server, out, tmp_path):
    with_password = server.url.replace("//", "//me:hunter2@")
    bare = Settings(endpoint={"url": server.url, "model": "m"})
    for settings, histories in [(Settings(), 1), (bare, 1), (profile(server.url, model="other"), 2)]:
        run("default", "stepwise", settings)
        assert len([path for path in (tmp_path / "cache/histories").iterdir() if path.is_dir()]) == histories
    server.requests.clear()
    run("default", "stepwise", profile(with_password, uses=["cues"]))
    assert server.requests
    record = json.loads((out / "run.json").read_text())
    assert record["settings"]["endpoint"] == {"url": server.url, "model": "m", "uses": ["cues"], "prompt_chars": 6000}
    assert list(record["prompts"]) == ["cues"]
