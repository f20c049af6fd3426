"""Whether the wearer did something, and when."""

from datetime import date

from egocue.core.decisions import Answer
from egocue.core.relative_days import day_meant
from egocue.models.dictionary import base_form, is_past_tense, is_verb
from egocue.models.intent_reader import premise
from egocue.policies.grammar import capitalised
from egocue.policies.questions.claims import Claim, Record
from egocue.policies.questions.mentions import Thing
from egocue.policies.questions.phrasing import quoting, shortened, when
from egocue.policies.questions.question import Question
from egocue.policies.questions.terms import missing, places_of, terms_of, tokens
from egocue.policies.wording import task_of

SURELY_DID = 0.9
JUDGED = 8
"""The most claims in other words that the intent reader is asked about."""

_DEED = (
    r"(?:(?:when|what (?:time|day|date)|how long (?:ago|since))"
    r"(?: (?:was|is) (?:it|the last time)(?: that)?)? |if |whether )?"
    r"(?P<auxiliary>did |have )?(?:i|we)(?:'ve)? (?:(?:last|ever|already|just|remember to) )*(?P<verb>\w+)(?P<rest>.*)"
)
_OPPOSITES = {"on": "off", "off": "on", "up": "down", "down": "up", "in": "out", "out": "in"}


def deed_in(question: Question) -> str | None:
    """In the form of a goal: "pay the rent"."""
    match = question.matches(_DEED)
    if not match or not (match["auxiliary"] or is_past_tense(match["verb"])) or match["verb"].lower() == "got":
        return None
    return base_form(match["verb"]) + match["rest"]


def last_done(deed: str, question: Question, record: Record) -> Answer | None:
    answers = filter(None, [_as_said(deed, question, record), _as_closed(deed, question, record)])
    return max(answers, key=lambda answer: answer.time or record.context.now, default=None)


def _as_said(deed: str, question: Question, record: Record) -> Answer | None:
    verb, _, rest = deed.partition(" ")
    wanted, judged = terms_of(rest), 0
    if not (terms := wanted or terms_of(verb)):
        return None
    takes_no = bool(question.matches(r"did|have|if|whether"))
    for claim in record.claims(terms):
        words = tokens(claim.clause)
        if missing(wanted, claim.clause) or not _recounts(claim) or not _is_on(question.day, claim, record):
            continue
        if (claim.is_negated and not takes_no) or _is_of_another(rest, words) or _is_opposite(deed, words):
            continue
        if _has_verb(verb, claim, words):
            return None if record.is_superseded(claim) else quoting(claim, record.context)
        if wanted and (judged := judged + 1) <= JUDGED and _amounts_to(deed, claim, record):
            return None if record.is_superseded(claim) else quoting(claim, record.context)
    return None


def _recounts(claim: Claim) -> bool:
    return claim.by_wearer and claim.is_actual


def _is_on(day: date | None, claim: Claim, record: Record) -> bool:
    return day in (None, day_meant(claim.sentence, record.day_of(claim.entry.time)))


def _has_verb(verb: str, claim: Claim, words: list[str]) -> bool:
    """In a narration any form will do. Elsewhere "I water the ferns on Sundays" tells of no deed."""
    forms = [words[at] for at in places_of(verb, words)] or [word for word in words if base_form(word) == verb]
    if claim.entry.source == "seen":
        return any(form in words[:3] for form in forms)
    return any(claim.is_negated or is_past_tense(form) or form.lower().endswith(("en", "ne", "wn")) for form in forms)


def _is_of_another(rest: str, words: list[str]) -> bool:
    thing = Thing(rest.strip())
    return rest.lower().startswith(("my ", "the ", "our ")) and bool(thing.name) and thing.span_in(words) is None


def _is_opposite(deed: str, words: list[str]) -> bool:
    asked, said = set(tokens(deed.lower())), set(map(str.lower, words))
    return any(word not in said and _OPPOSITES[word] in said for word in asked & _OPPOSITES.keys())


def _amounts_to(deed: str, claim: Claim, record: Record) -> bool:
    """ "Rang the dentist" is a call. The intent reader has learnt what counts as carrying out a goal."""
    is_told_as_done = claim.entry.source == "seen" or any(is_verb(w) and is_past_tense(w) for w in tokens(claim.clause))
    if claim.is_negated or not is_told_as_done:
        return False
    [verdicts] = record.context.memory.models.intent_reader.judge([(premise("", (), deed), claim.clause)])
    return verdicts["did"] >= SURELY_DID


def _as_closed(deed: str, question: Question, record: Record) -> Answer | None:
    """ "Done" names no deed, but the reminder that it closed does."""
    context, terms = record.context, terms_of(deed)
    for state in reversed(record.intents):
        if state.outcome != "said done" or not terms or missing(terms, state.goal):
            continue
        entry = context.memory.entry(state.ended_by or "")
        if entry and question.day in (None, record.day_of(entry.time)):
            task = shortened(task_of(state, context.zone, context.local.date()))
            text = f"{capitalised(when(entry.time, context))} you said that this was done: {task}."
            return Answer(text, tuple(dict.fromkeys([entry.id, state.request.entry])), entry.time)
    return None
