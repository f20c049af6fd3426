import pytest
from programs import bare, write_locomo

from egocue import Settings
from egocue.lab import history_cache
from egocue.lab.evolve.growing import Request, evolve
from egocue.lab.evolve.transforming import TransformingEvolver


@pytest.fixture(scope="session")
def task(tmp_path_factory):
    return write_locomo(tmp_path_factory.mktemp("task") / "locomo10.json")


@pytest.fixture
def grow(task, out, models, tmp_path_factory, monkeypatch):
    monkeypatch.setattr(history_cache, "cache_folder", lambda: tmp_path_factory.getbasetemp() / "cache")

    def grow_it(evolver=None, **options):
        # On a busy machine, any version would be too slow.
        usual = {"task": task, "out": out, "settings": Settings(), "root": bare(), "rounds": 1, "query_ms": 9000}
        return evolve(Request(**usual | options), evolver or TransformingEvolver())

    return grow_it
