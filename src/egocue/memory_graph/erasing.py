"""Takes erased entries out of the logs of what was said and what was held back."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import combinations

from egocue.core.decisions import Held, Hint
from egocue.core.events import IN_VIEW
from egocue.core.memories import Entry
from egocue.store.store import Store

Span = tuple[datetime, datetime]

_ECHO = timedelta(seconds=70)
"""How long after a scene a hint can still come of it: its caption takes a while, and a hint may wait a minute."""


def erase_from_logs(entries: Sequence[Entry], span: Span | None, store: Store) -> None:
    """What cites one of them goes, as does all that falls in the span. The other hints lose their words."""
    erased = _Erased(entries, span)
    hints = store.hints.all()
    store.hints.erase([hint.id for hint in hints if erased.takes(hint)])
    kept = (hint for hint in hints if not erased.takes(hint))
    store.hints.rewrite([scrubbed for hint in kept if (scrubbed := _without(erased, hint, store)) != hint])
    store.held.erase([h.id for h in store.held.latest() if erased.takes(h) or erased.showed(h.seen, h.time)])


class _Erased:
    def __init__(self, entries: Sequence[Entry], span: Span | None) -> None:
        self.ids, self._span = {entry.id for entry in entries}, span
        self.texts = {_plain(text) for e in entries for text in (e.text, e.text.partition(IN_VIEW)[0])} - {""}
        self._scenes = sorted((entry for entry in entries if entry.source == "seen"), key=_time_of)

    def takes(self, item: Hint | Held) -> bool:
        return not self.ids.isdisjoint(item.evidence) or bool(
            self._span and self._span[0] <= item.time <= self._span[1]
        )

    def showed(self, thing: str, time: datetime) -> bool:
        """Whether a thing that was matched at this time may have come from one of the scenes."""
        first, end = (bisect_right(self._scenes, moment, key=_time_of) for moment in (time - _ECHO, time))
        is_in_one = any(_plain(thing).lower() in _plain(scene.text).lower() for scene in self._scenes[first:end])
        return bool(thing) and (is_in_one or _plain(thing) in self.texts)


def _time_of(entry: Entry) -> datetime:
    return entry.time


def _without(erased: _Erased, hint: Hint, store: Store) -> Hint:
    quoting = [step for step in hint.trace if not erased.texts.isdisjoint(map(_plain, _enclosed(step, '"')))]
    citing = [step for step in hint.trace if not erased.ids.isdisjoint(_enclosed(step, "[][]"))]
    hint = replace(hint, trace=tuple(step for step in hint.trace if step not in (*quoting, *citing)))
    seen = hint.situation.seen if hint.situation else ""
    if not (erased.showed(seen, hint.time) or (seen and any(step.startswith("Scene:") for step in quoting))):
        return hint
    # The thing that was matched is a word of the scene, unless the memory has it too.
    thing = re.compile(re.escape(seen), re.IGNORECASE)
    if any(thing.search(entry.text) for entry in store.entries.each_of(hint.evidence, None)):
        return hint
    trace = tuple(step for step in hint.trace if not thing.search(step))
    return replace(hint, text=thing.sub("\u2026", hint.text), trace=trace, situation=None)


def _enclosed(text: str, mark: str) -> list[str]:
    """What stands between two marks. The text inside may have some too, so the outermost few are paired each way."""
    places = [match.start() for match in re.finditer(mark, text)]
    return [text[start + 1 : end] for start, end in combinations(sorted({*places[:6], *places[-6:]}), 2)]


def _plain(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFC", text))) or text.strip()
