"""Labelled cases made ready to be played many times, from a cached tape or live."""

import gzip
import itertools
import tempfile
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import TypeAdapter

from egocue.core.decisions import Hint
from egocue.core.errors import InputError
from egocue.core.memories import short_id
from egocue.core.policy_files import RULES
from egocue.core.progress import Progress, silent
from egocue.core.settings import Settings
from egocue.core.text_files import Record
from egocue.datasets.cases import Label, Labelled
from egocue.lab import provenance
from egocue.lab.evaluation import Workers, jobs_for, play_all
from egocue.lab.player import Job, Player, Setup
from egocue.lab.results import Prediction
from egocue.lab.rl import tapes
from egocue.lab.systems.parts import Stages
from egocue.models.cache import cache_folder
from egocue.models.suite import Models
from egocue.policies.protocols import Filter, Gate
from egocue.policies.retriever import GraphRetriever

_TAPE = TypeAdapter(tapes.Tape)


@dataclass(frozen=True, slots=True, eq=False)
class Task:
    """`key` changes with anything that could change how the case plays. Without a tape it is played live."""

    key: str
    job: Job
    label: Label
    tape: tapes.Tape | None = None


def prepare(
    cases: Sequence[Labelled],
    settings: Settings,
    progress: Progress = silent,
    *,
    workers: Workers = Workers(),
    cached: bool = True,
) -> list[Task]:
    if settings.replaces_deciding or settings.stages.wording:
        raise InputError("A gate is trained beside the default stages; leave [stages] and verification out.")
    setup, models, tasks = Setup(settings=settings.with_policy(RULES)), Models(settings.models), list[Task]()
    for folder, group in itertools.groupby(cases, key=lambda item: item.folder):
        items, digests, made_by = list(group), folder.digests(), _makers(provenance.describe(folder, setup))
        jobs = jobs_for(folder, [item.case for item in items], {}, setup, models, progress)
        keys = [short_id("t", made_by, digests[item.case.id]) for item in items]
        tasks += map(Task, keys, jobs, (item.label for item in items))
    if not cached:
        return tasks
    found = {task.key: tape for task in tasks if (tape := _load(task.key))}
    missing = {task.job: task.key for task in tasks if task.key not in found}
    for done, (job, tape) in enumerate(
        play_all(list(missing), setup, models, workers, tapes.record) if missing else ()
    ):
        found[missing[job]] = tape
        _save(missing[job], tape)
        progress("Recording cases", done + 1, len(missing))
    return [replace(task, tape=found[task.key]) if found[task.key].is_faithful else task for task in tasks]


def play(
    task: Task,
    settings: Settings,
    filter: Filter,
    gate: Gate,
    heard: Callable[[Prediction], object] = lambda hint: None,
) -> list[Prediction]:
    """Gives the hints, each of which is `heard` as it is delivered."""
    hints: list[Prediction] = []

    def speak(hint: Hint) -> None:
        hints.append(Prediction(case=task.label.id, t=hint.t, text=hint.text, evidence=hint.evidence))
        heard(hints[-1])

    if task.tape:
        tapes.replay(task.tape, task.job, settings, filter, gate, speak)
    else:
        Player(Setup(settings=settings)).play(task.job, Stages(GraphRetriever(hunches=True), filter, gate), speak)
    return hints


def _makers(described: Record) -> str:
    return str([described[name] for name in ("egocue", "program", "settings", "zone", "models", "backend")])


def _path(key: str) -> Path:
    return cache_folder() / "tapes" / f"{key}.json.gz"


def _load(key: str) -> tapes.Tape | None:
    try:
        return _TAPE.validate_json(gzip.decompress(_path(key).read_bytes()))
    except (OSError, EOFError, ValueError, zlib.error):
        return None


def _save(key: str, tape: tapes.Tape) -> None:
    _path(key).parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    with tempfile.NamedTemporaryFile(dir=_path(key).parent, delete=False) as draft:
        draft.write(gzip.compress(_TAPE.dump_json(tape, exclude_defaults=True), compresslevel=3))
    Path(draft.name).replace(_path(key))
