"""Checks whole history files, exports among them, before any of it is stored."""

import base64
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime, tzinfo
from pathlib import Path
from typing import TypeVar, get_args

from pydantic import TypeAdapter, ValidationError

from egocue.core import limits
from egocue.core.decisions import Held, Hint
from egocue.core.errors import InputError
from egocue.core.intents import Request, Revision
from egocue.core.journal import Line
from egocue.core.memories import Entry, Source
from egocue.core.procedures import Version
from egocue.core.settings import first_fault
from egocue.core.text_files import Record, clean_text
from egocue.core.times import DateOrder, parse_time, settle_date_order
from egocue.memory_graph.corrections import clean_triggers
from egocue.memory_graph.intents.clerk import Restored
from egocue.models.language import warn_if_foreign
from egocue.perception.histories import history_records
from egocue.perception.pictures import JPEG_START
from egocue.runtime.exporting import INTENT_RECORDS
from egocue.store.columns import unpack_views
from egocue.store.journal import LINE
from egocue.store.procedures import VERSION
from egocue.store.sights import StoredScene
from egocue.store.store import Store

T = TypeVar("T")

_HINT, _HELD, _TRIGGERS = TypeAdapter(Hint), TypeAdapter(Held), TypeAdapter(dict[str, list[str]])


@dataclass
class History:
    """What some files hold that the store does not."""

    entries: dict[str, Entry] = field(default_factory=dict)
    scenes: dict[str, StoredScene] = field(default_factory=dict)
    hints: list[Hint] = field(default_factory=list)
    intents: Restored = field(default_factory=Restored)
    versions: list[Version] = field(default_factory=list)
    lines: list[Line] = field(default_factory=list)
    held: list[Held] = field(default_factory=list)
    corrections: dict[str, dict[str, list[str]]] = field(default_factory=dict)
    reworded: list[str] = field(default_factory=list)
    known: int = 0


def read_history(paths: Sequence[Path], store: Store, zone: tzinfo, date_order: DateOrder | None) -> History:
    history, reworded = History(), store.entries.reworded()
    taken: set[tuple[datetime, str]] = set()
    outdated: set[str] = set()
    for path in paths:
        records = [(place, record) for place, record in history_records(path) if record.get("derived") is not True]
        if not records:
            raise InputError(f"{path}: holds no entries")
        order = date_order or settle_date_order(record["time"] for _, record in records)
        written = []
        for place, record in records:
            time = parse_time(_stamp(record), zone, place, order)
            if record.get("type") in ("request", "revision") and "condition" in record:
                _restore(record, time, place, history.intents)
                continue
            if record.get("type") == "procedure" and "procedure" in record:
                history.versions.append(version := _validated(VERSION, record, time, place))
                version.procedure.validate(place)
                continue
            if record.get("type") == "journal" and "run" in record:
                history.lines.append(_validated(LINE, record, time, place))
                continue
            if record.get("type") == "held" and "reason" in record:
                history.held.append(_validated(_HELD, record, time, place))
                continue
            if record.get("type") == "hint" and "memory" in record:
                hint = _hint(record, time, place)
                if (hint.kind, hint.status) == ("intent", "delivered") and "key" not in record:
                    history.intents.deliveries.append(Revision(hint.id, hint.memory, hint.time, "delivered"))
                if (stored := store.hints.get(hint.id)) is None:
                    history.hints.append(hint)
                elif hint.feedback and not (stored.feedback and stored.feedback.time >= hint.feedback.time):
                    history.hints.append(replace(stored, feedback=hint.feedback))
                continue
            entry = _entry(record, time, place)
            unnamed_twin = _id(record, place) is None and (
                (time, entry.text) in taken or store.entries.find(time, entry.text)
            )
            namesake = history.entries.get(entry.id) or store.entries.get(entry.id)
            # The file may still have the words that the wearer has corrected since.
            is_corrected = entry.id in reworded and namesake is not None and namesake.time == entry.time
            if is_corrected and namesake and namesake.text != entry.text:
                outdated.add(entry.id)
            if unnamed_twin or is_corrected or _is_known(entry, namesake, place):
                history.known += 1
                continue
            history.entries[entry.id] = entry
            history.intents.interpreted |= {entry.id} if record.get("interpreted") is True else set()
            history.reworded += [entry.id] if record.get("reworded") is True else []
            taken.add((time, entry.text))
            if entry.source in ("history", "told"):
                written.append((place, entry.text))
                if record.get("triggers_by_note"):
                    history.corrections[entry.id] = _corrections(record["triggers_by_note"], place)
            elif record.get("scene"):
                history.scenes[entry.id] = _scene(record["scene"], place)
        warn_if_foreign(written)

    # Hints quote their evidence, so they would bring the old words back.
    history.hints = [hint for hint in history.hints if outdated.isdisjoint(hint.evidence)]
    history.held = [held for held in history.held if outdated.isdisjoint(held.evidence)]

    # An entry that was cut out of an export takes its intents with it.
    def is_there(entry_id: str | None) -> bool:
        return entry_id is None or entry_id in history.entries or store.entries.get(entry_id) is not None

    history.intents.requests = [request for request in history.intents.requests if is_there(request.entry)]
    history.intents.revisions = [revision for revision in history.intents.revisions if is_there(revision.entry)]
    versions = {version.entry: version for version in history.versions if is_there(version.entry)}
    history.versions = [version for entry, version in versions.items() if not store.versions.tasks_of([entry])]
    history.lines = [line for line in history.lines if is_there(line.entry)]
    return history


