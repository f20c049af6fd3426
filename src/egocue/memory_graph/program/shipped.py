"""The memory program: how entries are indexed, and how they are found."""

import math
import re
from datetime import date, timedelta

from egocue.core.program import Episode, Key, Language, Query, Scores, Tools

Rankings = list[tuple[float, Scores]]
"""Each has a weight."""

PROMPTS = {"caption": "Describe this image in one short sentence.", "meaning": "{query}"}

DEPTH = 50
WORDS_WEIGHT = 1.0
MEANING_WEIGHT = 1.0
RANK_OFFSET = 10
SEEDS = 3
MAX_PASSED_ON = 0.3
"""So that what lies around a runaway winner does not crowd out direct matches."""
HOPS = 3
PERIOD_WEIGHT = 1.0
DAYS_LATE = 7
FEW = 10
NEIGHBOURS_OF = 20
TO_NEXT = 0.4
TO_PREVIOUS = 0.3
SITTING_MINUTES = 30
SITTING_WEIGHT = 0.3
SUBJECT_BOOST = 0.8
RERANKED = 20
EXCERPT_CHARS = 400
RERANK_WEIGHT = 0.3
RERANK_SOFTNESS = 3.0

WHERE_OR_WHEN = re.compile(r"\b(?:where|when)\b", re.IGNORECASE)
LATEST = re.compile(r"\blast (?:see|saw|seen|time|use|put|had|have)|\b(?:last|recently)\W*$", re.IGNORECASE)
ASKING_WORDS = ("last", "see", "saw", "seen", "leave", "left", "put")
UNINDEXED = re.compile("[\u0e00-\u0eff\u2190-\ud7ff\U0001f000-\U0002ffff]+")


def construct(entry: Episode, tools: Language) -> list[Key]:
    keys: list[Key] = []
    keys += [Key("name", name) for name in tools.names(entry.text)]
    keys += subject_tags(entry, tools)
    return keys


def subject_tags(entry: Episode, tools: Language) -> list[Key]:
    """An entry that opens with a name is by or about that person."""
    first = tools.words(entry.text)[:1]
    return [Key("tag", f"subject {word}") for word in first if word.istitle() and entry.text.startswith(word)]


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
    rankings += by_period(phrases, query, tools)
    scores = fused_by_score(rankings)
    scores = along_the_graph(scores, tools)
    scores = with_neighbours(scores, tools)
    scores = with_sittings(scores, tools)
    scores = subjects_first(scores, query, tools)
    scores = reranked(scores, query, tools)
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


def by_period(phrases: list[str], query: Query, tools: Tools) -> Rankings:
    """Searches again within each period that the query names. A thing is often told of some days late."""
    rankings: Rankings = []
    for period in tools.periods(query.text, query.today)[:2] if query.today else ():
        during = period._replace(last=period.last + timedelta(DAYS_LATE))
        rankings.append((PERIOD_WEIGHT, tools.by_words(phrases, query.k, during)))
        rankings.append((PERIOD_WEIGHT, tools.by_meaning(query.text.replace(period.words, ""), query.k, during)))
    return rankings


def fused_by_score(rankings: Rankings) -> Scores:
    """Unlike a rank, a score tells a clear winner from the first of many equals."""
    scores: Scores = {}
    for weight, ranking in rankings:
        top, floor = max(ranking.values(), default=0), min(ranking.values()) if len(ranking) > FEW else 0
        for key, score in ranking.items():
            share = (score - floor) / (top - floor) if top > floor else 1
            scores[key] = scores.get(key, 0) + weight * max(share, 0) / RANK_OFFSET
    return scores


def along_the_graph(scores: Scores, tools: Tools) -> Scores:
    reached = tools.walk({key: min(scores[key], MAX_PASSED_ON) for key in best(scores, SEEDS)[::-1]}, HOPS)
    return scores | {key: max(score, scores.get(key, 0)) for key, score in reached.items()}


def with_neighbours(scores: Scores, tools: Tools) -> Scores:
    """An answer often lacks the words of the question that came just before it."""
    spread, top = dict(scores), tools.episodes(best(scores, NEIGHBOURS_OF))
    beside = tools.beside([entry.id for entry in top])
    for entry in top:
        for other, share in zip(beside.get(entry.id, ()), (TO_PREVIOUS, TO_NEXT), strict=False):
            if other and is_same_sitting(entry, other):
                spread[other.id] = spread.get(other.id, 0) + share * min(scores[entry.id], MAX_PASSED_ON)
    return spread


def with_sittings(scores: Scores, tools: Tools) -> Scores:
    """What was said at about the same time as the best match is likely to be on the same matter."""
    entries = tools.episodes(best(scores, 2 * DEPTH))
    peaks = {one.id: next(scores[other.id] for other in entries if is_same_sitting(one, other)) for one in entries}
    return {key: score + SITTING_WEIGHT * min(peaks.get(key, 0), MAX_PASSED_ON) for key, score in scores.items()}


def subjects_first(scores: Scores, query: Query, tools: Tools) -> Scores:
    asked = {f"subject {word}" for word in re.findall(r"\w+", query.text)}
    tags = tools.tags(list(scores))
    return {key: score * (1 + SUBJECT_BOOST * bool(asked & set(tags.get(key, ())))) for key, score in scores.items()}


def reranked(scores: Scores, query: Query, tools: Tools) -> Scores:
    """The cross-encoder reads the best few."""
    passages = {entry.id: excerpt(entry.text, query, tools) for entry in tools.episodes(best(scores, RERANKED))}
    return lifted(scores, query, passages, tools)


def excerpt(text: str, query: Query, tools: Tools) -> str:
    """Of a long entry, the part around the sentence that has most of the query's words."""
    if len(text) <= EXCERPT_CHARS:
        return text
    stems = [word.lower()[:5] for word in tools.words(query.text)]
    sentence = max(tools.sentences(text), key=lambda sentence: sum(stem in sentence.lower() for stem in stems))
    return text[min(text.find(sentence), len(text) - EXCERPT_CHARS) :][:EXCERPT_CHARS]


def lifted(scores: Scores, query: Query, passages: dict[str, str], tools: Tools) -> Scores:
    odds = dict(zip(passages, tools.relevance(query.text, list(passages.values())), strict=True))
    top = max(odds.values(), default=0)
    return scores | {
        key: scores[key] + RERANK_WEIGHT * math.exp((x - top) / RERANK_SOFTNESS) for key, x in odds.items()
    }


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


def is_same_sitting(one: Episode, other: Episode) -> bool:
    return abs((one.time - other.time).total_seconds()) <= 60 * SITTING_MINUTES


def in_order(ids: list[str]) -> Scores:
    return {key: 1 / place for place, key in enumerate(ids, 1)}


def best(scores: Scores, count: int) -> list[str]:
    return sorted(scores, key=scores.__getitem__)[::-1][:count]
