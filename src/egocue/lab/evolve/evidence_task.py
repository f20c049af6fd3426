"""LoCoMo: how much of each question's evidence is among the ten entries that `recall` gives."""

import time
from collections.abc import Iterator, Sequence
from datetime import date, datetime, timedelta
from pathlib import Path

from egocue.core.errors import InputError
from egocue.core.memories import Entry, short_id
from egocue.core.program import Query
from egocue.core.progress import Progress
from egocue.core.text_files import write_json_lines
from egocue.datasets.locomo import Conversation, Question, read_locomo
from egocue.lab.evolve.outcomes import Cause, Outcome, Side
from egocue.lab.evolve.tasks import Bench, thirds
from egocue.memory_graph.program.choice import Program
from egocue.memory_graph.program.confined import ConfinedProgram
from egocue.memory_graph.program.tools import LanguageTools, episode
from egocue.memory_graph.when.past import periods
from egocue.models.thesaurus import roots
from egocue.runtime.assistant import Assistant

K, NEARLY = 10, 30
TIMED = 10
"""Questions of each training conversation."""


class EvidenceTask:
    measure, function = f"evidence recall at {K}", "search"

    def __init__(self, path: Path, bench: Bench) -> None:
        conversations = [each for each in read_locomo(path) if each.questions]
        if len(conversations) < 3:
            raise InputError(f"{path}: it takes three conversations with questions: to evolve, select and test on")
        self.digest, self._bench, self._sides = short_id("t", conversations), bench, thirds(conversations)

    def evaluate(self, program: Program, side: Side, progress: Progress) -> list[Outcome]:
        outcomes, total = list[Outcome](), sum(len(each.questions) for each in self._sides[side])
        for conversation in self._sides[side]:
            with self._open(conversation, program) as assistant:
                for question in conversation.questions:
                    outcomes.append(_outcome(question, conversation, assistant))
                    progress(f"Asking the {side} side", len(outcomes), total)
        return outcomes

    def rerun(self, program: ConfinedProgram, example: str, trace: list[str]) -> Outcome:
        conversation, question = next((c, q) for c in self._sides["train"] for q in c.questions if q.id == example)
        with self._open(conversation, program) as assistant:
            program.trace = trace
            for entry in filter(None, map(assistant.memory.entry, question.evidence)):
                program.construct(episode(entry, assistant.zone), LanguageTools())
            return _outcome(question, conversation, assistant)

    def seconds(self, program: ConfinedProgram) -> Iterator[float]:
        for conversation in self._sides["train"]:
            with self._open(conversation, program, timed=True) as assistant:
                assistant.recall("The first search loads the index.", K)
                for question in conversation.questions[:: -(len(conversation.questions) // -TIMED)]:
                    began = time.perf_counter()
                    assistant.recall(question.text, K, str(conversation.history[-1]["time"]))
                    yield time.perf_counter() - began

    def _open(self, conversation: Conversation, program: Program, *, timed: bool = False) -> Assistant:
        if not (history := self._bench.scratch / f"{short_id('h', conversation.id)}.jsonl").exists():
            write_json_lines(history, conversation.history)
        return self._bench.assistant(history, program, timed=timed)


def _outcome(question: Question, conversation: Conversation, assistant: Assistant) -> Outcome:
    """Every question is asked on the day of the last turn."""
    memory, today = assistant.memory, datetime.fromisoformat(str(conversation.history[-1]["time"])).date()
    ranked = [entry for entry, _ in memory.retrieval.ranked(Query(question.text, K, today), None)]
    wanted = [entry for key in question.evidence if (entry := memory.entry(key))]
    places = {entry: ranked.index(entry) + 1 for entry in wanted if entry in ranked}
    missed = [entry for entry in wanted if entry not in ranked[:K]]
    order = [line["id"] for line in conversation.history]
    causes = (cause for entry in missed for cause in _causes(question.text, entry, ranked, order, today))
    lines = [
        f"Question: {question.text}",
        *(f"Wanted, at place {places.get(entry, 'none')}: {_shown(entry)}" for entry in wanted),
        *(f"Given {place}: {_shown(entry)}" for place, entry in enumerate(ranked[:3], 1)),
    ]
    return Outcome(
        id=question.id,
        categories=(question.category,),
        score=1 - len(missed) / len(wanted),
        nearness=sum(1 / place for place in places.values()) / len(wanted),
        causes=tuple(dict.fromkeys(causes)),
        account="\n".join(lines),
    )


def _causes(asked: str, missed: Entry, ranked: Sequence[Entry], order: list[object], today: date) -> Iterator[Cause]:
    given, opener = ranked[:K], missed.text.partition(":")[0]
    yield "outranked" if missed in ranked[:NEARLY] else "not found"
    if any(abs(order.index(entry.id) - order.index(missed.id)) == 1 for entry in given):
        yield "beside"
    if given and abs(given[0].time - missed.time) < timedelta(hours=1):
        yield "same sitting"
    if not roots(asked.replace(opener, "")) & roots(missed.text):
        yield "other words"
    if opener in asked and not all(entry.text.startswith(opener) for entry in given):
        yield "wrong subject"
    if any(not named.first <= entry.time.date() <= named.last for named in periods(asked, today) for entry in given):
        yield "period"
    if asked.startswith("When") and periods(missed.text, today) and not all(periods(e.text, today) for e in given):
        yield "undated"


def _shown(entry: Entry) -> str:
    return f"[{entry.id}, {entry.time:%Y-%m-%d}] {entry.text}"
