import pytest
from support import DESCALE, KETTLE, write_lines

from egocue.datasets.cases import CaseFolder
from egocue.lab import history_cache
from egocue.lab.evaluation import evaluate
from egocue.lab.player import Setup

HISTORY = [
    DESCALE,
    KETTLE,
    "The toaster gave me an electric shock, so don't use it.",
    "Threw the old toaster out and bought a new one, no more shocks.",
    "Opened the coffee machine.",
]
STREAMS = {
    "due": ["wash cup", "open coffee machine", "fill jug", "close coffee machine"],
    "ended": ["take bread", "put bread in toaster"],
    "plain": ["wash cup", "dry cup"],
}


@pytest.fixture
def cases(tmp_path, monkeypatch):
    """A hint is due 10 s into the first case. The other two call for silence."""
    monkeypatch.setattr(history_cache, "cache_folder", lambda: tmp_path / "cache")
    folder = tmp_path / "cases"
    entries = [{"id": f"m{n}", "time": f"2026-03-0{n}T09:00:00", "text": text} for n, text in enumerate(HISTORY, 1)]
    write_lines(folder / "histories/w.jsonl", entries)
    for name, texts in STREAMS.items():
        write_lines(folder / f"{name}.jsonl", [{"t": 10 * n, "text": text} for n, text in enumerate(texts)])
    common = {"history": "w", "start": "2026-06-01T09:00:00", "duration": 40}
    write_lines(folder / "cases.jsonl", [{"id": name, "source": f"{name}.jsonl", **common} for name in STREAMS])
    labels = [
        {"id": "due", "kind": "intent", "window": [10, 18], "evidence": ["m1"], "mention": ["descal"]},
        {"id": "ended", "kind": "resolved", "window": None},
        {"id": "plain", "kind": "plain", "window": None},
    ]
    write_lines(folder / "labels.jsonl", labels)
    return folder


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def run(cases, out, models):
    def run_it(*setup, to=out, only=(), **options):
        return evaluate(CaseFolder(cases, only), to, Setup(*setup), **{"models": models, **options})

    return run_it
