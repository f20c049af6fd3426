"""The third source of candidates: follows the runs of procedures, and offers what is to be said of them."""

from datetime import timedelta

from egocue.core.decisions import Candidate, Understanding
from egocue.core.events import Event, Observation
from egocue.core.journal import JournalRecord
from egocue.core.memories import CUE_KINDS, Entry
from egocue.core.text_files import clean_text
from egocue.memory_graph.procedures.library import handles
from egocue.memory_graph.procedures.wordings import brief, deeds_in, is_done_already, wording
from egocue.policies.procedures import phrasing
from egocue.policies.procedures.notices import memory_of, notices, still_missing
from egocue.policies.procedures.signs import FrameSigns, sign_in_words
from egocue.policies.procedures.tracker import Tracker
from egocue.policies.protocols import Context

MOST_DEEDS = 4
ANSWER_WAIT = timedelta(minutes=2)
SURE_ANSWER = 0.5


class Follower:
    """Keeps the last few observations, so use one for each assistant."""

    def __init__(self) -> None:
        self._tracker, self._frames = Tracker(), FrameSigns()

    def prepare(self, context: Context, *, for_video: bool) -> None:
        known = context.memory.procedures
        known.library.prepare()
        if for_video:
            self._frames.prepare(context)
        else:
            known.matcher.read_steps([h.text for v in known.library.current.values() for h in handles(v.procedure)])

    def consider(self, event: Event, context: Context) -> list[Candidate]:
        if not context.memory.procedures.library.current:
            return []
        if isinstance(event, Observation):
            self._watch(event, context)
        return list(notices(context))

    def hear(self, entry: Entry, understood: Understanding, context: Context) -> str:
        """Takes "I'm making coffee" and "I've ground the beans". Returns what was made of it, if anything."""
        known = context.memory.procedures
        if not known.library.current or understood.kind in (*CUE_KINDS, "request") or wording(entry.text).is_negated:
            return ""
        replies = []
        for deed in deeds_in(entry.text)[:MOST_DEEDS]:
            sign = sign_in_words(deed, "speech", entry.id, context)
            for line in self._tracker.hear(sign, context, is_past=is_done_already(entry.text)):
                step = known.library.named(line.record.task).procedure.by_id.get(line.step)
                if line.outcome != "glimpsed":
                    replies.append(f"Done: {brief(step.text)}." if step else f"I am following {line.record.task}.")
        return " ".join(dict.fromkeys(replies))

    def answer(self, text: str, context: Context) -> tuple[list[JournalRecord], str] | None:
        """If the words answer its last question: what to write in the journal, and the reply."""
        asked = [hint for hint in context.log.between(context.now - ANSWER_WAIT, context.now) if hint.is_question]
        if not asked or asked[-1].kind != "procedure":
            return None
        for run in context.memory.procedures.journal.current(context.now).values():
            for finding in (f for f in run.open_findings if memory_of(f, run) == asked[-1].memory):
                [reading], missing = context.memory.models.intent_reader.read([text]), still_missing(finding, run)
                if reading.kinds["yes"] > SURE_ANSWER:
                    return [
                        JournalRecord(task=run.procedure.name, step=step.id, result="done") for step in missing
                    ], "Good."
                if reading.kinds["no"] > SURE_ANSWER:
                    return [], phrasing.skipped(None, missing, asks=False)
        return None

    def _watch(self, observation: Observation, context: Context) -> None:
        self._tracker.note_time(context.now)
        if observation.views is None and observation.text:
            entry = Entry.create(context.now, text := clean_text(observation.text, "What was seen"), "seen")
            for deed in deeds_in(text)[:MOST_DEEDS]:
                self._tracker.watch(sign_in_words(deed, "narration", entry.id, context), context)
        # A caption names things, and too often the wrong ones, so steps are read from the frames themselves.
        elif (
            observation.views is not None and not observation.text and (sign := self._frames.sign(observation, context))
        ):
            self._tracker.watch(sign, context)
