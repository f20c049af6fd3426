"""Reads a history in any of its formats as plain records."""

import re
from pathlib import Path

from egocue.core.errors import InputError
from egocue.core.text_files import Record, json_lines, opens_as_json, read_text, unpacked_name
from egocue.perception.diaries import diary_records
from egocue.perception.tables import find_header, table_records

_ALIASES = {"time": ("timestamp", "datetime", "date time", "date/time"), "text": ("note", "entry", "content")}
_DATE = re.compile(r"\d{4}|\d[./-]\d+[./-]\d")
_CLOCK_ALONE = re.compile(r"\d\d?(?::\d\d[\d:.,]*+|\.\d\d\.\d\d)(?: ?[ap]\.?m\.?)?(?: ?[+-][\d:]+|z)?", re.IGNORECASE)
"""Parts of one can look like a date: 8.05.30, 08:05+0100."""


def history_records(path: Path) -> list[tuple[str, Record]]:
    """Each record with its place in the file. The content decides the format; the name only picks the error."""
    text, suffix = read_text(path), Path(unpacked_name(path)).suffix
    if not text.strip():
        raise InputError(f"{path}: the file is empty")
    if opens_as_json(text) or suffix in (".jsonl", ".ndjson", ".json"):
        records = list(json_lines(text, path))
    elif header := find_header(text, {"time", "date", *_ALIASES["time"]}, {"text", *_ALIASES["text"]}):
        records = list(table_records(text, header, path))
    elif suffix in (".csv", ".tsv"):
        raise InputError(f"{path}: found no header row with the columns time and text")
    else:
        records = list(diary_records(text, path))
    return [(place, _with_usual_names(record)) for place, record in records]


def _with_usual_names(record: Record) -> Record:
    for name, aliases in _ALIASES.items():
        if name not in record:
            record[name] = next((record[alias] for alias in aliases if alias in record), None)
    time = str(record["time"]).strip()
    if record.get("date") and (_CLOCK_ALONE.fullmatch(time) or not _DATE.search(time)):
        record["time"] = f"{record['date']} {record['time'] or ''}"
    return record
