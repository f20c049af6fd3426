"""The memory program: how entries are indexed, and how they are found."""

import re
from datetime import date

from egocue.core.program import Episode, Key, Language, Query, Scores, Tools

Rankings = list[tuple[float, Scores]]
"""Each has a weight."""

PROMPTS = {"caption": "Describe this image in one short sentence.", "meaning": "{query}"}

DEPTH = 50
WORDS_WEIGHT = 1.0
MEANING_WEIGHT = 1.0
RANK_OFFSET = 10
SEEDS = 3
MAX_SEED = 0.3
HOPS = 3

WHERE_OR_WHEN = re.compile(r"\b(?:where|when)\b", re.IGNORECASE)
LATEST = re.compile(r"\blast (?:see|saw|seen|time|use|put|had|have)|\b(?:last|recently)\W*$", re.IGNORECASE)
ASKING_WORDS = ("last", "see", "saw", "seen", "leave", "left", "put")
UNINDEXED = re.compile("[\u0e00-\u0eff\u2190-\ud7ff\U0001f000-\U0002ffff]+")


def construct(entry: Episode, tools: Language) -> list[Key]:
    keys: list[Key] = []
    keys += [Key("name", name) for name in tools.names(entry.text)]
    return keys


def retrieve(query: Query, tools: Tools) -> Scores:
    return bring_up(query, tools) if query.is_scene else search(query, tools)


def bring_up(query: Query, tools: Tools) -> Scores:
    scores: Scores = {}
    scores |= tools.cues()
    return scores


def search(query: Query, tools: Tools) -> Scores:
    query, day = without_day(query, tools)
    phrases = terms(query, tools) or query.text.split()
    phrases += tools.synonyms(query.text)
    rankings = by_words(phrases, query, tools)
    rankings += by_fragments(query, tools)
    rankings += by_meaning(query, tools)
    rankings += by_sight(query, tools)
    scores = fused_by_rank(rankings)
    scores = along_the_graph(scores, tools)
    scores = truth_first(scores, tools)
    return day_first(scores, day, tools)


def without_day(query: Query, tools: Tools) -> tuple[Query, date | None]:
    """Few entries are of any one day, so the search for them goes ten times as deep."""
    depth = max(query.k, DEPTH)
    for day in tools.days(query.text, query.today) if query.today else ():
        return query._replace(text=query.text.replace(day.words, "", 1) or query.text, k=10 * depth), day.first
    return query._replace(k=depth), None


def is_seeking(query: Query) -> bool:
    return bool(WHERE_OR_WHEN.search(query.text) or LATEST.search(query.text))


def terms(query: Query, tools: Tools) -> list[str]:
    return [word for word in tools.words(query.text) if not (word.lower() in ASKING_WORDS and is_seeking(query))]


def in_order(ids: list[str]) -> Scores:
    return {key: 1 / place for place, key in enumerate(ids, 1)}


def best(scores: Scores, count: int) -> list[str]:
    return sorted(scores, key=scores.__getitem__)[::-1][:count]


def by_words(phrases: list[str], query: Query, tools: Tools) -> Rankings:
    return [(WORDS_WEIGHT, tools.by_words(phrases, query.k))]


def by_fragments(query: Query, tools: Tools) -> Rankings:
    """Emoji, and scripts without spaces, are not indexed as words."""
    return [(2.0, in_order([key for x in UNINDEXED.findall(query.text)[:8] for key in tools.containing(x, query.k)]))]


def by_meaning(query: Query, tools: Tools) -> Rankings:
    return [(MEANING_WEIGHT, tools.by_meaning(PROMPTS["meaning"].format(query=query.text), query.k))]


def by_sight(query: Query, tools: Tools) -> Rankings:
    """Frames hold what their captions left out. Asked for the last time, the newest outweighs all else."""
    words = terms(query, tools)
    seen = tools.sightings(" ".join(words), query.k)
    if not is_seeking(query):
        return [(0.7, seen)]
    newest = in_order(tools.last_seen(query.text, words, seen))
    return [(2.0, seen), (100.0 if LATEST.search(query.text) else 1.0, newest)]


def fused_by_rank(rankings: Rankings) -> Scores:
    scores: Scores = {}
    for weight, ranking in rankings:
        for rank, key in enumerate(ranking):
            scores[key] = scores.get(key, 0) + weight / (RANK_OFFSET + rank)
    return scores


def along_the_graph(scores: Scores, tools: Tools) -> Scores:
    """The seeds are capped, so that the neighbours of a runaway winner do not crowd out direct matches."""
    reached = tools.walk({key: min(scores[key], MAX_SEED) for key in best(scores, SEEDS)[::-1]}, HOPS)
    return scores | {key: max(score, scores.get(key, 0)) for key, score in reached.items()}


def truth_first(scores: Scores, tools: Tools) -> Scores:
    """What is true now comes before what was true once."""
    scores = dict(scores)
    for key, laters in tools.successors(list(scores)).items():
        scores |= {later: max(scores.get(later, 0), scores[key]) for later in laters}
        scores[key] *= 0.9
    return scores


def day_first(scores: Scores, day: date | None, tools: Tools) -> Scores:
    lead = max(scores.values(), default=0)
    for entry in tools.episodes(list(scores)) if day else ():
        if day == next((meant.first for meant in tools.days(entry.text, entry.time.date())), entry.time.date()):
            scores[entry.id] += lead
    return scores
