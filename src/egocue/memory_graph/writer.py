"""Every change to the memory: adding entries, erasing them and re-indexing."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

import numpy as np

from egocue.core.decisions import Held, Hint
from egocue.core.errors import NotFoundError, StoreError
from egocue.core.intents import Request, Revision
from egocue.core.journal import Line
from egocue.core.memories import Entry, Image, Link, Note, Vectors
from egocue.core.procedures import Version
from egocue.core.progress import Progress, silent
from egocue.core.settings import Settings
from egocue.memory_graph.compiler import compile_entries
from egocue.memory_graph.consolidation import find_repeats
from egocue.memory_graph.corrections import Corrections, with_corrections
from egocue.memory_graph.cues import all_look_phrases, is_cue, triggers_of
from egocue.memory_graph.erasing import Span, erase_from_logs
from egocue.memory_graph.intents.clerk import Clerk, Restored
from egocue.memory_graph.intents.interpreter import Changes
from egocue.memory_graph.linking import SURE, Linker
from egocue.memory_graph.procedures.erasing import learnt_from
from egocue.memory_graph.procedures.wordings import look_of
from egocue.memory_graph.program.choice import Choice
from egocue.memory_graph.program.construction import BUILT_BY, Construction
from egocue.memory_graph.recent import RecentEpisodes
from egocue.memory_graph.retention import Retention
from egocue.models.suite import Models
from egocue.store.columns import pack, unpack
from egocue.store.failures import NoRoomError
from egocue.store.sights import StoredScene
from egocue.store.store import Store

log = logging.getLogger(__name__)

ERASED_SPAN = "erased_span"
_NEVER = datetime.max.replace(tzinfo=UTC)


@dataclass(frozen=True, slots=True)
class Written:
    notes: Sequence[Note]
    changes: Changes


class Writer:
    def __init__(
        self, store: Store, clerk: Clerk, program: Choice, models: Models, settings: Settings, progress: Progress
    ) -> None:
        self.construction = Construction(store, program, models, settings.zone, progress)
        self._store, self._clerk, self._recent = store, clerk, RecentEpisodes(store)
        self._models, self._zone, self._progress = models, settings.zone, progress
        self._retention, self._first_erasure = Retention(store, settings.retention), store.meta("erasure")

    def prepare(self) -> None:
        """Loads what it takes to store something seen."""
        self._models.text_encoder.encode(["anything"])
        self._recent.catch_up()

    def add(
        self,
        entries: Sequence[Entry],
        scenes: Mapping[str, StoredScene] | None = None,
        hints: Sequence[Hint] = (),
        restored: Restored | None = None,
        *,
        frames: Mapping[str, Image | None] | None = None,
        with_looks: bool = False,
        versions: Sequence[Version] = (),
        lines: Sequence[Line] = (),
        held: Sequence[Held] = (),
        corrections: Corrections | None = None,
        reworded: Sequence[str] = (),
    ) -> Written:
        """Stores all of it or nothing, and returns what is new. `scenes` has an image model and views by entry id.

        `frames` are kept only if the settings say so. What is `restored` from files makes nothing expire.
        The slow work is done before the transaction, so that other processes are kept waiting only briefly.
        """
        store, progress = self._store, self._progress if len(entries) > 1 else silent
        entries = sorted((entry for entry in entries if not store.entries.get(entry.id)), key=lambda entry: entry.time)
        if not entries:
            changes = self._clerk.changes([], restored or Restored(), progress)
            with store.transaction():
                store.hints.add(hints)
                store.held.add(held)
                self._clerk.file(changes)
                if restored:
                    self._retention.inherit([])
                self._restore_procedures(versions, lines)
            return Written([], changes)
        self.match_encoder()
        vectors = self._models.text_encoder.encode([entry.text for entry in entries], progress)
        built = self.construction.build(entries, progress)
        repeats = find_repeats(entries, vectors, self._recent, store, progress)
        compiled = compile_entries(entries, vectors, self._models, self._zone, progress)
        changes = self._clerk.changes(compiled.statements, restored or Restored(), progress)
        notes = allowing_for(changes, compiled.notes)
        notes = with_corrections(notes, entries, corrections, self._models, self._zone) if corrections else notes
        linker, revision = self._linker() if notes else None, store.meta("notes")
        since = min((note.time for note in notes), default=entries[0].time)
        links = self._links(linker, notes, since, progress) if linker else []
        looks = self._missing_looks(all_look_phrases(_watched(notes, changes)), progress) if with_looks else {}
        jpegs = self._retention.frames_to_keep(frames or {})
        # A step must not wait for the disk only to remember what it saw.
        with store.transaction(synced=bool(restored) or any(entry.source != "seen" for entry in entries)):
            # Another process may have indexed the store with its own encoder, or stored the same entries, meanwhile.
            self.match_encoder()
            new = [row for row, entry in enumerate(entries) if not self._is_stored(entry)]
            added = [entries[row] for row in new]
            store.entries.add(added, (vectors[row] for row in new), built.names(added))
            self.construction.save(built, added)
            store.entries.join_routines({key: first for key, first in repeats.items() if store.entries.get(first)})
            for entry_id, scene in (scenes or {}).items():
                store.sights.add_scene(entry_id, *scene)
            for entry_id, jpeg in jpegs.items():
                store.sights.add_frame(entry_id, jpeg)
            store.hints.add(hints)
            store.held.add(held)
            self._clerk.file(changes)
            self._restore_procedures(versions, lines)
            seen = [entry for entry in added if entry.source == "seen"]
            (self._retention.inherit if restored else self._retention.admit)(seen)
            if looks:
                store.sights.add_looks(self._models.image_encoder.fingerprint, looks)
            if linker:
                store.notes.add(list(notes), np.array(list(notes.values())))
                store.notes.add_meanings(compiled.meanings)
                is_current = store.meta("notes") == revision
                self._save_links(linker, links if is_current else self._links(linker, {}, since, silent))
            store.entries.mark_reworded(reworded)
            if corrections:
                store.notes.add_corrections(corrections)
        return Written(list(notes), changes)

    def add_looks(self, notes: Sequence[Note]) -> dict[str, Vectors]:
        return self.learn_looks(all_look_phrases(triggers_of(notes)))

    def learn_looks(self, phrases: set[str]) -> dict[str, Vectors]:
        """What these and all known phrases look like. It is learnt now where that was not done on writing."""
        store, encoder = self._store, self._models.image_encoder
        known = store.sights.looks(encoder.fingerprint)
        if new := encoder.looks(sorted(phrases - known.keys()), self._progress):
            with suppress(NoRoomError), store.transaction():
                # Learning takes seconds, in which another program may have erased where a phrase came from.
                wanted = new.keys() if store.meta("erasure") == self._first_erasure else self.wanted_looks()
                store.sights.add_looks(encoder.fingerprint, {key: new[key] for key in new.keys() & wanted})
        return known | {phrase: unpack([pack(look)])[0] for phrase, look in new.items()}

    def is_erased_since(self, seen_at: datetime, now: datetime) -> bool:
        """Whether a scene's time was forgotten while it waited for its caption."""
        span = [datetime.fromisoformat(time) for time in (self._store.meta(ERASED_SPAN) or "").split()]
        return bool(span) and span[0] <= seen_at <= span[1] < now

    def add_meanings(self, notes: Sequence[Note]) -> None:
        """Reads these cues again for the things that they may be about, where that was not kept."""
        known = self._store.notes.meanings()
        if unread := [note for note in notes if note.id not in known]:
            readings = self._models.reader.read([note.text for note in unread], self._progress)
            self._store.notes.add_meanings({n.id: reading.things for n, reading in zip(unread, readings, strict=True)})

    def redate(self, entry_ids: Sequence[str], hint_ids: Sequence[str], by: timedelta) -> None:
        """Moves seen entries and hints that a wrong clock has dated. Ids stay; those of anything else are ignored."""
        store = self._store
        with store.transaction():
            seen = [key for key in entry_ids if (entry := store.entries.get(key)) and entry.source == "seen"]
            store.entries.redate(seen, by)
            store.expiry.redate(seen)
            store.hints.redate(hint_ids, by)
            store.mark_changed("times")

    def erase(self, ids: Sequence[str], span: Span | None = None) -> int:
        """With a span, all else of that time goes too. Returns the number of entries."""
        with self._store.transaction():
            within = self._store.entries.between(*span) if span else []
            ids = list(dict.fromkeys([*ids, *(entry.id for entry in within)]))
            erased = self._erase(ids, span)
        self._scrub()
        return erased

    def reword(self, entry: Entry) -> None:
        """Puts it in the place of the entry with its id, which is erased. A scene keeps its picture."""
        store, scenes = self._store, dict[str, StoredScene]()
        _ = self._models.reader, self._models.intent_reader  # Loaded before others are kept waiting.
        with store.transaction():
            if scene := store.sights.scene(entry.id):
                scenes[entry.id] = (*scene, store.sights.frame(entry.id))
            self._erase([entry.id], None)
            self.add([entry], scenes, reworded=[entry.id])
        self._scrub()

    def correct(self, notes: Mapping[Note, Vectors], entries: Sequence[Entry], corrections: Corrections) -> None:
        """`notes` are the stored ones that the corrections name."""
        self.match_encoder()
        store, notes = self._store, with_corrections(notes, entries, corrections, self._models, self._zone)
        with store.transaction():
            store.notes.add(list(notes), np.array(list(notes.values())))
            store.notes.rewrite(list(notes))
            store.notes.add_corrections(corrections)
            self._relink(min((note.time for note in notes), default=_NEVER))

    def match_encoder(self) -> None:
        """Re-indexes the store if another text encoder wrote it."""
        store, encoder = self._store, self._models.text_encoder
        if store.meta("text_encoder") == encoder.fingerprint:
            return
        with store.transaction():
            if entries := store.entries.all():
                log.warning("The store was indexed with another text encoder; indexing it again.")
                notes = store.notes.all()
                vectors = encoder.encode([entry.text for entry in entries], self._progress)
                store.entries.replace_vectors([entry.id for entry in entries], vectors)
                store.notes.replace_vectors([note.id for note in notes], encoder.encode([n.text for n in notes]))
                store.keys.clear()
                store.set_meta(BUILT_BY, "")
            store.set_meta("text_encoder", encoder.fingerprint)
            store.mark_changed("vectors")

    def _erase(self, ids: Sequence[str], span: Span | None) -> int:
        store = self._store
        ids = [*ids, *learnt_from(ids, store)]
        entries, tasks = store.entries.each_of(ids, None), store.versions.tasks_of(ids)
        if missing := set(ids) - {entry.id for entry in entries}:
            raise NotFoundError(f"There is no entry {min(missing, key=ids.index)!r}; nothing was erased.")
        erase_from_logs(entries, span, store)
        store.entries.erase(ids)
        if span:
            store.lines.erase_between(*span)
            store.intents.erase_edits_between(*span)
            store.set_meta(ERASED_SPAN, f"{span[0].isoformat()} {min(span[1], datetime.now(UTC)).isoformat()}")
        store.keys.optimize()
        store.versions.clear_after_erasure(tasks)
        store.sights.keep_looks(self.wanted_looks())
        self._relink(min((entry.time for entry in entries), default=_NEVER))
        store.mark_changed("vectors", "procedures")
        store.mark_erasure()
        return len(ids)

    def _scrub(self) -> None:
        try:
            if not self._store.scrub():
                log.warning("Erased, but a copy stays in the write-ahead log until other programs close this store.")
        except StoreError as error:
            log.warning("Erased, but traces may stay in the file until it is next opened with room to spare. %s", error)

    def _relink(self, since: datetime) -> None:
        linker = self._linker()
        self._save_links(linker, self._links(linker, {}, since, silent))

    def wanted_looks(self) -> set[str]:
        store = self._store
        wanted = [*triggers_of(store.notes.all()), *_things(store.intents.requests())]
        steps = {look_of(step.text) for version in store.versions.current() for step in version.procedure.steps}
        return all_look_phrases([*wanted, *_things(store.intents.revisions())]) | steps

    def _restore_procedures(self, versions: Sequence[Version], lines: Sequence[Line]) -> None:
        """Where the store has other versions under the same name, these are numbered after them."""
        for version in versions:
            last = max((each.number for each in self._store.versions.of(version.procedure.key)), default=0)
            self._store.versions.add(replace(version, number=max(version.number, last + 1)))
            self._store.mark_changed("procedures")
        self._store.lines.add(lines)

    def _is_stored(self, entry: Entry) -> bool:
        stored = self._store.entries.get(entry.id)
        if stored and (stored.time, stored.text) != (entry.time, entry.text):
            raise StoreError(f"Another program has just stored a different entry as {entry.id!r}; nothing was stored.")
        return stored is not None

    def _linker(self) -> Linker:
        return Linker(lambda pairs: self._models.reader.relate(pairs), self._store.notes.comparisons())

    def _links(self, linker: Linker, new: Mapping[Note, Vectors], since: datetime, progress: Progress) -> list[Link]:
        with self._store.snapshot():
            notes, vectors, links = self._store.notes.all(), self._store.notes.vectors(), self._store.notes.links()
        vectors |= {note.id: vector for note, vector in new.items()}
        return linker.link([*notes, *new], vectors, links, since, progress)

    def _save_links(self, linker: Linker, links: Sequence[Link]) -> None:
        self._store.notes.replace_links(links)
        self._store.notes.add_comparisons(linker.fresh)
        self._store.mark_changed("notes")

    def _missing_looks(self, phrases: set[str], progress: Progress) -> dict[str, Vectors]:
        if not phrases:
            return {}
        encoder = self._models.image_encoder
        return encoder.looks(sorted(phrases - self._store.sights.looks(encoder.fingerprint).keys()), progress)


def allowing_for(changes: Changes, notes: Mapping[Note, Vectors]) -> dict[Note, Vectors]:
    """Words that have closed or changed an intent are spoken for, and need more to show that they end a note too."""
    spent = {revision.entry for revision in changes.revisions}
    return {
        replace(note, confidence=min(note.confidence, SURE)) if note.entry in spent else note: vector
        for note, vector in notes.items()
    }


def _watched(notes: Iterable[Note], changes: Changes) -> list[str]:
    return [*triggers_of(filter(is_cue, notes)), *_things(changes.requests), *_things(changes.revisions)]


def _things(items: Iterable[Request | Revision]) -> list[str]:
    return [thing for item in items for thing in item.condition.things]
