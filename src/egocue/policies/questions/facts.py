"""Any other question. A sentence answers it only if it has all its terms, and adds the kind of thing asked for."""

import re
from collections.abc import Sequence

from egocue.core.decisions import Answer
from egocue.core.relative_days import day_meant
from egocue.memory_graph.passages import sentences
from egocue.memory_graph.when.spelling import MONTH, NUMBER_WORD, WEEKDAY
from egocue.models.dictionary import parts_of_speech
from egocue.policies.questions.claims import Claim, Record
from egocue.policies.questions.mentions import Thing
from egocue.policies.questions.phrasing import capitalised, joined, quoting, shortened, when
from egocue.policies.questions.places import names_place
from egocue.policies.questions.question import AUXILIARY, BE, WH, Question
from egocue.policies.questions.terms import missing, terms_of, tokens

SAME_SENSE = 0.7
"""The cosine of question and clause from which the clause is taken to give the colour, size or the like."""

_TIME = re.compile(
    rf"\d|\b(?:(?:{WEEKDAY})s?|{MONTH}|today|tomorrow|tonight|yesterday|noon|midnight|o'clock|every"
    rf"|(?:at|half|past|to|until) (?:{NUMBER_WORD})|(?:morning|afternoon|evening|night|week|weekend|month|year)s?)\b",
    re.IGNORECASE,
)
_AMOUNT = re.compile(rf"\d|\b(?:{NUMBER_WORD}|half|once|twice|dozen|every|daily|weekly)\b", re.IGNORECASE)
_EQUATES = re.compile(rf"\b{BE}\b|'s\b|[:=]|\b(?:changed|reset|set)\b.* to \S", re.IGNORECASE)
_ASKS_TIME = r"when\b|(?:what|which) (?:time|day|date|month|year)\b"
_ASKS_AMOUNT = r"how (?:much|many|long|often|old|far|big|tall)\b"
_WHAT_IS = rf"(?:what|who) {BE} (?P<thing>(?:the|my|our|\w+'s) .+)|(?P<named>(?:the|my|our|\w+'s) .+)"
_CATEGORY = rf"(?:what|which) \w+ (?={AUXILIARY}\b)"
_NUMERIC = ("number", "code", "pin", "size")
_SAID = r"what did (?P<speaker>\w+) (?:say|tell me|tell us) (?:about |of )(?P<matter>.+)"


def fact(question: Question, record: Record) -> Answer | None:
    if said := question.matches(_SAID):
        return _overheard(said["speaker"], terms_of(said["matter"]), question, record)
    # "What colour is the van?" is answered by "The van is green".
    opening = question.matches(rf"{_ASKS_TIME}|{_ASKS_AMOUNT}|{_CATEGORY}")
    terms = terms_of(question.text[opening.end() if opening else 0 :])
    if not terms:
        return None
    found = [claim for claim in record.claims(terms, question.text) if _answers(claim, question, terms, record)]
    if not found or (record.is_superseded(found[0]) and not _is_rule(found[0], record)):
        return None
    # There is one password, and the newest counts. There may be several allergies.
    rules = [claim for claim in found[1:] if _is_rule(claim, record) and _is_rule(found[0], record)]
    standing = {claim.sentence: claim for claim in reversed([found[0], *rules]) if not record.is_superseded(claim)}
    return joined([quoting(claim, record.context) for claim in reversed(standing.values())]) if standing else None


def _answers(claim: Claim, question: Question, terms: Sequence[str], record: Record) -> bool:
    written = record.day_of(claim.entry.time)
    if claim.entry.source == "seen" or question.day not in (None, day_meant(claim.sentence, written)):
        return False
    if question.matches(r".*\b(?:i|we)\b") and not claim.by_wearer:
        return False
    if missing(terms, claim.clause) or not _supplies(claim, question, terms):
        return False
    return _is_about_it(claim, question) and _has_category(claim, question, record)


def _supplies(claim: Claim, question: Question, terms: Sequence[str]) -> bool:
    news = missing(terms_of(claim.clause), " ".join(terms))
    if question.matches(_ASKS_TIME):
        return bool(_TIME.search(claim.clause))
    if question.matches(_ASKS_AMOUNT) or terms[-1].lower() in _NUMERIC:
        return bool(_AMOUNT.search(claim.clause))
    if question.matches(r"where\b"):
        words = tokens(claim.clause)
        return claim.is_actual and any(names_place(words[at:]) for at in range(len(words)))
    if question.matches(r"who\b"):
        return any(
            word[0].isupper() and (not parts_of_speech(word) or not claim.clause.startswith(word)) for word in news
        )
    if question.matches(r"why\b"):
        return bool(re.search(r"\b(?:because|since|so|as)\b", claim.sentence))
    return bool(news) or not question.matches(rf"{WH}\b")


def _is_about_it(claim: Claim, question: Question) -> bool:
    """Neither "I forgot the password" nor "Sam's password is 1234" says what the password is."""
    if asked := question.matches(_WHAT_IS):
        thing = Thing(asked["thing"] or asked["named"])
        is_one_phrase = not re.search(r"\b(?:to|about|for|with|of|at|on|in)$|\w+ing\b", thing.phrase)
        if is_one_phrase:
            return bool(_EQUATES.search(claim.clause)) and _is_own(thing, claim)
    owned = question.matches(r".*?\b(my \w+)")
    return not owned or _is_own(Thing(owned[1]), claim)


def _is_own(thing: Thing, claim: Claim) -> bool:
    words = tokens(claim.clause)
    owners = [word for word in words[:-1] if word.lower() in ("his", "her", "their") or word.endswith("'s")]
    return thing.span_in(words) is not None or not owners


def _has_category(claim: Claim, question: Question, record: Record) -> bool:
    """With "what colour" left out of the terms, anything said of the van would do."""
    asks_category = question.matches(_CATEGORY) and not question.matches(_ASKS_TIME)
    if not asks_category or not missing(question.text.split()[1:2], claim.clause):
        return True
    asked, said = record.context.memory.models.text_encoder.encode([question.text, claim.clause])
    return bool(asked @ said >= SAME_SENSE)


def _is_rule(claim: Claim, record: Record) -> bool:
    return any(note.kind == "rule" for note in record.context.memory.graph.notes_of(claim.entry.id))


def _overheard(speaker: str, terms: Sequence[str], question: Question, record: Record) -> Answer | None:
    """Someone else's words stay a quotation."""
    context, names_speaker = record.context, re.compile(rf"\b{speaker} (?:said|says|told \w+)\b[:,]? ", re.IGNORECASE)
    for entry in record.entries([speaker, *terms]) if terms else ():
        opening = names_speaker.search(entry.text)
        if not opening or question.day not in (None, record.day_of(entry.time)):
            continue
        spoken = (sentence.strip('"\u201c\u201d') for sentence in sentences(entry.text[opening.end() :]))
        if words := next((sentence for sentence in spoken if not missing(terms, sentence)), None):
            text = f'{capitalised(when(entry.time, context))} you noted: {opening[0]}"{shortened(words, 200)}"'
            return Answer(text, (entry.id,), entry.time)
    return None
