"""A real Ray cluster of two nodes on loopback."""

import threading

import pytest
from chat_server import ChatServer, completion
from support import read_lines, write_lines

from egocue import EgocueError, Settings
from egocue.lab.evaluation import Workers
from egocue.lab.rl import tasks
from egocue.lab.rl.gate_training import train_gate
from egocue.lab.rl.grpo import Recipe
from egocue.lab.rl.splits import split


@pytest.fixture
def cluster(monkeypatch):
    # These keep Ray to loopback, and stop it from reporting on its use.
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    started = pytest.importorskip("ray.cluster_utils").Cluster()
    node = {"num_cpus": 1, "num_gpus": 0, "object_store_memory": 200 * 2**20, "node_ip_address": "127.0.0.1"}
    try:
        started.add_node(include_dashboard=False, **node)
        started.add_node(**node)
        yield started
    finally:
        started.shutdown()


def test_a_cluster_that_loses_a_node_gives_the_predictions_of_a_local_run(cluster, cases, server, egocue, tmp_path):
    rows = read_lines((cases / "cases.jsonl").read_text())
    write_lines(cases / "cases.jsonl", [row | {"id": f"{row['id']}{n}"} for n in range(2) for row in rows])
    server.answer = lambda request: completion("1")
    command = ("eval", cases, "--system", "properagent", "--endpoint", server.url, "--model", "m", "--out")
    egocue(*command, "local")
    asked_locally, server.requests = len(server.requests), []
    [worker] = cluster.worker_nodes
    both_busy = threading.Barrier(2, lambda: cluster.remove_node(worker, allow_graceful=False), timeout=120)
    killed = threading.Event()

    def answer(request):
        """Holds each node's first case until one of the two nodes has been killed."""
        if not killed.is_set():
            both_busy.wait()
            killed.set()
        return completion("1")

    server.answer = answer
    egocue(*command, "spread", "--ray", cluster.address)
    assert not cluster.worker_nodes
    assert len(server.requests) > asked_locally
    local, spread = ((tmp_path / name / "predictions.jsonl").read_text() for name in ("local", "spread"))
    assert local == spread != ""


def test_a_gate_trained_on_a_cluster_is_the_one_trained_here(cluster, cases, run, tmp_path, monkeypatch):
    settings, recipe = Settings(), Recipe(steps=5)
    for name, address in (("spread", cluster.address), ("here", None)):
        monkeypatch.setattr(tasks, "cache_folder", lambda name=name: tmp_path / f"{name}-cache")
        train_gate(split([cases]), tmp_path / name, settings, recipe, ray=address)
    assert (tmp_path / "spread").read_bytes() == (tmp_path / "here").read_bytes()
    trained = settings.with_policy(str(tmp_path / "here"))
    assert run("default", "stepwise", trained, workers=Workers(ray=cluster.address)).report.strict.value == 100


def test_an_absent_cluster_is_named_at_once(run):
    pytest.importorskip("ray")
    with ChatServer() as closed:
        address = f"127.0.0.1:{closed.server_port}"
    with pytest.raises(EgocueError, match=f"Cannot reach a Ray cluster at {address}"):
        run(workers=Workers(ray=address))
