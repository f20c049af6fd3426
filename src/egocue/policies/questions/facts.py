"""Any other question. A sentence answers it only if it has all its terms, and adds the kind of thing asked for."""

import re
from collections.abc import Sequence
from itertools import pairwise

from egocue.core.decisions import Answer
from egocue.core.relative_days import day_meant
from egocue.memory_graph.passages import sentences
from egocue.memory_graph.when.spelling import MONTH, NUMBER_WORD, WEEKDAY
from egocue.models.dictionary import is_past_tense, parts_of_speech
from egocue.policies.grammar import capitalised
from egocue.policies.questions.claims import Claim, Record
from egocue.policies.questions.mentions import PREPOSITIONS
from egocue.policies.questions.phrasing import joined, quoting, shortened, when
from egocue.policies.questions.places import names_place
from egocue.policies.questions.question import AUXILIARY, BE, WH, Question
from egocue.policies.questions.terms import missing, places_of, terms_of, tokens

MOST = 5
SAME_SENSE = 0.7
"""The cosine of question and clause from which the clause is taken to give the colour, size or the like."""

_TIME = re.compile(
    rf"\d|\b(?:(?:{WEEKDAY})s?|{MONTH}|today|tomorrow|tonight|yesterday|noon|midnight|o'clock|every"
    rf"|(?:at|half|past|to|until) (?:{NUMBER_WORD})|(?:morning|afternoon|evening|night|week|weekend|month|year)s?)\b",
    re.IGNORECASE,
)
_AMOUNT = re.compile(rf"\d|\b(?:{NUMBER_WORD}|half|once|twice|dozen|every|daily|weekly)\b", re.IGNORECASE)
_EQUATES = re.compile(rf"\b{BE}\b|'(?:s|m|ve)\b|\bhave\b|[:=]|\b(?:changed|reset|set)\b.* to \S", re.IGNORECASE)
_ASKS_TIME = r"when\b|(?:what|which) (?:time|day|date|month|year)\b"
_ASKS_AMOUNT = r"how (?:much|many|long|often|old|far|big|tall)\b"
_SAYS_WHAT_IS = rf"(?:(?:what|who) )?(?:{BE} )?(?:the|my|our|\w+'s) (?!.*(?:\w{{3}}ing|\b(?:to|for|with|about))$)"
_OPINION = re.compile(rf"\b{BE} (?:far |much )?(?:too|so|very|really|quite)\b", re.IGNORECASE)
_OWNER = re.compile(r"his|her|their|\w+'s", re.IGNORECASE)
_NARROWED = re.compile(r"\w (?:at|for|of|in) (?:the |my )?(\w+)", re.IGNORECASE)
_SEVERAL = r"(?:what|which)(?: \w+)? (?:am|are|\w+n't)\b|.* any\b"
_CATEGORY = rf"(?:what|which) \w+ (?={AUXILIARY}\b)"
_BEFORE_NOUNS = (PREPOSITIONS - {"to"}) | {"the", "a", "my"}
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
    if _seeks_positive(question):
        found = _undenied(found)
    # "The password at the office" is not the password, unless there is no other.
    found.sort(key=lambda claim: _is_narrower(claim, question))
    # There is one password, and the newest counts. There may be several allergies.
    standing = [
        claim for claim in found[: MOST if question.matches(_SEVERAL) else 1] if not record.is_superseded(claim)
    ]
    distinct = {claim.sentence: claim for claim in reversed(standing)}
    return joined([quoting(claim, record.context) for claim in reversed(distinct.values())]) if standing else None


def _is_narrower(claim: Claim, question: Question) -> bool:
    narrowed = claim.subject != claim.clause and _NARROWED.search(claim.subject)
    return bool(narrowed and missing([narrowed[1]], question.text))


def _seeks_positive(question: Question) -> bool:
    return bool(question.matches(rf"{WH}\b|.* any\b")) and not question.matches(r".*(?:n't| not)\b")


def _undenied(claims: Sequence[Claim]) -> list[Claim]:
    """ "I'm not allergic to eggs" names no allergy, and takes back an earlier "I'm allergic to eggs"."""
    kept, denials = [], []
    for claim in claims:
        if claim.is_negated:
            denials.append(claim.clause)
        elif all(missing(terms_of(claim.clause), denial) for denial in denials):
            kept.append(claim)
    return kept


def _answers(claim: Claim, question: Question, terms: Sequence[str], record: Record) -> bool:
    written = record.day_of(claim.entry.time)
    if claim.entry.source == "seen" or question.day not in (None, day_meant(claim.sentence, written)):
        return False
    if question.matches(r".*\b(?:i|we)\b") and not claim.by_wearer:
        return False
    if missing(terms, claim.clause) or not _supplies(claim, question, terms):
        return False
    return _is_about_it(claim, question, terms) and _has_category(claim, question, record)


def _supplies(claim: Claim, question: Question, terms: Sequence[str]) -> bool:
    news = missing(terms_of(claim.clause), " ".join(terms))
    if question.matches(_ASKS_TIME):
        return bool(_TIME.search(claim.clause))
    if question.matches(_ASKS_AMOUNT) or terms[-1].lower() in _NUMERIC:
        return bool(_AMOUNT.search(claim.clause))
    if question.matches(r".*\b(?:name|called)\b"):
        return bool(news and re.search(r"\b(?:name|named|called)\b", claim.clause, re.IGNORECASE))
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


def _is_about_it(claim: Claim, question: Question, terms: Sequence[str]) -> bool:
    """Neither "I forgot the password" nor "Sam's password is 1234" says what the password is."""
    words = tokens(claim.clause)
    if question.matches(_SAYS_WHAT_IS) and (not _EQUATES.search(claim.clause) or _OPINION.search(claim.clause)):
        return False
    if (state := question.matches(r".* (on|off|in|out|up|down)$")) and not question.matches(WH):
        return state[1].lower() in map(str.lower, words)
    if not _has_its_verb(words, question):
        return False
    owners = [
        w for w, following in pairwise(words) if _OWNER.fullmatch(w) and len(missing(terms, following)) < len(terms)
    ]
    if question.matches(r".*\b(?:my|our|the)\b") and missing(owners, question.text):
        return False
    is_subject = len(missing(terms, claim.subject)) < len(terms)
    return claim.by_wearer or is_subject or not question.matches(r"(?!who).*\b(?:my|our)\b")


def _has_its_verb(words: Sequence[str], question: Question) -> bool:
    """ "At work" does not say where the wearer works, nor "cooking utensils" what they cooked."""
    asked = question.matches(r".*\b(?P<tense>do|did) (?:i|we) (?:last |usually |still )?(?P<verb>\w+)")
    if not asked or asked["verb"] == "get":
        return True
    if asked["verb"] == "have":
        return bool(re.search(r"\b(?:have|had|got|own)\b|'ve\b|^i(?:'m| am)\b", " ".join(words), re.IGNORECASE))
    verbs = [words[at] for at in places_of(asked["verb"], words) if not at or words[at - 1] not in _BEFORE_NOUNS]
    return any(is_past_tense(verb) or asked["tense"].lower() == "do" for verb in verbs)


def _has_category(claim: Claim, question: Question, record: Record) -> bool:
    """With "what colour" left out of the terms, anything said of the van would do."""
    asks_category = question.matches(_CATEGORY) and not question.matches(_ASKS_TIME)
    if not asks_category or not missing(question.text.split()[1:2], claim.clause):
        return True
    asked, said = record.context.memory.models.text_encoder.encode([question.text, claim.clause])
    return bool(asked @ said >= SAME_SENSE)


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
