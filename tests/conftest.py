import os
import subprocess
import sys
from pathlib import Path

import pytest
from chat_server import ChatServer

from egocue import Assistant, Settings
from egocue.models.suite import Models


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test can reach a real wearer's home, or depend on this machine's time zone."""
    path = tmp_path / "hôme 家"
    monkeypatch.setenv("EGOCUE_HOME", str(path))
    monkeypatch.setenv("TZ", "Europe/Berlin")
    return path


@pytest.fixture(scope="session")
def models():
    """The real ones."""
    return Models(Settings().models)


@pytest.fixture
def open_assistant(home, models):
    opened = []

    def open_one(where=home, **options):
        opened.append(Assistant(where, **{"models": models, **options}))
        return opened[-1]

    yield open_one
    for assistant in opened:
        assistant.close()


@pytest.fixture
def assistant(open_assistant):
    return open_assistant()


@pytest.fixture
def egocue(tmp_path):
    def run(*arguments, ok=True, **environment):
        result = subprocess.run(
            [sys.executable, "-m", "egocue", *map(str, arguments)],
            capture_output=True,
            encoding="utf-8",
            cwd=tmp_path,
            env=os.environ | environment,
            stdin=subprocess.DEVNULL,
        )
        assert "Traceback" not in result.stderr, result.stderr
        assert (result.returncode == 0) == ok, result.stderr
        return result

    return run


@pytest.fixture
def data():
    if not os.environ.get("EGOCUE_DATA"):
        pytest.skip("EGOCUE_DATA is not set")
    return Path(os.environ["EGOCUE_DATA"])


@pytest.fixture
def server():
    with ChatServer() as started:
        yield started
