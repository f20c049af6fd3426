"""All that a memory program can see and call. It imports only the standard library, as it runs in the sandbox too."""

from collections.abc import Sequence
from datetime import date, datetime
from typing import Literal, NamedTuple, Protocol

Scores = dict[str, float]
"""By entry id; higher is better. Those that a tool gives come best first."""


class Episode(NamedTuple):
    """An entry. Its time is local, and its source is history, told, seen, procedure or journal."""

    id: str
    time: datetime
    text: str
    source: str


class Key(NamedTuple):
    """One more way to find an entry, which is always indexed by its own words and meaning.

    A name is a node of the graph. A tag is read back with `tags`. Words and meanings are searched with `keys=True`.
    """

    kind: Literal["name", "tag", "words", "meaning"]
    text: str


class Query(NamedTuple):
    """A search for `k` entries, or else the scene before the wearer, whose text is empty for a bare frame."""

    text: str
    k: int
    today: date | None
    is_scene: bool = False


class Period(NamedTuple):
    """The words of a text that name some days, and the first and last of these."""

    words: str
    first: date
    last: date


class Language(Protocol):
    """The tools that read a text. They are all that `construct` has, so a key holds no other entry's words."""

    def words(self, text: str) -> list[str]:
        """Those that carry meaning."""

    def sentences(self, text: str) -> list[str]:
        """In order."""

    def names(self, text: str) -> list[str]:
        """The things and people that it names, in lower case."""

    def synonyms(self, text: str) -> list[str]:
        """All the names of the things that it names."""

    def members(self, text: str) -> list[str]:
        """The things that fall under those that it names: "pet" gives "dog"."""

    def forms(self, words: Sequence[str]) -> list[str]:
        """Their irregular forms: "buy" gives "bought"."""

    def days(self, text: str, today: date) -> list[Period]:
        """The single days that it names from today, such as "yesterday"."""

    def periods(self, text: str, today: date) -> list[Period]:
        """Those, and dates, weeks, months and years. What has no year is taken to be past."""


class Tools(Language, Protocol):
    """The memory as it stood at the time of the query. `depth` is the most entries to give."""

    def by_words(self, phrases: Sequence[str], depth: int, during: Period | None = None, keys: bool = False) -> Scores:
        """BM25 of the entries that have any of the phrases."""

    def by_meaning(self, text: str, depth: int, during: Period | None = None, keys: bool = False) -> Scores:
        """Cosines."""

    def containing(self, fragment: str, depth: int) -> list[str]:
        """Entries with exactly these characters, newest first."""

    def sightings(self, phrase: str, depth: int) -> Scores:
        """Remembered frames that seem to show it."""

    def last_seen(self, text: str, words: Sequence[str], sightings: Scores) -> list[str]:
        """The last few occasions on which the thing that the text asks about was named or clearly seen."""

    def episodes(self, ids: Sequence[str]) -> list[Episode]:
        """The entries themselves."""

    def tags(self, ids: Sequence[str]) -> dict[str, list[str]]:
        """Those that `construct` gave each entry."""

    def beside(self, ids: Sequence[str]) -> dict[str, tuple[Episode | None, Episode | None]]:
        """The entries just before and just after each."""

    def walk(self, seeds: Scores, hops: int) -> Scores:
        """The entries that the graph links to the seeds, each with its share of their scores."""

    def successors(self, ids: Sequence[str]) -> dict[str, list[str]]:
        """For each entry that is no longer true, what superseded it, what superseded that, and so on."""

    def likeness(self, text: str, ids: Sequence[str]) -> Scores:
        """The cosine of the text to each of these entries."""

    def relevance(self, text: str, passages: Sequence[str]) -> list[float]:
        """How well each of 200 passages at most answers it, in log odds. Each takes some milliseconds."""

    def cues(self) -> Scores:
        """For a scene: the entries whose triggers are in it, from 0 to 1. A hint takes about 0.5."""

    def hunches(self) -> Scores:
        """For a scene: the cues that may be about a thing in it, with the chance of that."""

    def cues_like(self, text: str) -> Scores:
        """The cosines of the few cues that are closest in meaning."""
