"""Turns the wearer's own words into words said to the wearer. English only."""

import re
from datetime import date

from egocue.core.relative_days import relative_days
from egocue.models.dictionary import is_past_tense, parts_of_speech
from egocue.models.thesaurus import content_words, thesaurus

_SECOND_PERSON = {
    "i am": "you are",
    "am i": "are you",
    "i was": "you were",
    "i wasn't": "you weren't",
    "i'm": "you're",
    "im": "you're",
    "i've": "you've",
    "ive": "you've",
    "i'd": "you'd",
    "i'll": "you'll",
    "i": "you",
    "me": "you",
    "my": "your",
    "mine": "yours",
    "myself": "yourself",
    "we're": "you're",
    "we've": "you've",
    "we'd": "you'd",
    "we'll": "you'll",
    "we": "you",
    "us": "you",
    "our": "your",
    "ours": "yours",
    "ourselves": "yourselves",
}
FIRST_PERSON = re.compile(rf"(?<![\w'.-])(?:{'|'.join(_SECOND_PERSON)})(?![\w'-]|\.\w)", re.IGNORECASE)

_AFTER_A_VERB = re.compile(
    r"(?:an?|the|my|our|both|it|myself|some|all|half|another|this|that|off|out|on|up|in|into|over|to|at|down|home)\b"
)
_BOUNDARY = re.compile(
    r"[.!?](?=\s|$)|[,;:()\"\u201c\u201d\u2013\u2014\n]| - |\b(?:and|but|so|because|then|that)\b", re.IGNORECASE
)
_MISSING_WORDS = 7


def whole_clause(text: str, words: str, apart_from: str = "") -> str:
    """Widens a span to the clause around it, where few words are missing. Those few may hold a "not"."""
    start = text.find(words)
    if not words or start < 0:
        return words
    before, after = text[:start], text[start + len(words) :]
    if apart_from:
        before, after = before.rpartition(apart_from)[2], after.partition(apart_from)[0]
    ends = [_BOUNDARY.split(before)[-1], _BOUNDARY.split(after)[0]]
    lead, tail = (part if len(part.split()) <= _MISSING_WORDS else "" for part in ends)
    return f"{lead}{words}{tail}".strip()


def to_second_person(text: str) -> str:
    def swap(match: re.Match[str]) -> str:
        word = match[0]
        is_name = word in ("US", "ME", "IM") and not text.isupper()
        is_noun = word.lower() == "mine" and re.search(r"\b(?:the|a) $", text[: match.start()])
        return word if is_name or is_noun else _SECOND_PERSON[word.lower()]

    text = text.replace("\u2019", "'")
    text = re.sub(r"\b([Ii] \w+ly|[Ii] (?:always|never|just|still|also)) (am|was)\b", _agree, text)
    return FIRST_PERSON.sub(swap, text)


def _agree(match: re.Match[str]) -> str:
    return f"{match[1]} {'are' if match[2] == 'am' else 'were'}"


def with_subject(clause: str) -> str:
    """A diary leaves out the "I" in "Burnt the rice"; a sentence to the wearer needs it."""
    first, _, rest = clause.partition(" ")
    word = first.lower()
    past = word not in ("was", "were", "did") and is_past_tense(word)
    return f"I {word} {rest}" if past and _AFTER_A_VERB.match(rest) else clause


def as_past(clause: str) -> str:
    """Said beside the stove, "you burnt the rice" would be taken for news."""
    opening = re.match(r"you (?!were|did|had|could|need)(\w+) ", clause)
    recounts = opening and is_past_tense(opening[1]) and " again" not in clause
    return f"you once {clause.removeprefix('you ')}" if recounts else clause


def without_fillers(text: str) -> str:
    """Drops the hesitations of dictated speech, and the word that is said twice around one."""
    return re.sub(r"\b(?:(\w+),? (?:um+|uh+|erm),? (?=\1\b)|(?:um+|uh+|erm),? )", "", text, flags=re.IGNORECASE)


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def uncapitalised(clause: str) -> str:
    """Lowers a first word that has its capital only from opening a sentence. One not in the dictionary is a name."""
    first = re.split(r"[\s'\u2019,-]", clause, maxsplit=1)[0]
    known = not content_words(first) or parts_of_speech(first) or thesaurus().mentions(first)
    ordinary = known or re.fullmatch(r"no|don|won|every\w*|each|both|\w+(?:ed|ing|ly)", first.lower())
    return clause[0].lower() + clause[1:] if ordinary and not (len(first) > 1 and first.isupper()) else clause


def with_dates(text: str, written: date, today: date) -> str:
    """ "Yesterday" as written is some other day by now."""
    if written == today:
        return text
    for found in reversed(list(relative_days(text, written))):
        before, after = text[: found.start], text[found.end :]
        year = f" {found.day.year}" if found.day.year != today.year else ""
        named = {-1: "yesterday", 0: "today", 1: "tomorrow"}.get((found.day - today).days)
        bare = after.startswith(("'s", "\u2019s")) or re.search(
            r"\b(?:since|from|until|till|by|for|of) $", before, re.I
        )
        text = f"{before}{named or ('' if bare else 'on ') + f'{found.day.day} {found.day:%B}{year}'}{after}"
    return text
