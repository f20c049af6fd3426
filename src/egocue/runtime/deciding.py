"""One decision: propose, choose, commit."""

import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from egocue.core import limits
from egocue.core.decisions import QUESTION, Answer, Candidate, Decision, Hint, Ruling, Understanding, Verdict
from egocue.core.events import Event, Observation
from egocue.core.memories import short_id
from egocue.core.text_files import clean_text
from egocue.policies.feedback import dismissal
from egocue.policies.intents.controller import Controller
from egocue.policies.learnt.features import situation
from egocue.policies.procedures.follower import Follower
from egocue.policies.protocols import Context, Filter, Gate, Retriever, Wording
from egocue.policies.restraint import restraint
from egocue.policies.sightings import Sightings
from egocue.policies.waiting import Waiting

NO_CUE, NOTHING_DUE, BUSY = "no cue matches what is in view", "nothing is due", "the wearer is busy"
UNHEARD, OVERTAKEN = "nobody is listening", "another program got there first"


@dataclass(slots=True)
class Decider:
    retriever: Retriever
    controller: Controller
    filter: Filter
    gate: Gate
    wording: Wording
    busy: bool = False
    is_heard: Callable[[], bool] = field(default=lambda: True)
    """Whether a spoken hint would reach anyone. If not, it is left for later or for another program."""
    follower: Follower = field(default_factory=Follower)
    _waiting: Waiting = field(default_factory=Waiting)
    _erasure: str | None = None
    _sightings: Sightings = field(default_factory=Sightings)

    def decide(self, event: Event, context: Context, t: float) -> Decision:
        observation = event if isinstance(event, Observation) else None
        context = replace(context, observation=observation or Observation())
        mark = context.log.mark()
        if mark.erasure != self._erasure:  # What waits may have come of a scene that is forgotten.
            self._erasure, self._waiting = mark.erasure, Waiting()
        findings = self.controller.consider(event, context)
        recalled = self.retriever.retrieve(observation, context) if observation else []
        judged = self._propose([*findings.candidates, *self.follower.consider(event, context)], recalled, context)
        gated = self._choose([verdict.candidate for verdict in judged if verdict.passed], context)
        chosen = next((verdict for verdict in gated if verdict.passed), None)
        held = tuple(verdict for verdict in (*gated, *judged) if not verdict.passed)
        rulings = (*findings.rulings, *_rulings(chosen, held))
        if chosen is None:
            reasons = [
                *(verdict.reason for verdict in held),
                *(ruling.reason for ruling in rulings),
                NO_CUE if observation else NOTHING_DUE,
            ]
            return Decision(context.now, reasons[0], None, held, rulings=rulings)
        hint = self._hint(chosen.candidate, _trace(observation, chosen, judged), context, t)
        if not context.log.add_unless_overtaken(hint, mark):
            return Decision(context.now, OVERTAKEN, None, held, rulings=(*findings.rulings, *_rulings(None, held)))
        return Decision(context.now, chosen.reason, hint, held, chosen=chosen.candidate, rulings=rulings)

    def reply(self, understood: Understanding, rulings: Sequence[Ruling], context: Context, t: float) -> Hint | None:
        """A reply goes to the wearer at once, past the filter and the gate, and however busy they are."""
        if not (question := self.controller.question(understood)):
            return None
        hint_id = short_id("h", understood.id, len(context.log.about(understood.id)))
        text, trace = _spoken(question), ("Reply: the wearer's words left a question open",)
        # The question may quote these intents, so it must go when they are forgotten.
        quoted = [
            context.memory.book.named(ruling.intent).request.entry for ruling in rulings if ruling.choice == "ask"
        ]
        evidence = tuple(dict.fromkeys([understood.id, *quoted]))[: limits.HINT_EVIDENCE]
        hint = Hint(hint_id, context.now, "intent", text, evidence, understood.id, trace, t, is_question=True)
        context.log.add([hint])
        return hint

    def answer(self, answer: Answer, context: Context, t: float) -> Decision:
        """An answer is a reply too. The question's words stay out of the log, where no `forget` could reach them."""
        now, found = context.now, "the evidence answers it" if answer.evidence else "no entry answers it"
        hint_id = short_id("h", QUESTION, now.timestamp(), answer.text, len(context.log.between(now, now)))
        trace = ("Reply: the wearer asked a question", f"Memory: {found}")
        hint = Hint(hint_id, now, "recall", answer.text, answer.evidence, QUESTION, trace, t)
        context.log.add([hint])
        return Decision(now, "the wearer asked a question", hint, understood=Understanding("", QUESTION, answer.text))

    def _propose(self, due: Sequence[Candidate], recalled: Sequence[Candidate], context: Context) -> list[Verdict]:
        candidates = list(due)
        for source in (recalled, [] if self.busy or not self.is_heard() else self._waiting.offer(context)):
            taken = {candidate.note.id for candidate in candidates}
            candidates += [candidate for candidate in source if candidate.note.id not in taken]
        noted = sorted(self._sightings.noted(candidates, context), key=lambda candidate: -candidate.score)
        return [self._judge(candidate, context) for candidate in noted]

    def _judge(self, candidate: Candidate, context: Context) -> Verdict:
        """Feedback and the controls bind whatever the stages are, so they are not left to the filter."""
        if unwanted := dismissal(candidate, context) or restraint(candidate, context):
            return Verdict(candidate, False, unwanted)
        return self.filter.judge(candidate, context)

    def _choose(self, candidates: Sequence[Candidate], context: Context) -> Sequence[Verdict]:
        if self.busy:
            self._waiting.hold(candidates, context.now)
            return [Verdict(candidate, False, BUSY) for candidate in candidates]
        if not self.is_heard():
            self._waiting.hold(candidates, context.now)
            silent = [candidate for candidate in candidates if not candidate.is_spoken]
            unheard = [Verdict(candidate, False, UNHEARD) for candidate in candidates if candidate.is_spoken]
            return [*(self.gate.choose(silent, context) if silent else []), *unheard]
        verdicts = self.gate.choose(candidates, context) if candidates else []
        self._waiting.keep_only([verdict.candidate for verdict in verdicts if not verdict.passed])
        return verdicts

    def _hint(self, candidate: Candidate, trace: tuple[str, ...], context: Context, t: float) -> Hint:
        occasion = candidate.occasion
        # The question is not the wording's to put: the wearer must hear what a "yes" sets off.
        if occasion and occasion.asks_leave:
            words = f"Shall I {context.actions[occasion.action].does or 'pass on a reminder'}? Say yes or no."
        else:
            words = self.wording.word(candidate, context)
        evidence = tuple(entry.id for entry in candidate.evidence[: limits.HINT_EVIDENCE])
        memory = candidate.note.id
        hint_id = short_id("h", memory, context.now.timestamp(), len(context.log.about(memory)))
        hint = Hint(hint_id, context.now, candidate.kind, _spoken(words), evidence, memory, trace, t)
        hint = replace(hint, situation=situation(candidate, context))
        if occasion:
            hint = replace(hint, action=occasion.action, key=occasion.key, is_question=occasion.asks_leave)
        elif candidate.run:
            hint = replace(hint, key=candidate.run, is_question=candidate.asks)
        return hint


