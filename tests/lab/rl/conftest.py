import pytest
from support import DESCALE, KETTLE, write_lines

from egocue import Settings
from egocue.datasets.cases import labelled
from egocue.lab import history_cache
from egocue.lab.rl import tasks as tasks_module

HISTORY = [
    DESCALE,
    KETTLE,
    "The toaster gave me an electric shock, so don't use it.",
    "The doctor says I must not eat any dairy, it gives me cramps.",
]
DUE = {
    "machine": {"kind": "intent", "window": [10, 18], "evidence": ["m1"], "mention": ["descal"]},
    "kettle": {"kind": "incident", "window": [10, 18], "evidence": ["m2"], "mention": ["lid"]},
}
STREAMS = {
    "machine": ["wash cup", "open coffee machine", "fill jug", "close coffee machine"],
    "kettle": ["take pizza", "fill kettle", "take toaster", "lift kettle"],
    "cake": ["take cake", "cut cake", "take pizza"],
    "plain": ["wash cup", "dry cup"],
}


@pytest.fixture(scope="session")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(autouse=True)
def own_cache(cache, monkeypatch, models):
    for module in (history_cache, tasks_module):
        monkeypatch.setattr(module, "cache_folder", lambda: cache)


@pytest.fixture
def write_cases(tmp_path):
    """The rules take pizza for dairy, which these labels do not want. Only `name` sets scenarios apart."""

    def write(name="cases", streams=STREAMS, history=HISTORY):
        folder = tmp_path / name
        rows = [{"id": f"m{n}", "time": f"2026-03-0{n}T09:00:00", "text": text} for n, text in enumerate(history, 1)]
        write_lines(folder / "histories/w.jsonl", rows)
        for case, texts in streams.items():
            lines = [
                {"t": 10 * n} | (text if isinstance(text, dict) else {"text": text}) for n, text in enumerate(texts)
            ]
            write_lines(folder / f"{case}.jsonl", lines)
        common = {"history": "w", "start": "2026-06-01T09:00:00", "duration": 40}
        write_lines(folder / "cases.jsonl", [{"id": case, "source": f"{case}.jsonl", **common} for case in streams])
        silent = {"kind": "plain", "window": None}
        labels = [{"id": case, "scenario": f"{name}-{case}"} | DUE.get(case, silent) for case in streams]
        write_lines(folder / "labels.jsonl", labels)
        return folder

    return write


@pytest.fixture
def cases(write_cases):
    return write_cases()


@pytest.fixture
def tasks(cases):
    return tasks_module.prepare(labelled(cases), Settings())
