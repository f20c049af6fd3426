"""Runs a case folder with one system, and scores it if there are labels."""

import logging
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TypeVar

from egocue.core.errors import InputError
from egocue.core.progress import Progress, silent
from egocue.core.text_files import json_lines, read_text
from egocue.datasets.cases import Case, CaseFolder, Label
from egocue.lab import run_folder
from egocue.lab.history_cache import cached_home
from egocue.lab.page import cited, report_page
from egocue.lab.player import Job, Player, Setup
from egocue.lab.provenance import describe
from egocue.lab.results import Result
from egocue.lab.scoring import Report, score
from egocue.lab.systems.adapter import Adapter
from egocue.lab.systems.catalogue import system_named
from egocue.models.suite import Models
from egocue.policies.learnt.policy import load_policy

log = logging.getLogger(__name__)

T = TypeVar("T")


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
    given, setup = _labels_for(setup, folder, labels), _with_policy_checked(setup, models)
    models = models if models.settings == setup.settings.models else Models(setup.settings.models)
    if setup.mode == "streaming" and (workers.jobs or 1) > 1 and not workers.ray:
        log.warning("Cases that run at once slow each other, and in streaming that counts against them.")
    with run_folder.locked(out):
        run, described = run_folder.RunFolder(out), describe(folder, setup)
        results = run.begin(described, restart=restart)
        if results:
            log.info("Resuming: %s of %s cases are done already.", len(results), len(folder.cases))
        left = [case for case in folder.cases if case.id not in results]
        jobs = jobs_for(folder, left, given, setup, models, progress)
        progress("Cases", len(results), len(folder.cases))
        for _, result in play_all(jobs, setup, models, workers, Player.play):
            run.add(result)
            results[result.case] = result
            progress("Cases", len(results), len(folder.cases))
        ordered = [results[case.id] for case in folder.cases]
        record = run.finish(described, ordered)
        report = score(labels, results) if labels else None
        if labels and report:
            run.write_json(run_folder.REPORT, asdict(report))
            run.write(run_folder.PAGE, report_page(record, report, labels, results, _cited(folder, labels, results)))
    return Evaluation(sum(len(result.predictions) for result in ordered), record["input"], record["tokens"], report)


def _with_policy_checked(setup: Setup, models: Models) -> Setup:
    """A language model's policy also names the model, which then words the hints too."""
    if setup.policy is None:
        return setup
    if setup.has_learnt_gate:
        load_policy(setup.policy, models)
        return setup
    if setup.settings.endpoint.url:
        raise InputError(f"{setup.policy}: a policy adapts a local language model, and cannot be used with an endpoint")
    return replace(setup, settings=Adapter.load(setup.policy).fitted(setup.settings))


def _labels_for(setup: Setup, folder: CaseFolder, labels: Sequence[Label] | None) -> dict[str, Label]:
    if not system_named(setup.system).is_oracle:
        return {}
    given = {label.id: label for label in labels or ()}
    if lacking := [case.id for case in folder.cases if case.id not in given]:
        raise InputError(f"{folder.path / 'labels.jsonl'}: {setup.system} needs a label for case {lacking[0]}")
    return given


def jobs_for(
    folder: CaseFolder, cases: list[Case], given: dict[str, Label], setup: Setup, models: Models, progress: Progress
) -> list[Job]:
    settings = setup.settings
    starts = [folder.start(case, settings.zone) for case in cases]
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


def play_all(
    jobs: Sequence[Job], setup: Setup, models: Models, workers: Workers, work: Callable[[Player, Job], T]
) -> Iterator[tuple[Job, T]]:
    """Gives each job with what `work` made of it, as they finish."""
    if workers.ray:
        from egocue.lab.cluster import play_on_cluster

        yield from play_on_cluster(jobs, setup, workers.ray, workers.jobs, work)
        return
    player = Player(setup, models)
    if (workers.jobs or 1) == 1:
        yield from ((job, work(player, job)) for job in jobs)
        return
    pool = ThreadPoolExecutor(workers.jobs)
    try:
        running = {pool.submit(work, player, job): job for job in jobs}
        yield from ((running[future], future.result()) for future in as_completed(running))
    finally:
        pool.shutdown(cancel_futures=True)
