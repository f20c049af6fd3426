"""Says what was made of the wearer's words, so that a misreading can be seen at once."""

from egocue.core.decisions import Understanding
from egocue.core.memories import CUE_KINDS, FAINT, Entry, Note
from egocue.memory_graph.graph import NOTE_LINKS
from egocue.policies.filter import MIN_CONFIDENCE
from egocue.policies.protocols import Context
from egocue.policies.wording import definite, goal

ASK_FOR_TRIGGER = "When should I remind you? Tell me again with something that you will see then."


def understanding(entry: Entry, context: Context) -> Understanding:
    graph = context.memory.graph
    notes = [
        note
        for note in graph.notes_of(entry.id)
        if note.confidence >= FAINT or any(graph.linked(note, link, context.now, forward=True) for link in NOTE_LINKS)
    ]
    if not notes:
        return Understanding(entry.id, "note", "Stored. I see nothing in it to bring up later.")
    summaries = " ".join(dict.fromkeys(_summary(note, context) for note in notes))
    first = next((note for note in notes if note.kind == "request"), notes[0])
    triggers = tuple(trigger for note in notes if note.kind in CUE_KINDS for trigger in note.triggers)
    question = ASK_FOR_TRIGGER if first.kind == "request" and not first.triggers else None
    return Understanding(entry.id, first.kind, summaries, triggers, question)


def _summary(note: Note, context: Context) -> str:
    graph = context.memory.graph

    def earlier(relation: str) -> Note | None:
        return next(iter(graph.linked(note, relation, context.now, forward=True)), None)

    if same := earlier("repeats"):
        return f'I knew that already: "{same.text}"'
    if amended := earlier("amends"):
        return _plan(context.memory.amended(amended, context.now), context)
    if enabled := earlier("enables"):
        return f'Stored. This now applies to you: "{enabled.text}"'
    if ended := earlier("supersedes"):
        closing = f'This {"closes" if ended.kind == "request" else "replaces"}: "{ended.text}"'
        return f"{_plan(note, context)} {closing}"
    return _plan(note, context)


def _plan(note: Note, context: Context) -> str:
    occasion = f"when I see {' or '.join(map(definite, note.triggers))}"
    occasion += f" ({note.schedule.wording})" if note.schedule else ""
    if note.kind in CUE_KINDS and note.confidence < MIN_CONFIDENCE:
        return "Stored. I am not sure that it calls for a hint, so I will give none."
    if note.kind == "request":
        task = goal(note, context.zone, context.local.date())
        if note.triggers:
            return f"I will remind you {occasion}: {task}."
        return f"Stored, but not set, as I remind by sight and not by the clock: {task}."
    if note.kind == "dormant" and not context.memory.graph.linked(note, "enables", context.now):
        return "Stored. It seems to be about someone or somewhere else, so I will not bring it up."
    if note.kind in CUE_KINDS and note.triggers:
        return f"I will bring this up {occasion}."
    return "Stored as a fact." if note.kind == "state" else "Stored."
