"""Tells a question from the other things that the wearer says. A question is not stored, so in doubt it is none."""

import re

from egocue.core.memories import CUE_KINDS
from egocue.models.dictionary import base_form, is_past_tense
from egocue.models.suite import Models
from egocue.policies.questions.question import AUXILIARY, BE, WH, Question, bare, parts_of

LIKELY = 0.5
PLAIN_WORDS = 12
"""A longer question has room for a note or a request that no comma sets off."""
ASIDE_WORDS = 2

_PERSON = r"(?:i|we|you|he|she|they|there|any(?:one|body))"
_WHAT_KIND = rf"(?:what|which|whose|how much|how many)(?: (?!(?:{_PERSON}|an?|the|my|it|if|about)\b)[\w'-]+){{1,3}}"
_INVERTED = rf"(?:{WH}|{_WHAT_KIND}|how (?:long(?: ago)?|often|old|far|big|tall|late)) {AUXILIARY}(?:n'?t)?\b"
_OF_THE_WEARER = r"(?:did|do|have|am|was) (?:i|we)\b|(?:have|did) you seen?\b"
# A diary drops its "I" ("Did the dishes", "Was late"), so with no question mark the subject has to be plain.
_YES_OR_NO = rf"{AUXILIARY} {_PERSON}\b|(?:is|are|does|has) (?:the|my|our|it|that|this)\b"
_NO_INQUIRY = (
    rf"(?:what|how) (?:about|if|an?)\b|why (?:not|do(?:n'?t| not))\b|(?:can|could|would|will) (?:you|u)\b"
    rf"|did you (?:know|hear)\b(?! {WH})|who knew\b|what \w+(?:[^s]s|ed) (?:is|was) (?!(?:my|the|it)\b)"
)
_OF_TELLING = r"\w+ (?:i|you) .*?\b(?:(?:tell|told|remind) you|mention(?:ed)?|say|said|reali[sz]e|aware) (.*)"
_HAS_CLAUSE = re.compile(rf"\b(?:that|i|we|he|she|they|{AUXILIARY})\b|'(?:m|re|ve|ll)\b", re.IGNORECASE)
_BREAK = re.compile(r"[,;:]\s|\s[-\u2013\u2014]\s|\s(?:because|cos|but)\s")


def is_question(text: str, models: Models) -> bool:
    asked = [(question, "?" in sentence) for sentence in parts_of(text) if (question := bare(sentence)).text]
    if not asked or not all(_is_put_as_one(question, has_mark) for question, has_mark in asked):
        return False
    if len(asked) == 1 and _is_plain(asked[0][0]):
        # The readers have met few questions, and may take "did I pay the rent" for news that it is paid.
        return not re.search(r"(?<!to )remind me", asked[0][0].text, re.IGNORECASE)
    [reading] = models.intent_reader.read([text])
    if reading.kinds["none"] < LIKELY or any(odds > 0 for _, odds in reading.spans["break"]):
        return _asks_for_the_past(asked[0][0]) and not any(
            odds > 0 for role in ("time", "event", "break") for _, odds in reading.spans[role]
        )
    if not any(_may_be_rhetorical(question) for question, _ in asked):
        return True
    [note_reading] = models.reader.read([text])
    return sum(note_reading.kinds[kind] for kind in CUE_KINDS) < LIKELY


def _is_put_as_one(question: Question, has_mark: bool) -> bool:
    if question.matches(_NO_INQUIRY) or _says_more(question):
        return False
    if "me" in question.frame.replace(",", "").split() and question.matches(r"(?:if|when)\b"):
        # "Tell me if it rains" waits for something.
        looks_back = question.matches(r"\w+ (?:i|we) (?:last )?(\w+)")
        return bool(looks_back and is_past_tense(looks_back[1]) and base_form(looks_back[1]) != looks_back[1])
    if question.frame:
        if question.matches(rf"(?:{WH}|if|whether)\b|{_YES_OR_NO}"):
            return True
        return bool(question.matches(r"(?:the|my|our|\w+'s) ")) and not _states_something(question.text)
    if has_mark:
        return bool(question.matches(rf"(?:{WH}|{AUXILIARY}(?:n'?t)?) "))
    return bool(question.matches(rf"{_INVERTED}|{_YES_OR_NO}|who \w|what happened\b"))


def _says_more(question: Question) -> bool:
    """As "did I mention that I'm vegan?" does, and "why is it so loose, it scalded me"."""
    if (telling := question.matches(_OF_TELLING)) and _states_something(telling[1]):
        return True
    rest = [bare(part) for part in _BREAK.split(question.text)[1:]]
    told = [part.text for part in rest if not part.matches(rf"{AUXILIARY} |{_INVERTED}")]
    return any(len(words.split()) > ASIDE_WORDS or _HAS_CLAUSE.search(words) for words in told)


def _states_something(words: str) -> bool:
    is_asked = re.match(rf"{WH}\b", words, re.IGNORECASE)
    return not is_asked and bool(_HAS_CLAUSE.search(words) or any(map(is_past_tense, words.split()[1:])))


def _is_plain(question: Question) -> bool:
    opens_so = question.matches(rf"{_INVERTED}|{_OF_THE_WEARER}") and not question.frame
    return bool(opens_so) and not _may_be_rhetorical(question)


def _asks_for_the_past(question: Question) -> bool:
    """ "Remind me where I parked" opens as a request does."""
    return bool(question.frame and question.matches(rf"(?!when){WH}\b(?!.* to \w)"))


def _may_be_rhetorical(question: Question) -> bool:
    opens_so = question.matches(rf"why\b|how (?:come|many times|{BE}|did|could)\b|\w+n't")
    return bool(opens_so) or len(question.text.split()) > PLAIN_WORDS
