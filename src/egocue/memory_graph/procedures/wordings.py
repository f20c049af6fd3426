"""Takes the words of a step or a narration apart."""

import re
from dataclasses import dataclass
from functools import lru_cache

from egocue.core.procedures import Procedure
from egocue.memory_graph.when.spelling import with_digits
from egocue.models.dictionary import base_form, is_past_tense, is_verb
from egocue.models.thesaurus import content_words, roots, thesaurus, words

MOST_WORDS = 24
BRIEF_WORDS = 14

_COMMA = ", "
_SUBJECT = re.compile(
    r"^\W*(?:#\w )?(?:(?:(?:then|now|next|first|finally|and),? )*"
    r"(?:(?:c|i|we|you|he|she|they)(?:['\u2019]\w+)? |(?:the|a|my|his|her) \w+ (?=(?:is|are) \w+ing |\w+s ))?"
    r"(?:(?:am|is|are|have|has|just|already|now) )*)",
    re.IGNORECASE,
)
_PREAMBLE = re.compile(r"^(?:once|when|after|while|meanwhile|if|in|on|with|using|for)\b[^,]*, ", re.IGNORECASE)
_ASIDE = re.compile(r"\s*[(\[][^)\]]*[)\]]?")
_NEGATION = re.compile(r"\b(?:no|not|never|none|nothing|without|cannot)\b|n['\u2019]t\b", re.IGNORECASE)
_JOINT = re.compile(r"\s*(?:[;.]|,? and then|,? then|,? and|,)\s+")
_PARTICLES = frozenset(("on", "off", "in", "into", "out", "up", "down", "from", "back", "away", "over"))


@dataclass(frozen=True, slots=True)
class Wording:
    text: str
    verb: str
    others: tuple[str, ...]
    """The rest of the words that carry meaning."""
    roots: frozenset[str]
    things: frozenset[str]
    particles: frozenset[str]
    numbers: frozenset[float]
    is_negated: bool


@lru_cache(maxsize=8192)
def wording(text: str) -> Wording:
    plain = " ".join(_ASIDE.sub("", text).split()) or text
    main = _SUBJECT.sub("", _PREAMBLE.sub("", plain)) or plain
    content = [word.lower() for word in content_words(main) if not word[0].isdigit()][:MOST_WORDS] or [text.lower()]
    verb = next((word for word in content[:2] if is_verb(word)), content[0])
    others = tuple(dict.fromkeys(word for word in content if word != verb and word not in _PARTICLES))
    return Wording(
        plain,
        base_form(verb),
        others,
        frozenset(roots(" ".join(others))),
        frozenset(mention.thing for mention in thesaurus().mentions(main) if mention.words.lower() != verb),
        _PARTICLES.intersection(word.lower() for word in words(main)),
        frozenset(
            map(float, re.findall(r"\d+(?:\.\d+)?", re.sub(r"(?<=\d),(?=\d{3})", "", with_digits(text.lower()))))
        ),
        bool(_NEGATION.search(plain)),
    )


def deeds_in(text: str) -> list[str]:
    """ "Grind the beans and boil water" is two, and "add salt and pepper" one."""
    first, *rest = _JOINT.split(_ASIDE.sub("", text).strip(" .")) or [text]
    found = [first]
    for part in rest:
        verb, *objects = words(_SUBJECT.sub("", part)) or [""]
        takes_article = bool(objects) and objects[0].lower() in ("the", "a", "an")
        if objects and is_verb(verb) and (takes_article or not thesaurus().named(verb)):
            found.append(part)
        else:
            found[-1] += f" and {part}"
    return found if len(found) > 1 else [text]


def is_done_already(text: str) -> bool:
    """As in "I ground the beans" and "I've put the filter in", and not in "I will grind them"."""
    first = next(iter(words(_SUBJECT.sub("", text))), "")
    is_perfect = re.match(r"\W*(?:i|we)(?:['\u2019]ve| have| had)\b(?! (?:got )?to\b)", text, re.IGNORECASE)
    is_future = re.search(r"['\u2019](?:ll|d)\b", text)
    return not is_future and bool(is_perfect or is_past_tense(first))


def look_of(step: str) -> str:
    """The phrase by which a step is looked for in frames."""
    return brief(step).lower()


def in_full(procedure: Procedure) -> str:
    scope = [f"When: {procedure.when}." if procedure.when else "", *(f"Unless: {w}." for w in procedure.unless)]
    steps = (
        f"[{s.id}] {s.text.rstrip('.')}{f' (needs {_COMMA.join(s.needs)})' if s.needs else ''}."
        for s in procedure.in_order
    )
    return " ".join(filter(None, [*scope, *steps, *(f"Warning: {warning.text}" for warning in procedure.warnings)]))


def brief(text: str, most: int = BRIEF_WORDS) -> str:
    """A step's main clause, short enough to be said in the middle of a sentence."""
    main = re.split(r"(?<=[a-z]{3})[.!;:]\s", _PREAMBLE.sub("", _ASIDE.sub("", text)).strip())[0].strip(" .!") or text
    kept = main.split()
    if len(kept) > most:
        # It is cut before a function word, where a phrase ends.
        ends = [at for at in range(2, most + 1) if content_words(kept[at - 1]) and not content_words(kept[at])]
        kept = kept[: max(ends, default=most)]
    return " ".join(kept).rstrip(",")
