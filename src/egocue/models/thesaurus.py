"""Everyday things by all their names, and the categories that they fall under.

`data/things.txt` is model-written general knowledge: `name, synonym; brand, short form | kind, category`. The kind
is what a thing is. The other categories also say what it contains.
"""

import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import snowballstemmer

THINGS = Path(__file__).parent / "data" / "things.txt"

Stems = tuple[str, ...]

_TOKEN = re.compile(r"[^\W_]+(?:['\u2019][^\W_]+)*|[,.;:!?]")
_FUNCTION_WORDS = frozenset(
    re.findall(
        r"\S+",
        """a an the this that these those some any my our your his her their its i me we us you he she it they them
        is am are was were be been do does did have has had will would shall should to of in on at by for from with
        about into and or but not so as if what when where which who why how there""",
    )
)
_VERB_FORM = re.compile(r"\w{3,}(ing|ed)")


@lru_cache(maxsize=50_000)
def _stem(word: str) -> str:
    plain = "".join(c for c in unicodedata.normalize("NFKD", word.lower()) if not unicodedata.combining(c))
    plain = re.sub(r"['\u2019]s$", "", plain)
    # A verb form stays as it is: plating, boxed and peppered name no plate, box or pepper.
    if _VERB_FORM.fullmatch(singular := plain.removesuffix("s")):
        return singular
    plain = re.sub(r"(?:(?<=l)|(?<=[eo]a))ves$", "f", plain).replace("knives", "knife")
    return str(snowballstemmer.stemmer("english").stemWord(plain))


@lru_cache(maxsize=50_000)
def _root(word: str) -> str:
    return str(snowballstemmer.stemmer("english").stemWord(_stem(word)))


def words(text: str) -> list[str]:
    return _TOKEN.findall(text)


def stems(text: str) -> Stems:
    return tuple(map(_stem, words(text)))


def roots(text: str) -> set[str]:
    """The stems of the words that carry meaning, verb forms included: ironing and iron are one."""
    return set(map(_root, content_words(text)))


def content_words(text: str) -> list[str]:
    return [word for word in words(text) if word[0].isalnum() and word.lower() not in _FUNCTION_WORDS]


@dataclass(frozen=True, slots=True)
class Mention:
    """A thing named in a text: its usual name, and the words used, which are words `start` to `end` of the text."""

    thing: str
    words: str
    start: int
    end: int


class Thesaurus:
    def __init__(self, lines: list[str]) -> None:
        rows = [[_split(side) for side in line.split("|")] for line in lines]
        self._things: dict[Stems, str] = {}
        self._names = {names[0]: names for names in (_split(re.split("[;|]", line)[0]) for line in lines)}
        for names, _ in rows:
            self._things.setdefault(stems(names[0]), names[0])
        for names, _ in rows:
            for name in names[1:]:
                self._things.setdefault(stems(name), names[0])
        self._kinds = {names[0]: categories[0] for names, categories in rows if categories}
        self._members: dict[str, set[str]] = defaultdict(set)
        for names, categories in rows:
            for category in categories:
                self._members[self._things.setdefault(stems(category), category)].add(names[0])
        self._longest = max(map(len, self._things))
        self.things = list(dict.fromkeys(self._things.values()))

    def named(self, phrase: str) -> str | None:
        """The thing that goes by exactly this name."""
        return self._things.get(stems(phrase))

    def mentions(self, text: str) -> list[Mention]:
        """The longest name wins, so a coffee table is no coffee."""
        tokens, stemmed = words(text), stems(text)
        found, start = [], 0
        while start < len(tokens):
            for end in range(min(len(tokens), start + self._longest), start, -1):
                if thing := self._things.get(stemmed[start:end]):
                    found.append(Mention(thing, " ".join(tokens[start:end]), start, end))
                    break
            start = end
        return found

    def beginning_with(self, phrase: str) -> list[str]:
        """The things that the phrase may be short for."""
        start = stems(phrase)
        return sorted({thing for name, thing in self._things.items() if name[: len(start)] == start})

    def names(self, thing: str) -> list[str]:
        """Without the brands and short forms."""
        return self._names.get(thing, [thing])

    def kind_of(self, thing: str) -> str | None:
        """The thing's nearest category."""
        return self._things[stems(self._kinds[thing])] if thing in self._kinds else None

    def members(self, category: str) -> set[str]:
        """The things that are, or notably contain, this one."""
        return self._members.get(category, set()) - {category}

    def are_akin(self, one: str, other: str) -> bool:
        """Whether they are the same, or either is a member of the other."""
        return one == other or one in self.members(other) or other in self.members(one)

    def varieties(self, category: str) -> set[str]:
        """The members, less those that have it as an ingredient, which is so only of things that have a kind."""

        def is_one(thing: str) -> bool:
            kind = self.kind_of(thing)
            return kind == category or kind in self._members[category]

        return {member for member in self.members(category) if category not in self._kinds or is_one(member)}


def _split(names: str) -> list[str]:
    return [name.strip() for name in re.split("[,;]", names) if name.strip()]


@cache
def thesaurus() -> Thesaurus:
    return Thesaurus([line for line in THINGS.read_text(encoding="utf-8").splitlines() if line.strip()])
