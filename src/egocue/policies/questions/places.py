"""Where a thing is: the newest of what was said of it, what was narrated and what the frames showed."""

import re
from collections.abc import Sequence

from egocue.core.decisions import Answer
from egocue.core.relative_days import WEEKDAYS
from egocue.memory_graph.when.spelling import MONTH
from egocue.models.dictionary import base_form, is_verb, parts_of_speech
from egocue.models.thesaurus import thesaurus
from egocue.policies.questions.claims import FINITE, Claim, Record
from egocue.policies.questions.frames import last_seen
from egocue.policies.questions.mentions import LOCATIVES, PREPOSITIONS, Thing
from egocue.policies.questions.phrasing import joined, quoting
from egocue.policies.questions.question import BE, Question
from egocue.policies.questions.terms import terms_of, tokens

_PLACING = ("put", "leave", "keep", "see", "have", "find", "store", "place", "park", "hide", "set", "be", "go", "live")
_MOVING = ("put", "take", "pick", "grab", "move", "lose", "give", "lend", "borrow", "return", "sell", "throw")
"""After these, a thing is no longer where it was, even if no new place is named."""
_WHERE = (
    r"where (?:was|is) the last place i (?P<verb>\w+) (?P<thing>.+)",
    rf"where (?:{BE}|(?:could|might|would)(?= .* be$)) (?!i\b|we\b)(?P<thing>.+)",
    r"where (?:\w+ )?(?:i|we|you)(?:'ve)? (?:last |usually |just )?(?P<verb>\w+)(?: down)? (?P<thing>.+)",
    r"where (?:did|do|does|has|have) (?P<thing>.+) (?P<verb>\w+)$",
    rf"where (?P<thing>.+) {BE}$",
    r"(?:what (?:did|have) (?:i|we) do(?:ne)? with|(?:help me )?find) (?P<thing>.+)",
    r"(?:(?:have|did) you|when (?:did )?(?:i|you)) (?:last )?(?:see|seen|saw) (?P<thing>(?:my|the|our) .+)",
)
_AFTERTHOUGHT = re.compile(
    r"(?: (?:right now|now|at the moment|last|at|be|kept|stored|parked|gone|down|anywhere))+$", re.I
)
_NO_PLACE = re.compile(
    rf"{'|'.join(WEEKDAYS)}|{MONTH}|[\d:]+(?:[ap]m|st|nd|rd|th)?|morning|afternoon|evening|night|weekend|time|moment"
    r"|(?:minute|hour|day|week|month|year)s?",
    re.IGNORECASE,
)
_NOT_HANDLING = ("buy", "order", "want", "need", "like", "love", "hate", "mention", "discuss", "read", "watch")
_PRONOUNS = ("it", "them", "they", "it's", "they're")
_CAR = Thing("the car")
_PARKED = re.compile(rf"\bparked(?= (?:{'|'.join(LOCATIVES)})\b)", re.IGNORECASE)
_REACH = 4
"""The most words between a thing and its place."""


def thing_sought(question: Question) -> Thing | None:
    """ "Where did I buy the lamp?" seeks no thing."""
    if question.matches(r"where (?:\w+ )?(?:i|we) park(?:ed)?$"):
        return _CAR
    for match in filter(None, map(question.matches, _WHERE)):
        if base_form(match.groupdict().get("verb", "be")) in _PLACING:
            thing = Thing(_AFTERTHOUGHT.sub("", match["thing"]))
            return thing if thing.name else None
    return None


def whereabouts(thing: Thing, question: Question, record: Record) -> Answer | None:
    said, seen = _last_said(thing, question, record), last_seen(thing, question, record)
    if not (said and seen and said.time and seen.time):
        return said or seen
    # A frame cannot tell the wearer's own from one like it, so what was said is still worth hearing.
    return joined([seen, said]) if seen.time > said.time else said


def names_place(words: Sequence[str]) -> bool:
    """Whether a place is named near the start of these words."""
    for at, word in enumerate(words[:_REACH]):
        if word.lower() in ("upstairs", "downstairs", "outside"):
            return True
        if word.lower() in LOCATIVES and _is_place(words[at + 1 :]):
            return True
    return False