def _spoken(words: str) -> str:
    return textwrap.shorten(clean_text(words, "The wording"), limits.HINT_CHARS, placeholder="\u2026")


def _rulings(chosen: Verdict | None, held: Sequence[Verdict]) -> list[Ruling]:
    return [
        Ruling(occasion.intent, ("ask" if occasion.asks_leave else "act") if v.passed else "wait", v.reason)
        for v in filter(None, [chosen, *held])
        if (occasion := v.candidate.occasion)
    ]


def _trace(observation: Observation | None, chosen: Verdict, judged: Sequence[Verdict]) -> tuple[str, ...]:
    candidate, said = chosen.candidate, observation.text if observation else ""
    if candidate.seen:
        how = ", seen in the frames" if observation else ", seen a moment ago"
        scene = (f'"{said}"' if said else candidate.seen + how) + f" (match {candidate.score:.2f})"
    else:
        scene = f'"{said}"' if said else "none was needed"
    source = "Intent" if candidate.occasion else "Procedure" if candidate.run else "Graph"
    return (
        f"Scene: {scene}",
        *(f"{source}: {hop}" for hop in candidate.path),
        *(f"Filter: {verdict.reason}" for verdict in judged if verdict.candidate.note.id == candidate.note.id),
        f"Gate: {chosen.reason}",
    )
