"""Finds the very thing that is asked about: not someone else's, and not another that has its name in its own."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from egocue.models.dictionary import is_past_tense, parts_of_speech
from egocue.models.thesaurus import content_words, thesaurus
from egocue.policies.questions.terms import keys, missing, places_of, terms_of, things_in

LOCATIVES = frozenset(
    re.findall(
        r"\S+",
        """in inside into on onto at under underneath beneath below above over behind beside by near next between among
        opposite outside round upstairs downstairs""",
    )
)
PREPOSITIONS = LOCATIVES | {"to", "of", "for", "from", "with", "about", "without", "like"}

_OTHERS = ("his", "her", "their", "your")
_TAIL = re.compile(r" (?:for|to|of|from|with|at|in|on|that) ", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Thing:
    """A noun phrase of a question."""

    phrase: str

    @property
    def terms(self) -> list[str]:
        return terms_of(self.phrase)

    @property
    def name(self) -> list[str]:
        """Its words up to the head noun, without the owner: "the key to the shed" is a key."""
        return [term for term in terms_of(_TAIL.split(self.phrase)[0]) if not term.endswith("'s")]

    def span_in(self, words: Sequence[str]) -> tuple[int, int] | None:
        """Where these words last name it, from the first word of its noun phrase to just past the last."""
        text = " ".join(words)
        if not self.name or missing(self.terms, text):
            return None
        known, wanted = things_in(text), things_in(" ".join(self.name))
        kind = wanted[-1].thing if wanted and wanted[-1].end == len(self.name) else None
        ends = {at + 1 for at in places_of(self.name[-1], words)} | {m.end for m in known if m.thing == kind}
        for end in sorted(ends, reverse=True):
            start = _start_of_phrase(words, end - 1)
            other = next((m for m in known if m.start < end <= m.end and m.thing != kind), None)
            is_another = other and kind and (other.end > end or thesaurus().kind_of(other.thing) != kind)
            if not (is_another or _goes_on(words, end) or self._is_someone_elses(words, start, end)):
                return start, end
        return None

    def _is_someone_elses(self, words: Sequence[str], start: int, end: int) -> bool:
        owners = [word for word in words[start : end - 1] if word.lower() in _OTHERS or word.endswith("'s")]
        asked = frozenset[str]().union(*map(keys, self.terms))
        if any(term.endswith("'s") for term in self.terms):
            return "my" in map(str.lower, words[start : start + 1]) and not owners
        return any(not keys(owner) & asked for owner in owners)


def _start_of_phrase(words: Sequence[str], head: int) -> int:
    start = head
    while start and _may_qualify(words[start - 1], opens_clause=start == 1):
        start -= 1
    has_determiner = start and words[start - 1].lower() in ("the", "a", "an", "my", "our", "some", *_OTHERS)
    return start - 1 if has_determiner else start


def _may_qualify(word: str, *, opens_clause: bool) -> bool:
    if (
        not terms_of(word)
        or word.lower() in PREPOSITIONS
        or word.lower() in ("up", "down", "out", "off", "away", "back")
    ):
        return False
    kinds = parts_of_speech(word)
    return "VERB" not in kinds or (len(kinds) > 1 and not opens_clause and not is_past_tense(word))


def _goes_on(words: Sequence[str], end: int) -> bool:
    """Whether a further noun makes it another thing, as in "passport photos"."""
    following, after = [*words[end : end + 2], "", ""][:2]
    if not content_words(following) or not terms_of(following) or following.lower() in PREPOSITIONS:
        return words[end - 1].endswith("'s") and bool(terms_of(following)) and following.lower() not in LOCATIVES
    kinds = parts_of_speech(following)
    is_its_verb = "VERB" in kinds and (is_past_tense(following) or not _has_another_verb(words, end, after))
    return ("NOUN" in kinds and "ADV" not in kinds and not is_its_verb) or bool(
        thesaurus().named(following) and not kinds
    )


def _has_another_verb(words: Sequence[str], end: int, after: str) -> bool:
    """Whether the clause has its verb elsewhere, so that the word at `end` is none."""
    return after.lower() in ("is", "are", "was", "were") or any(map(is_past_tense, words[: end - 1]))
