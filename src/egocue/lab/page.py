"""A run's report as one HTML file that needs no script and no network."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import jinja2

from egocue.core.text_files import Record
from egocue.datasets.cases import Label
from egocue.lab.results import Result
from egocue.lab.scoring import Report

MOST_ROWS = 200
"""A longer timeline keeps only its hints and the steps in which something was retrieved."""


@dataclass(frozen=True, slots=True)
class Row:
    t: float
    text: str
    note: str
    is_hint: bool = False


@dataclass(frozen=True, slots=True)
class Failure:
    label: Label
    result: Result
    outcome: str
    rows: list[Row]
    entries: dict[str, str]


def report_page(
    run: Record,
    report: Report,
    labels: Sequence[Label],
    results: Mapping[str, Result],
    texts: Mapping[str, Mapping[str, str]],
) -> str:
    """`texts` has the entries that labels and hints cite, by history and id."""
    failures = []
    for label in labels:
        result, scored = results[label.id], report.cases[label.id]
        if not scored.passed:
            known = texts.get(result.history, {})
            entries = {key: known[key] for key in cited(label, result) if key in known}
            failures.append(Failure(label, result, scored.outcome, _rows(result), entries))
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    record = json.dumps(run | {"cases": run["cases"]["hash"]}, indent=2)
    return environment.get_template("report.html").render(run=run, record=record, report=report, failures=failures)


def cited(label: Label, result: Result) -> list[str]:
    due = label.evidence if label.window else ()
    return list(dict.fromkeys([*due, *(key for prediction in result.predictions for key in prediction.evidence)]))


def _rows(result: Result) -> list[Row]:
    beats = [beat for beat in result.timeline if beat.retrieved or len(result.timeline) <= MOST_ROWS][:MOST_ROWS]
    rows = [Row(b.t, b.scene, f"{', '.join(b.retrieved)}: {b.reason}" if b.retrieved else "") for b in beats]
    rows += [Row(p.t, p.text, f"cites {', '.join(p.evidence)}", is_hint=True) for p in result.predictions]
    return sorted(rows, key=lambda row: row.t)
