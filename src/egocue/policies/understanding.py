"""Says what was made of the wearer's words, so that a misreading can be seen at once."""

from collections.abc import Sequence

from egocue.core.decisions import Understanding
from egocue.core.memories import CUE_KINDS, ENDING_KINDS, FAINT, Entry, Note
from egocue.memory_graph.graph import NOTE_LINKS
from egocue.memory_graph.intents.interpreter import Heard
from egocue.policies.intents import replies
from egocue.policies.protocols import Context
from egocue.policies.wording import definite

_KINDS = {"request": "request", "repeat": "request", "cancel": "ending", "done": "ending"}


def understanding(entry: Entry, heard: Sequence[Heard], context: Context) -> Understanding:
    graph = context.memory.graph
    telling = [item for item in heard if item.states or item.rivals]

    def matters(note: Note) -> bool:
        is_linked = any(graph.linked(note, link, context.now, forward=True) for link in NOTE_LINKS)
        return is_linked or (note.confidence >= FAINT and (note.kind in CUE_KINDS or not telling))

    notes = list(filter(matters, graph.notes_of(entry.id)))
    summaries = [*(replies.summary(item, context) for item in telling), *(_summary(note, context) for note in notes)]
    unplaced = any(item.act != "done" or not notes for item in heard) and all(n.kind in ENDING_KINDS for n in notes)
    if unplaced and set(summaries) <= {"Stored."}:
        summaries = ["Stored. I found no pending reminder that it fits, so none is changed."]
    states = [state for item in telling for state in item.states]
    triggers = [thing for state in states if not state.outcome for thing in state.condition.things]
    triggers += [trigger for note in notes if note.kind in CUE_KINDS for trigger in note.triggers]
    kinds = [*(_KINDS.get(item.act, "change") for item in telling), *(note.kind for note in notes), "note"]
    return Understanding(
        entry.id,
        "request" if "request" in kinds else kinds[0],
        " ".join(dict.fromkeys(summaries)) or "Stored. I see nothing in it to bring up later.",
        tuple(triggers),
        " ".join(dict.fromkeys(filter(None, (replies.question(item, context) for item in telling)))) or None,
        tuple(dict.fromkeys(state.id for state in states)),
    )


def _summary(note: Note, context: Context) -> str:
    def earlier(relation: str) -> Note | None:
        return next(iter(context.memory.graph.linked(note, relation, context.now, forward=True)), None)

    if same := earlier("repeats"):
        return f'I knew that already: "{same.text}"'
    if enabled := earlier("enables"):
        return f'Stored. This now applies to you: "{enabled.text}"'
    if ended := earlier("supersedes"):
        return f'{_plan(note, context)} This replaces: "{ended.text}"'
    return _plan(note, context)


def _plan(note: Note, context: Context) -> str:
    if note.kind in CUE_KINDS and note.confidence < context.settings.policy.min_confidence:
        return "Stored. I am not sure that it calls for a hint, so I will give none."
    if note.kind == "dormant" and not context.memory.graph.linked(note, "enables", context.now):
        return "Stored. It seems to be about someone or somewhere else, so I will not bring it up."
    if note.kind in CUE_KINDS and note.triggers:
        hours = f" ({note.schedule.wording})" if note.schedule else ""
        return f"I will bring this up when I see {' or '.join(map(definite, note.triggers))}{hours}."
    return "Stored as a fact." if note.kind == "state" else "Stored."
