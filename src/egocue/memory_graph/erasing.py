"""Takes erased entries out of the logs of what was said and what was held back."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from itertools import combinations

from egocue.core.decisions import Hint
from egocue.core.events import IN_VIEW
from egocue.core.memories import Entry
from egocue.store.store import Store

Span = tuple[datetime, datetime]

_SAME_SCENE_SECONDS = 10


def erase_from_logs(entries: Sequence[Entry], span: Span | None, store: Store) -> None:
    """What cites one of them goes, as does all that falls in the span. The other hints lose their words."""
    ids = {entry.id for entry in entries}
    texts = {_plain(text) for entry in entries for text in (entry.text, entry.text.partition(IN_VIEW)[0])} - {""}
    scenes = [entry for entry in entries if entry.source == "seen"]

    def goes(time: datetime, evidence: Sequence[str]) -> bool:
        return not ids.isdisjoint(evidence) or bool(span and span[0] <= time <= span[1])

    hints = store.hints.all()
    store.hints.erase([hint.id for hint in hints if goes(hint.time, hint.evidence)])
    kept = (hint for hint in hints if not goes(hint.time, hint.evidence))
    store.hints.rewrite([scrubbed for hint in kept if (scrubbed := _without(ids, texts, hint, store)) != hint])
    moments = {int(scene.time.timestamp()) + late for scene in scenes for late in range(_SAME_SCENE_SECONDS + 1)}
    store.held.erase(
        [
            held.id
            for held in store.held.latest()
            if goes(held.time, held.evidence) or int(held.time.timestamp()) in moments or _plain(held.seen) in texts
        ]
    )


def _without(ids: set[str], texts: set[str], hint: Hint, store: Store) -> Hint:
    quoting = [step for step in hint.trace if not texts.isdisjoint(map(_plain, _enclosed(step, '"')))]
    citing = [step for step in hint.trace if not ids.isdisjoint(_enclosed(step, "[][]"))]
    hint = replace(hint, trace=tuple(step for step in hint.trace if step not in (*quoting, *citing)))
    seen = hint.situation.seen if hint.situation else ""
    if not (seen and (any(step.startswith("Scene:") for step in quoting) or _plain(seen) in texts)):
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
