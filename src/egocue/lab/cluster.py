"""Spreads cases over a Ray cluster. Its nodes need egocue, but not the cases' files: those are sent to them."""

import itertools
import logging
import os
import re
import socket
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

from egocue.core.errors import EgocueError, InputError
from egocue.core.settings import ModelSettings, Settings
from egocue.lab.player import Job, Player, Setup
from egocue.lab.provenance import code_digest, zone_digest
from egocue.models.suite import Models
from egocue.store.store import STORE_FILE

T = TypeVar("T")

RETRIES = 5
"""How often a case is started again after its worker or its node has died."""


def play_on_cluster(
    jobs: Sequence[Job], setup: Setup, address: str, at_once: int | None, work: Callable[[Player, Job], T]
) -> Iterator[tuple[Job, T]]:
    """Gives each job with what `work` made of it, as they finish."""
    with joined(address) as ray:
        cores = setup.settings.models.threads or 1
        if not any(node["Alive"] and node["Resources"].get("CPU", 0) >= cores for node in ray.nodes()):
            raise InputError(f"No node of the Ray cluster at {address} has {cores} CPU(s) to give a case.")
        task = ray.remote(num_cpus=cores, max_retries=RETRIES, scheduling_strategy="SPREAD")(_play_there)
        stores = {home: ray.put((home / STORE_FILE).read_bytes()) for home in {job.home for job in jobs}}
        ours = identity(setup.settings)
        own = ray.put((setup.policy.read_bytes() if setup.policy else None, setup.program))
        waiting, running = iter(jobs), dict[Any, Job]()
        while True:
            # Sources are sent only as they are needed: all the videos at once would not fit.
            room = at_once or 2 * int(ray.cluster_resources().get("CPU", 1))
            for job in itertools.islice(waiting, max(room - len(running), 0)):
                running[task.remote(work, job, setup, ours, stores[job.home], job.source.read_bytes(), own)] = job
            if not running:
                return
            [done], _ = ray.wait(list(running))
            yield running.pop(done), ray.get(done)


@contextmanager
def joined(address: str) -> Iterator[Any]:
    """Gives the module `ray`, connected."""
    ray = _connect(address)
    try:
        yield ray
    except ray.exceptions.RayError as error:
        if isinstance(cause := getattr(error, "cause", None), EgocueError):
            raise cause from None
        raise EgocueError(f"The Ray cluster failed a case; the same command resumes the run. {error}") from None
    finally:
        ray.shutdown()


def _connect(address: str) -> Any:
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    try:
        import ray
    except ImportError:
        raise InputError("--ray needs the extra of that name: in egocue's folder, run pip install '.[ray]'") from None
    _check_reachable(address)
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (ConnectionError, RuntimeError, ValueError) as error:
        raise InputError(f"Cannot join a Ray cluster at {address} ({error})") from None
    return ray


def _check_reachable(address: str) -> None:
    """Ray itself tries for many minutes."""
    if place := re.fullmatch(r"(?:\w+://)?\[?(.+?)\]?:(\d+)", address):
        try:
            socket.create_connection((place[1], int(place[2])), timeout=10).close()
        except (OSError, OverflowError) as error:
            raise InputError(f"Cannot reach a Ray cluster at {address} ({error})") from None


def identity(settings: Settings) -> tuple[str, str]:
    return code_digest(), zone_digest(settings.zone)


def check_node(theirs: tuple[str, str], settings: Settings) -> None:
    """Run on a node, with the `identity` of the machine that sent the work."""
    code, zone = theirs
    if code != code_digest():
        raise InputError("A node of the Ray cluster has another version of egocue; install the same on all.")
    if zone != zone_digest(settings.zone):
        raise InputError("A node of the Ray cluster is in another time zone; name one as `timezone` in --settings.")


def _play_there(
    work: Callable[[Player, Job], T],
    job: Job,
    setup: Setup,
    theirs: tuple[str, str],
    store: bytes,
    source: bytes,
    own: tuple[bytes | None, str | None],
) -> T:
    policy, program = own
    check_node(theirs, setup.settings)
    with tempfile.TemporaryDirectory() as scratch:
        if policy:
            (path := Path(scratch) / "policy").write_bytes(policy)
            setup = replace(setup, settings=setup.settings.with_policy(str(path)))
        if program:
            (path := Path(scratch) / "program.py").write_text(program, encoding="utf-8")
            setup = replace(setup, settings=setup.settings.with_program(str(path)))
        here = replace(job, home=Path(scratch), source=Path(scratch) / f"source-{job.source.name}")
        (here.home / STORE_FILE).write_bytes(store)
        here.source.write_bytes(source)
        return work(Player(setup, _models(setup.settings.models)), here)


@lru_cache(maxsize=1)
def _models(settings: ModelSettings) -> Models:
    """Ray keeps its worker processes, and with them the loaded models. Each uses the cores that it was given."""
    return Models(settings.model_copy(update={"threads": settings.threads or 1}))
