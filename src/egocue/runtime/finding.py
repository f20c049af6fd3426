"""Picks entries to forget. Unlike a search it is exact and complete, so that the wearer can tell what will go."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo

from egocue.core import limits
from egocue.core.errors import InputError, NotFoundError
from egocue.core.memories import Entry
from egocue.core.text_files import clean_text
from egocue.core.times import parse_time, to_utc
from egocue.memory_graph.erasing import Span
from egocue.memory_graph.when.spans import read_span
from egocue.store.store import Store

End = datetime | str | None

ALL_TIME = datetime(1800, 1, 1, tzinfo=UTC), datetime(2300, 1, 1, tzinfo=UTC)
_SPACED = ("LATIN", "DIGIT", "GREEK", "CYRILLIC")


@dataclass(frozen=True, slots=True)
class Selection:
    """Entries by id; or by words, by time, or by both. A time alone takes in the hints of that time too."""

    ids: tuple[str, ...] = ()
    words: str | None = None
    span: Span | None = None

    @classmethod
    def of(
        cls, ids: Sequence[str], words: str | None, when: str | None, since: End, until: End, zone: tzinfo
    ) -> "Selection":
        is_timed = any(part is not None for part in (when, since, until))
        if bool(ids) == (words is not None or is_timed):
            raise InputError("Say what to forget: either ids, or else words, a time or both.")
        return cls(tuple(dict.fromkeys(ids)), words, span_of(when, since, until, zone) if is_timed else None)

    def entries(self, store: Store) -> list[Entry]:
        if not self.ids:
            return matching(self.words, self.span or ALL_TIME, store)
        found = store.entries.each_of(self.ids, None)
        if missing := set(self.ids) - {entry.id for entry in found}:
            raise NotFoundError(f"There is no entry {min(missing)!r}; nothing was erased.")
        return found


def span_of(when: str | None, since: End, until: End, zone: tzinfo) -> Span:
    """From words, or from its ends. An end that is left out is open."""
    if when is not None:
        if since is not None or until is not None:
            raise InputError("Give a stretch of time in words or by its ends, not both.")
        return read_span(clean_text(when, "The time", limits.QUERY_CHARS), datetime.now(UTC), zone)
    start, end = (
        parse_time(time, zone, place) if isinstance(time, str) else to_utc(time or open_end, zone)
        for time, place, open_end in zip((since, until), ("The start", "The end"), ALL_TIME, strict=True)
    )
    if end < start:
        raise InputError("The stretch of time ends before it starts.")
    return start, end


def matching(words: str | None, span: Span, store: Store) -> list[Entry]:
    """A word counts in any of its forms, and in what the wearer has since put to an entry's reminder or cue."""
    with store.snapshot():
        entries = store.entries.between(*span)
        if words is None:
            return entries
        added = _later_words(store)
        texts = {entry.id: _folded(" ".join([entry.text, *added.get(entry.id, ())])) for entry in entries}
        for word in dict.fromkeys(clean_text(words, "The search", limits.QUERY_CHARS).split()):
            pattern, in_some_form = _whole(_folded(word)), store.entries.with_word(word)
            entries = [entry for entry in entries if entry.id in in_some_form or pattern.search(texts[entry.id])]
    return entries


def _later_words(store: Store) -> dict[str, list[str]]:
    added = {key: [t for triggers in own.values() for t in triggers] for key, own in store.notes.corrections().items()}
    entry_of = {request.id: request.entry for request in store.intents.requests()}
    for revision in store.intents.revisions():
        if revision.entry is None and revision.act in ("reword", "move", "restrict", "widen"):
            words = [revision.detail, *(sign.words for sign in revision.condition.signs)]
            added.setdefault(entry_of[revision.request], []).extend(words)
    return added


def _whole(word: str) -> re.Pattern[str]:
    """So that Ann is not found in "planned". Emoji, and scripts without spaces, have no edges to go by."""
    has_edges = [char.isalnum() and unicodedata.name(char, "").startswith(_SPACED) for char in (word[0], word[-1])]
    return re.compile(r"(?<![^\W_])" * has_edges[0] + re.escape(word) + r"(?![^\W_])" * has_edges[1])


def _folded(text: str) -> str:
    return text.casefold().replace("\u2019", "'")
