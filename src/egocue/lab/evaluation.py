"""Runs a case folder with one system, and scores it if there are labels."""

import json
import logging
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import asdict, dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from egocue.core.errors import InputError
from egocue.core.progress import Progress, silent
from egocue.core.text_files import json_lines, read_text
from egocue.core.times import parse_time
from egocue.datasets.cases import Case, CaseFolder, Label
from egocue.lab import run_folder
from egocue.lab.history_cache import cached_home
from egocue.lab.page import cited, report_page
from egocue.lab.player import Job, Player, Setup
from egocue.lab.provenance import describe
from egocue.lab.results import Result
from egocue.lab.scoring import Report, score
from egocue.lab.systems.catalogue import system_named
from egocue.models.suite import Models

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Workers:
    """How many cases run at once, in threads here or on the Ray cluster at this address."""

    jobs: int | None = None
    ray: str | None = None


@dataclass(frozen=True, slots=True)
class Evaluation:
    hints: int
    input: str
    tokens: dict[str, int]
    report: Report | None


def evaluate(
    folder: CaseFolder,
    out: Path,
    setup: Setup,
    progress: Progress = silent,
    *,
    workers: Workers = Workers(),
    restart: bool = False,
    models: Models | None = None,
) -> Evaluation:
    labels, models = folder.labels(), models or Models(setup.settings.models)
    given = _labels_for(setup, folder, labels)
    if setup.mode == "streaming" and (workers.jobs or 1) > 1 and not workers.ray:
        log.warning("Cases that run at once slow each other, and in streaming that counts against them.")
    out.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(out / ".lock", timeout=0).acquire()
    except Timeout:
        raise InputError(f"{out}: another run is writing there") from None
    with lock:
        run, described = run_folder.RunFolder(out), describe(folder, setup)
        results = run.begin(described, restart=restart)
        if results:
            log.info("Resuming: %s of %s cases are done already.", len(results), len(folder.cases))
        jobs = _jobs(folder, [case for case in folder.cases if case.id not in results], given, setup, models, progress)
        progress("Cases", len(results), len(folder.cases))
        for result in _play(jobs, setup, models, workers):
            run.add(result)
            results[result.case] = result
            progress("Cases", len(results), len(folder.cases))
        ordered = [results[case.id] for case in folder.cases]
        record = run.finish(described, ordered)
        report = score(labels, results) if labels else None
        if labels and report:
            run.write(run_folder.REPORT, json.dumps(asdict(report), indent=2) + "\n")
            run.write(run_folder.PAGE, report_page(record, report, labels, results, _cited(folder, labels, results)))
    return Evaluation(sum(len(result.predictions) for result in ordered), record["input"], record["tokens"], report)


def _labels_for(setup: Setup, folder: CaseFolder, labels: Sequence[Label] | None) -> dict[str, Label]:
    if not system_named(setup.system).is_oracle:
        return {}
    given = {label.id: label for label in labels or ()}
    if lacking := [case.id for case in folder.cases if case.id not in given]:
        raise InputError(f"{folder.path / 'labels.jsonl'}: {setup.system} needs a label for case {lacking[0]}")
    return given


def _jobs(
    folder: CaseFolder, cases: list[Case], given: dict[str, Label], setup: Setup, models: Models, progress: Progress
) -> list[Job]:
    settings = setup.settings
    starts = [parse_time(case.start, settings.zone, f"{folder.path / 'cases.jsonl'}, case {case.id}") for case in cases]
    filmed = {folder.history(case) for case in cases if folder.is_filmed(case)}
    homes = {
        history: cached_home(history, settings, models, progress, for_video=history in filmed)
        for history in dict.fromkeys(map(folder.history, cases))
    }
    return [
        Job(case, start, folder.source(case), homes[folder.history(case)], given.get(case.id))
        for case, start in zip(cases, starts, strict=True)
    ]


def _cited(folder: CaseFolder, labels: Sequence[Label], results: dict[str, Result]) -> dict[str, dict[str, str]]:
    wanted = {key for label in labels for key in cited(label, results[label.id])}
    return {
        name: {
            str(row["id"]): str(row.get("text"))
            for _, row in json_lines(read_text(path), path)
            if str(row.get("id")) in wanted
        }
        for name, path in {case.history: folder.history(case) for case in folder.cases}.items()
    }


def _play(jobs: list[Job], setup: Setup, models: Models, workers: Workers) -> Iterator[Result]:
    if workers.ray:
        from egocue.lab.cluster import play_on_cluster

        yield from play_on_cluster(jobs, setup, workers.ray, workers.jobs)
        return
    player = Player(setup, models)
    if (workers.jobs or 1) == 1:
        yield from map(player.play, jobs)
        return
    pool = ThreadPoolExecutor(workers.jobs)
    try:
        yield from (future.result() for future in as_completed([pool.submit(player.play, job) for job in jobs]))
    finally:
        pool.shutdown(cancel_futures=True)