def _validated(adapter: TypeAdapter[T], record: Record, time: datetime, place: str) -> T:
    is_of_procedure = record["type"] not in INTENT_RECORDS

    def cleaned(value: object) -> object:
        if isinstance(value, dict):
            return {name: cleaned(part) for name, part in value.items()}
        if isinstance(value, list):
            return list(map(cleaned, value))
        return clean_text(value, place) if isinstance(value, str) and value.strip() and is_of_procedure else value

    try:
        return adapter.validate_python(cleaned(record | {"time": time}))
    except ValidationError as error:
        raise InputError(f"{place}: not a valid {record['type']} ({first_fault(error)})") from None


def _restore(record: Record, time: datetime, place: str, restored: Restored) -> None:
    item = _validated(INTENT_RECORDS[record["type"]], record, time, place)
    if isinstance(item, Request):
        restored.requests.append(replace(item, text=clean_text(item.text, place)))
    elif item.until and not item.until.tzinfo:
        raise InputError(f"{place}: not a valid revision (until: the offset is missing)")
    else:
        restored.revisions.append(item)


def _stamp(record: Record) -> object:
    """An export gives local times and their offsets apart, so it means the same in any zone."""
    try:
        return datetime.fromisoformat(record["time"] + record["utc_offset"]).isoformat()
    except (KeyError, TypeError, ValueError):
        return record["time"]


def _id(record: Record, place: str) -> str | None:
    given = record.get("id")
    if given is None or not str(given).strip():
        return None
    if (
        isinstance(given, bool | dict | list)
        or len(str(given)) > limits.ID_CHARS
        or not str(given).strip().isprintable()
    ):
        raise InputError(f"{place}: the id must be printable text of at most {limits.ID_CHARS} characters")
    return str(given).strip()


def _entry(record: Record, time: datetime, place: str) -> Entry:
    exported = record.get("type") == "entry" and record.get("source") in get_args(Source)
    entry = Entry.create(time, clean_text(record["text"], place), record["source"] if exported else "history")
    return replace(entry, id=_id(record, place) or entry.id)


def _is_known(entry: Entry, namesake: Entry | None, place: str) -> bool:
    if namesake and (namesake.time, namesake.text) != (entry.time, entry.text):
        differs = "text" if namesake.text != entry.text else "time (has the time zone changed?)"
        raise InputError(f"{place}: the id {entry.id!r} already belongs to an entry with another {differs}")
    return namesake is not None


def _hint(record: Record, time: datetime, place: str) -> Hint:
    try:
        hint = _HINT.validate_python(record | {"time": time})
    except ValidationError as error:
        raise InputError(f"{place}: not a valid hint ({first_fault(error)})") from None
    if hint.feedback and not hint.feedback.time.tzinfo:
        raise InputError(f"{place}: not a valid hint (feedback.time: the offset is missing)")
    if hint.situation and not all(abs(value) <= 1 for value in (hint.situation.score, *hint.situation.features)):
        raise InputError(f"{place}: not a valid hint (situation: its numbers must lie between -1 and 1)")
    trace = tuple(clean_text(step, place, 2 * limits.ENTRY_CHARS) for step in hint.trace)
    return replace(hint, text=clean_text(hint.text, place, limits.HINT_CHARS), trace=trace)


def _corrections(given: object, place: str) -> dict[str, list[str]]:
    try:
        by_note = _TRIGGERS.validate_python(given)
    except ValidationError as error:
        raise InputError(f"{place}: triggers_by_note is damaged ({first_fault(error)})") from None
    return {clean_text(note, place): clean_triggers(triggers, place) for note, triggers in by_note.items()}


def _scene(scene: Record, place: str) -> StoredScene:
    try:
        views = unpack_views(base64.b64decode(scene["views"], validate=True), scene["regions"])
        return str(scene["model"]), views, _frame(scene["frame"], place) if scene.get("frame") else None
    except (KeyError, TypeError, ValueError):
        raise InputError(f"{place}: the scene's views are damaged") from None


def _frame(encoded: str, place: str) -> bytes:
    with suppress(TypeError, ValueError):
        if (jpeg := base64.b64decode(encoded, validate=True)).startswith(JPEG_START):
            return jpeg
    raise InputError(f"{place}: the scene's frame is not a JPEG in base64")
