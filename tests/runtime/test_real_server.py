"""An endpoint's uses, against `transformers serve`. Its model is too small to answer well: this tests the wire."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass

import httpx
import pytest
from chat_server import profile
from programs import needs_sandbox, program, write_locomo
from support import DESCALE, KETTLE, photograph, see, take

from egocue import EgocueError, Observation, Settings
from egocue.core.settings import EndpointSettings
from egocue.lab.evolve.growing import Request, evolve
from egocue.lab.evolve.model_evolver import ModelEvolver
from egocue.models.endpoint import EndpointChat
from egocue.models.hub import model_folder
from egocue.runtime.remote import Remote

EARLIER = "2026-03-01T09:00:00"


@dataclass
class RealServer:
    process: subprocess.Popen
    url: str
    model: str


def without_tiling(folder):
    """As it comes, the model cuts each frame into tiles, which takes a minute on two cores."""
    source = model_folder(Settings().models.captioner)
    folder.mkdir()
    for path in source.iterdir():
        if path.name == "preprocessor_config.json":
            changes = {"do_image_splitting": False, "size": {"longest_edge": 512}}
            (folder / path.name).write_text(json.dumps(json.loads(path.read_text()) | changes))
        else:
            (folder / path.name).symlink_to(path)
    return str(folder)


@pytest.fixture(scope="module")
def real_server(tmp_path_factory):
    """The last test kills it."""
    tmp_path = tmp_path_factory.mktemp("server")
    model, log = without_tiling(tmp_path / "model"), tmp_path / "server.log"
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    command = [sys.executable, "-m", "transformers.cli.transformers", "serve", model, "--device", "cpu"]
    command += ["--dtype", "float32", "--host", "127.0.0.1", "--port", str(port)]
    with log.open("w") as output:
        # On a busy machine, several threads spend their time waiting for each other.
        process = subprocess.Popen(command, stdout=output, stderr=output, env=os.environ | {"OMP_NUM_THREADS": "1"})
    try:
        deadline = time.monotonic() + 300
        while not is_up(port):
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.2)
        yield RealServer(process, f"http://127.0.0.1:{port}/v1", model)
    finally:
        process.kill()
        process.wait()


def is_up(port):
    with suppress(httpx.TransportError):
        return httpx.get(f"http://127.0.0.1:{port}/health").is_success
    return False


@needs_sandbox
def test_a_real_model_takes_a_round_of_evolution(real_server, tmp_path, monkeypatch):
    monkeypatch.setattr("egocue.lab.history_cache.cache_folder", lambda: tmp_path)
    monkeypatch.setattr("egocue.lab.evolve.model_evolver.MAX_TOKENS", 16)
    evolver = ModelEvolver(EndpointChat(EndpointSettings(url=real_server.url, model=real_server.model)), "small")
    evolver.most_steps = 1
    task = write_locomo(tmp_path / "locomo10.json")
    tree = evolve(Request(task, tmp_path / "out", Settings(), root=program(), rounds=1), evolver)
    assert tree.nodes[1].cost.tokens > 1000 and tree.nodes[1].steps[-1].action == "TERMINATE"


def test_a_real_server_serves_all_three_uses_until_it_is_killed(real_server, open_assistant, monkeypatch, caplog):
    replies, reply = [], EndpointChat.reply

    def recorded(*arguments, **options):
        replies.append(reply(*arguments, **options))
        return replies[-1]

    monkeypatch.setattr(EndpointChat, "reply", recorded)
    monkeypatch.setattr("egocue.models.remote.cue_finder.WATCHING_SECONDS", 120)
    monkeypatch.setattr("egocue.models.remote.cue_finder.MAX_TOKENS", 16)
    settings = profile(real_server.url, model=real_server.model, verify_seconds=120)
    assistant, strict = open_assistant(settings=settings), Remote(settings, strict=True).captioner(pytest.fail)

    assert "cup" in strict.caption(photograph("coffee")).lower()
    assistant.tell("Coffee gives me heartburn, so I must not drink it.", EARLIER)
    decision = take(assistant, Observation("drink coffee", image=photograph("coffee")), "2026-06-01T08:00:00")
    assert "the server agrees" in " ".join(decision.hint.trace)
    assert len(replies) == 3 and all(reply.text for reply in replies) and not caplog.messages

    real_server.process.kill()
    real_server.process.wait()
    assistant.tell(KETTLE, EARLIER)
    assistant.tell(DESCALE, EARLIER)
    assert see(assistant, "fill the kettle").hint
    assert see(assistant, "open the coffee machine", "2026-06-01T10:00:00").hint
    [warning] = caplog.messages
    assert "no answer from the server" in warning
    with pytest.raises(EgocueError, match="no answer from the server"):
        strict.caption(photograph("coffee"))
