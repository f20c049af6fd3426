"""Picks entries to forget. Unlike a search it is exact and complete, so that the wearer can tell what will go."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from itertools import chain

from egocue.core import limits
from egocue.core.errors import InputError, NotFoundError
from egocue.core.events import IN_VIEW
from egocue.core.memories import Entry
from egocue.core.text_files import clean_text
from egocue.core.times import Time, parse_time, to_utc
from egocue.memory_graph.erasing import Span
from egocue.memory_graph.procedures.erasing import learnt_from
from egocue.memory_graph.when.spans import read_span
from egocue.models.dictionary import singular_and_plural
from egocue.store.store import Store

End = Time | None

ALL_TIME = datetime(1800, 1, 1, tzinfo=UTC), datetime(2300, 1, 1, tzinfo=UTC)
_ACCENTS = re.compile(r"(?<=[^\W\d])[\u0300-\u036f]+")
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
        """With the procedures that were learnt from their words."""
        found = (
            store.entries.each_of(self.ids, None) if self.ids else matching(self.words, self.span or ALL_TIME, store)
        )
        if missing := set(self.ids) - {entry.id for entry in found}:
            raise NotFoundError(f"There is no entry {min(missing)!r}; nothing was erased.")
        return found + store.entries.each_of(learnt_from([entry.id for entry in found], store), None)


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
    """The words may also stand in what the wearer has since put to an entry's reminder or cue."""
    if words is None:
        return store.entries.between(*span)
    patterns = [_whole(word) for word in _folded(clean_text(words, "The search", limits.QUERY_CHARS)).split()]
    with store.snapshot():
        texts = {entry.id: [entry.text.replace(IN_VIEW, "")] for entry in store.entries.between(*span)}
        for entry_id, by_note in store.notes.corrections().items():
            texts.get(entry_id, []).extend(chain.from_iterable(by_note.values()))
        for entry_id, edit in store.intents.edits():
            if entry_id in texts or span[0] <= edit.time <= span[1]:
                texts.setdefault(entry_id, []).extend([edit.detail, *(sign.words for sign in edit.condition.signs)])
        folded = {entry_id: _folded(" ".join(parts)) for entry_id, parts in texts.items()}
        found = [entry_id for entry_id, text in folded.items() if all(pattern.search(text) for pattern in patterns)]
        return sorted(store.entries.each_of(found, None), key=lambda entry: entry.time)


def _whole(word: str) -> re.Pattern[str]:
    """Not by its stem, which would find Ines in "in". Emoji, and scripts without spaces, have no edges to go by."""
    forms = "|".join(map(re.escape, sorted(singular_and_plural(word))))
    has_edges = [char.isalnum() and unicodedata.name(char, "").startswith(_SPACED) for char in (word[0], word[-1])]
    return re.compile(r"(?<![^\W_])" * has_edges[0] + f"(?:{forms})" + r"(?![^\W_])" * has_edges[1])


def _folded(text: str) -> str:
    """Without case, and without the accents on letters."""
    return _ACCENTS.sub("", unicodedata.normalize("NFD", text.casefold().replace("\u2019", "'")))
