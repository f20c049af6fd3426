"""The wearer's word on what sets a memory off, which outranks the reader's."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import tzinfo

from egocue.core import limits
from egocue.core.errors import InputError
from egocue.core.memories import CUE_KINDS, Entry, Note, Vectors
from egocue.core.text_files import clean_text
from egocue.memory_graph.compiler import compile_given
from egocue.models.suite import Models

Corrections = Mapping[str, Mapping[str, Sequence[str]]]
"""Triggers, by entry id and note id."""


def clean_triggers(triggers: Sequence[str], place: str) -> list[str]:
    if isinstance(triggers, str) or len(triggers) > limits.TRIGGERS:
        raise InputError(f"{place}: give a list of at most {limits.TRIGGERS} triggers")
    return list(dict.fromkeys(" ".join(clean_text(text, place, limits.ID_CHARS).split()) for text in triggers))


def corrected(note: Note, triggers: Sequence[str]) -> Note:
    """With no trigger it is a plain fact."""
    if not triggers:
        return replace(note, kind="state" if note.kind in CUE_KINDS else note.kind, triggers=())
    return replace(note, kind="lesson" if note.kind == "lesson" else "rule", confidence=1.0, triggers=tuple(triggers))


def with_corrections(
    notes: Mapping[Note, Vectors], entries: Sequence[Entry], corrections: Corrections, models: Models, zone: tzinfo
) -> dict[Note, Vectors]:
    """An entry in which the reader found nothing gets its note here."""
    known = {note.id for note in notes}
    unnoted = [e for e in entries if corrections.get(e.id, {}).get(f"{e.id}#0") and f"{e.id}#0" not in known]
    given = compile_given(unnoted, models, zone) if unnoted else []
    vectors = models.text_encoder.encode([note.text for note in given]) if given else ()
    return {
        corrected(note, own[note.id]) if note.id in (own := corrections.get(note.entry, {})) else note: vector
        for note, vector in (*notes.items(), *zip(given, vectors, strict=True))
    }