def _is_place(words: Sequence[str]) -> bool:
    """ "In the drawer" and "at Anna's" are places, and neither "in March" nor "in bad shape" is."""
    words = [word for word in words if word.lower() not in ("to", "top", "of", "front")]
    phrase = list(_until_preposition(words))
    if not (named := terms_of(" ".join(phrase))) or _NO_PLACE.fullmatch(named[0]):
        return False
    is_definite = phrase[0].lower() in ("the", "my", "our", "a", "an", "his", "her", "their") or phrase[0][0].isupper()
    is_numbered = any(word[0].isdigit() for word in phrase[1:2])
    return is_definite or is_numbered or phrase[0] in ("home", "work") or bool(thesaurus().mentions(" ".join(phrase)))


def _until_preposition(words: Sequence[str]) -> Sequence[str]:
    return words[: next((at for at, word in enumerate(words) if word.lower() in PREPOSITIONS), len(words))]


def _last_said(thing: Thing, question: Question, record: Record) -> Answer | None:
    context, denied = record.context, set[str]()
    is_car = thing.terms == _CAR.terms
    for claim in record.claims(thing.terms, also=["parked"] * is_car):
        # "I parked on Elm Street" goes without saying what.
        words = tokens(_PARKED.sub("parked the car", claim.clause) if is_car and claim.by_wearer else claim.clause)
        if not claim.is_actual or (span := thing.span_in(words)) is None:
            continue
        if question.day and record.day_of(claim.entry.time) != question.day:
            continue
        place = set(terms_of(" ".join(words[span[1] :]))[-1:])
        goes_on = _sequel_places_it(claim) and not _is_governed(words[: span[0]])
        if claim.is_negated and not goes_on:
            denied |= set(terms_of(" ".join(words[span[1] :])))
        elif goes_on or _locates(claim, words, *span):
            is_stale = record.is_superseded(claim) or place & denied
            return None if is_stale else quoting(claim, context, with_sequel=goes_on)
    return None


def _locates(claim: Claim, words: Sequence[str], start: int, end: int) -> bool:
    before, after = [word.lower() for word in words[:start]], words[end:]
    verbs = [base_form(word) for word in before if is_verb(word)]
    if claim.entry.source == "seen":
        return not set(verbs[:1]) & {"look", "search"} and "for" not in before[-1:]
    if _is_governed(before) or set(verbs) & set(_NOT_HANDLING):
        return False
    if not verbs and after and after[0] in LOCATIVES and FINITE.search(" ".join(after)):
        return False  # "The keys on my laptop are sticky" says which keys, not where.
    if words[start].lower() in ("a", "an", "some") and not set(verbs) & {"be", "put", "leave", "keep"}:
        return False
    return names_place(after) or bool(set(verbs) & set(_MOVING)) or _is_with_someone(before, after)


def _is_governed(before: Sequence[str]) -> bool:
    """ "In the drawer" says where something else is, but "put on the glasses" has them for its object."""
    last = [word.lower() for word in before[-2:]]
    return bool(last) and last[-1] in PREPOSITIONS and last != ["put", "on"]


def _is_with_someone(before: Sequence[str], after: Sequence[str]) -> bool:
    has_it = before[-1:] == ["has"] or before[-2:] == ["has", "got"]
    is_with = re.match(rf"{BE} (?:\w+ )?with [A-Z]", " ".join(after))
    return bool(is_with) or (has_it and not parts_of_speech(before[0]))


def _sequel_places_it(claim: Claim) -> bool:
    """As in "Found my passport, and put it in the safe"."""
    words = tokens(claim.sequel)
    sequel = Claim(claim.entry, claim.sequel, claim.sequel, claim.by_wearer)
    places = any(word.lower() in _PRONOUNS and names_place(words[at + 1 :]) for at, word in enumerate(words))
    return places and sequel.is_actual and not sequel.is_negated
