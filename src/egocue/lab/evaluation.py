"""Runs a case folder step by step: the clock waits for each decision."""

import json
from dataclasses import asdict
from pathlib import Path

from egocue.core.progress import Progress
from egocue.core.settings import Settings
from egocue.core.times import parse_time
from egocue.datasets.cases import CaseFolder
from egocue.lab.history_cache import cached_home
from egocue.lab.scoring import Prediction, Report, score
from egocue.models.suite import Models
from egocue.perception.narrations import is_narration
from egocue.runtime.assistant import Assistant

PREDICTIONS_FILE = "predictions.jsonl"
REPORT_FILE = "report.json"


def evaluate(folder: CaseFolder, out: Path, settings: Settings, progress: Progress) -> tuple[int, Report | None]:
    """Writes the predictions, and a report if there are labels. Returns how many hints were given, and the report."""
    out.mkdir(parents=True, exist_ok=True)
    predictions = predict(folder, settings, progress)
    lines = "".join(f"{json.dumps(asdict(prediction))}\n" for prediction in predictions)
    (out / PREDICTIONS_FILE).write_text(lines, encoding="utf-8")
    (out / REPORT_FILE).unlink(missing_ok=True)
    if (labels := folder.labels()) is None:
        return len(predictions), None
    ran = {case.id for case in folder.cases}
    report = score([label for label in labels if label.id in ran], predictions)
    (out / REPORT_FILE).write_text(json.dumps(asdict(report), indent=2) + "\n", encoding="utf-8")
    return len(predictions), report


def predict(folder: CaseFolder, settings: Settings, progress: Progress) -> list[Prediction]:
    """Each case runs on an overlay of its history, so nothing carries over."""
    models, cases = Models(settings.models), folder.cases
    starts = [parse_time(case.start, settings.zone, f"{folder.path / 'cases.jsonl'}, case {case.id}") for case in cases]
    filmed = {folder.history(case) for case in cases if not is_narration(folder.source(case))}
    homes = {
        history: cached_home(history, settings, models, progress, for_video=history in filmed)
        for history in dict.fromkeys(map(folder.history, cases))
    }
    predictions = []
    for done, (case, start) in enumerate(zip(cases, starts, strict=True)):
        progress("Cases", done, len(cases))
        with Assistant(homes[folder.history(case)], settings=settings, models=models, overlay=True) as assistant:
            hints = assistant.run(folder.source(case), start, duration=case.duration)
        predictions += [Prediction(case.id, hint.t, hint.text, hint.evidence) for hint in hints]
    progress("Cases", len(cases), len(cases))
    return predictions
