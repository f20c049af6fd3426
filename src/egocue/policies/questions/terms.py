"""The words that a question and its answer must share, in any of their forms."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache

from lemminflect import getAllInflections

from egocue.models.dictionary import base_form
from egocue.models.thesaurus import Mention, content_words, roots, thesaurus, words

_EMPTY = frozenset(
    re.findall(
        r"\S+",
        """last ever now still just again currently usually recently really actually much many whose whether can could
        must got get time anything something kind sort called name""",
    )
)
_PERSONAL = re.compile(r"(?:i|we|you|he|she|it|they|that|there)'\w+|\w+n't|(?:do|did|does|is|ca)nt", re.IGNORECASE)


def tokens(text: str) -> list[str]:
    """A hyphen makes no difference: "wi-fi" is "wifi"."""
    return words(re.sub(r"(?<=\b[^\W\d]{2})-(?=[^\W\d]{2}\b)", "", text.replace("\u2019", "'")))


def terms_of(text: str) -> list[str]:
    return [w for w in content_words(" ".join(tokens(text))) if w.lower() not in _EMPTY and not _PERSONAL.fullmatch(w)]


@lru_cache(maxsize=50_000)
def keys(word: str) -> frozenset[str]:
    """Two words that share a key mean the same."""
    if _is_shadowed(word):
        return frozenset({f"={word.lower()}"})
    own = roots(word) | roots(base_form(word))
    thing = thesaurus().named(word)
    # The stems of "allergy" and "allergic" differ by an "i".
    return frozenset(own | ({f"={thing}"} if thing else {root.removesuffix("i") for root in own if len(root) > 5}))


def _is_shadowed(word: str) -> bool:
    """The thesaurus lists "glasses", but its stems take them for a glass."""
    return len(thesaurus().names(word.lower())) > 1 and thesaurus().named(word) != word.lower()


def things_in(text: str) -> list[Mention]:
    return [replace(m, thing=m.words.lower()) if _is_shadowed(m.words) else m for m in thesaurus().mentions(text)]


def places_of(term: str, among: Sequence[str]) -> list[int]:
    return [at for at, word in enumerate(among) if keys(term) & keys(word)]


def missing(terms: Sequence[str], text: str) -> list[str]:
    """The terms that the text lacks. A thing counts under any of its names."""
    said = tokens(text)
    mentions, asked = things_in(" ".join(said)), frozenset[str]().union(*map(keys, terms))
    # A lunch box is no lunch, though a bike lock is a lock.
    hidden = {at for m in mentions if not keys(said[m.end - 1]) & asked for at in range(m.start, m.end)}
    found = frozenset[str]().union(*(keys(word) for at, word in enumerate(said) if at not in hidden))
    things = {mention.thing for mention in mentions}
    renamed = {w for m in things_in(" ".join(terms)) if m.thing in things for w in m.words.split()}
    return [term for term in terms if not keys(term) & found and term not in renamed]


def spellings(terms: Iterable[str]) -> list[str]:
    """What to look the terms up by, in an index that knows neither irregular verbs nor synonyms."""
    terms = [re.sub(r"'s$", "", term.lower()) for term in terms]
    forms = [form for term in terms for forms in getAllInflections(base_form(term), "VERB").values() for form in forms]
    names = [name for mention in things_in(" ".join(terms)) for name in thesaurus().names(mention.thing)]
    return list(dict.fromkeys([*terms, *forms, *names]))
