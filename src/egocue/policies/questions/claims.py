"""What the entries assert, clause by clause. A request, a question, a wish and someone else's words assert nothing."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime

from egocue.core.memories import OF_PROCEDURES, Entry
from egocue.memory_graph.passages import is_quoted, sentences
from egocue.models.dictionary import base_form, is_past_tense, is_verb, parts_of_speech
from egocue.policies.grammar import without_fillers
from egocue.policies.protocols import Context
from egocue.policies.questions.question import AUXILIARY
from egocue.policies.questions.terms import spellings, tokens
from egocue.store.store import Store

MOST_ENTRIES = 20_000
MOST_READ = 400
"""The newest entries that are taken apart for one question."""
NEAREST = 12

_CONJUNCTION = r"(?:(?:and|but|so|then|because)\s+)"
_JOINT = re.compile(rf"((?:[,;]|:(?= I\b)|\s[-\u2013\u2014])\s+{_CONJUNCTION}*|\s{_CONJUNCTION}+)")
FINITE = re.compile(rf"\b{AUXILIARY}(?:n't)?\b|'(?:m|re|ve|ll)\b", re.IGNORECASE)
_OWN_SUBJECT = re.compile(r"(?:i|we|he|she|they|it|there)\b", re.IGNORECASE)
_WEARER = re.compile(r"(?:i|we|im|ive)(?:'\w+)?", re.IGNORECASE)
_SOMEONE = re.compile(r"(?:he|she|they|it|the|an?|my|our|his|her|their|some\w+)(?:'\w+)?", re.IGNORECASE)
_SUPPOSED = re.compile(r"\b(?:if|whether|unless|wish|hope|wonder\w*|dream[te]?d?|imagine|suppose|pretend\w*)\b", re.I)
_TO_COME = re.compile(
    r"\b(?:will|won't|would|shall|should|must|might|could|maybe|almost|nearly|tomorrow|gonna"
    r"|(?:need|want|have|ha[sd]|going|mean|meant|plan|ought|about|tr(?:y|ied)|forg[eo]t|remember)(?:s|ed|ning)? to)\b"
    r"|'ll\b",
    re.IGNORECASE,
)
_NEGATION = re.compile(r"\b(?:not|never|no longer|cannot|used to|(?:did|do|is|are|have|ca)nt)\b|n't\b", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Claim:
    entry: Entry
    sentence: str
    clause: str
    by_wearer: bool
    """The wearer is its subject, though a diary or a narration may leave out the "I"."""
    sequel: str = ""
    """The next clause of the entry."""

    @property
    def is_actual(self) -> bool:
        return not _TO_COME.search(self.clause)

    @property
    def subject(self) -> str:
        """All that comes before its verb."""
        return re.split(rf"{FINITE.pattern}|[:=]", self.clause, maxsplit=1, flags=re.IGNORECASE)[0]

    @property
    def is_negated(self) -> bool:
        return bool(_NEGATION.search(self.clause))


class Record:
    """The memory as it stood when the question was asked."""

    def __init__(self, store: Store, context: Context) -> None:
        self.store, self.context = store, context
        self.intents = list(context.memory.book.as_of(context.now).values())
        self._requests = {state.request.entry: state.request for state in self.intents}

    def entries(self, terms: Sequence[str], like: str = "", also: Sequence[str] = ()) -> list[Entry]:
        """Newest first: those with the rarest term or a word of `also`, and those most `like` a text. No captions."""
        entries, now = self.store.entries, self.context.now
        counts = {term: sum(entries.phrase_count(form, now) for form in spellings([term])) for term in terms}
        rarest = min(terms, key=lambda term: counts[term] or MOST_ENTRIES)
        other_names = set(spellings(terms)).difference(*(spellings([term]) for term in terms))
        found = entries.with_words([*spellings([rarest]), *sorted(other_names), *also], MOST_ENTRIES, now)
        found = _newest_first(entry for entry in found if not self._is_scene(entry))[:MOST_READ]
        if like and entries.count(now):
            self.context.memory.writer.match_encoder()
            found += [e for e, _ in self.context.memory.nearest(like, NEAREST, now) if not self._is_scene(e)]
        return _newest_first(entry for entry in dict.fromkeys(found) if entry.source not in OF_PROCEDURES)

    def claims(self, terms: Sequence[str], like: str = "", also: Sequence[str] = ()) -> Iterator[Claim]:
        """Newest first, within an entry too."""
        for entry in self.entries(terms, like, also):
            yield from (claim for claim in reversed(claims_in(entry)) if not self._is_requested(claim))

    def is_superseded(self, claim: Claim) -> bool:
        graph, words = self.context.memory.graph, set(tokens(claim.clause))
        notes = [note for note in graph.notes_of(claim.entry.id) if words <= set(tokens(note.text))]
        return any(graph.successor(note, self.context.now) for note in notes)

    def day_of(self, time: datetime) -> date:
        return time.astimezone(self.context.zone).date()

    def _is_scene(self, entry: Entry) -> bool:
        return entry.source == "seen" and self.store.sights.has_scenes() and bool(self.store.sights.scene(entry.id))

    def _is_requested(self, claim: Claim) -> bool:
        if (request := self._requests.get(claim.entry.id)) is None:
            return False
        words = set(tokens(claim.clause))
        asked_for = [request.goal, *(sign.words for sign in request.condition.signs)]
        return any(words <= (own := set(tokens(part))) or own <= words for part in asked_for if part)


def claims_in(entry: Entry) -> list[Claim]:
    text, found = entry.text.replace("\u2019", "'"), list[tuple[str, str, bool]]()
    for sentence in sentences(text):
        if sentence.endswith("?") or is_quoted(sentence, text):
            continue
        by_wearer, sentence = True, without_fillers(sentence).rstrip(".!")
        for clause in clauses_of(sentence):
            if _SUPPOSED.search(clause) or re.search(r'\b(?:said|says|asked|wrote)\b[^"\u201c]*["\u201c]', clause):
                break
            by_wearer = _is_by_wearer(clause, by_wearer)
            found.append((sentence, clause, by_wearer))
    sequels = [clause for _, clause, _ in found[1:]] + [""]
    return [Claim(entry, *parts, sequel) for parts, sequel in zip(found, sequels, strict=False)]


def clauses_of(sentence: str) -> list[str]:
    """ "I put the keys and the wallet on the shelf" is one clause."""
    first, *rest = _JOINT.split(sentence)
    clauses = [first]
    for joint, part in zip(rest[::2], rest[1::2], strict=True):
        verbs_on_both_sides = FINITE.search(part) and _has_verb(clauses[-1])
        if _OWN_SUBJECT.match(part) or opens_with_verb(part) or verbs_on_both_sides:
            clauses.append(part)
        else:
            clauses[-1] += joint + part
    return clauses


def _has_verb(words: str) -> bool:
    return bool(FINITE.search(words)) or opens_with_verb(words) or any(map(is_past_tense, tokens(words)))


def opens_with_verb(clause: str) -> bool:
    first, second, *_ = [*tokens(clause.lower()), "", ""]
    inflected = is_past_tense(first) or (first.endswith("ing") and base_form(first) != first)
    takes_object = second in ("the", "a", "an", "my", "some", "up", "down", "off", "out", "it", "them")
    return bool(second) and is_verb(first) and (inflected or takes_object) and not FINITE.search(clause)


def _is_by_wearer(clause: str, before: bool) -> bool:
    """With no subject of its own, a clause has that of the one before it."""
    words = tokens(clause)
    for word, following in zip(words, [*words[1:], ""], strict=True):
        if _WEARER.fullmatch(word):
            return True
        is_name = word[0].isupper() and (word.endswith("'s") or FINITE.fullmatch(following) or _is_tensed(following))
        if _SOMEONE.fullmatch(word) or (is_name and not _is_tensed(word) and not _is_adverb(word)):
            return False
        if _is_tensed(word) or (word == words[0] and is_verb(word)):
            break
    return before


def _is_tensed(word: str) -> bool:
    return is_verb(word) and (is_past_tense(word) or word.endswith("s"))


def _is_adverb(word: str) -> bool:
    return "ADV" in parts_of_speech(word) or word.lower() in ("today", "yesterday", "tonight")


def _newest_first(entries: Iterable[Entry]) -> list[Entry]:
    return sorted(entries, key=lambda entry: entry.time, reverse=True)
