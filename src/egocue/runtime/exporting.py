"""Everything stored, as records that `ingest` reads back."""

import base64
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from datetime import datetime, tzinfo
from typing import Any, cast

from pydantic import TypeAdapter

from egocue.core.intents import Request, Revision
from egocue.core.text_files import Record
from egocue.core.times import local_iso
from egocue.memory_graph.memory import Memory
from egocue.policies.intents.describing import as_intent
from egocue.store.columns import pack_views
from egocue.store.journal import LINE
from egocue.store.procedures import VERSION
from egocue.store.store import Store

INTENT_RECORDS: dict[str, TypeAdapter[Any]] = {"request": TypeAdapter(Request), "revision": TypeAdapter(Revision)}


def as_record(item: Any, zone: tzinfo) -> Record:
    """A dataclass as plain JSON values, with its times local."""

    def plain(value: object) -> object:
        if isinstance(value, datetime):
            return local_iso(value, zone)
        return [plain(part) for part in value] if isinstance(value, tuple) else value

    return asdict(item, dict_factory=lambda fields: {name: plain(value) for name, value in fields})


def export_records(store: Store, memory: Memory, zone: tzinfo) -> Iterator[Record]:
    """What was said, seen, asked and done is the record. `ingest` works out the rest, marked `derived`, afresh."""

    def timed(kind: str, item: Any) -> Record:
        local = item.time.astimezone(zone)
        offset = local.isoformat().removeprefix(local.replace(tzinfo=None).isoformat())
        return {"type": kind, **as_record(item, zone), "utc_offset": offset}

    corrections, reworded = store.notes.corrections(), store.entries.reworded()
    for entry in store.entries.all():
        record: Record = timed("entry", entry) | {"interpreted": True}
        if entry.id in reworded:
            record["reworded"] = True
        if entry.id in corrections:
            record["triggers_by_note"] = corrections[entry.id]
        if scene := store.sights.scene(entry.id):
            model, views = scene
            packed = base64.b64encode(pack_views(views)).decode()
            record["scene"] = {"model": model, "regions": len(views), "views": packed}
            if jpeg := store.sights.frame(entry.id):
                record["scene"]["frame"] = base64.b64encode(jpeg).decode()
        yield record
    for hint in store.hints.all():
        record = timed("hint", hint)
        if hint.feedback:
            record["feedback"]["time"] = hint.feedback.time.astimezone(zone).isoformat()
        yield {name: value for name, value in record.items() if value is not None}
    yield from (timed("held", held) for held in reversed(store.held.latest()))
    for kind, stored in (("request", store.intents.requests()), ("revision", store.intents.revisions())):
        # Unlike times for reading, these keep their form: a clock without an offset follows the wearer's zone.
        yield from ({"type": kind, **INTENT_RECORDS[kind].dump_python(item, mode="json")} for item in stored)
    for kind, adapter, items in (("procedure", VERSION, store.versions.all()), ("journal", LINE, store.lines.all())):
        yield from ({"type": kind, **cast(TypeAdapter[Any], adapter).dump_python(item, mode="json")} for item in items)
    derived: dict[str, Sequence[object]] = {
        "note": store.notes.all(),
        "link": store.notes.links(),
        "fact": memory.facts(None),
        "intent": [as_intent(state, zone) for state in memory.book.as_of(None).values()],
    }
    for kind, found in derived.items():
        yield from ({"type": kind, **as_record(item, zone), "derived": True} for item in found)
