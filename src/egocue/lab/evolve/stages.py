"""Stages that the shipped program lacks. They never run from here: a transformation copies their source into one."""

import math
import re

from egocue.core.program import Episode, Key, Language, Query, Scores, Tools
from egocue.memory_graph.program.shipped import RANK_OFFSET, Rankings, best

FEW = 10
NEIGHBOURS_OF = 20
TO_NEXT = 0.4
TO_PREVIOUS = 0.3
SITTING_MINUTES = 30
SITTING_WEIGHT = 0.3
PERIOD_WEIGHT = 1.0
DAYS_LATE = 7
DATED_BOOST = 0.5
SUBJECT_BOOST = 0.8
SENTENCE_WEIGHT = 0.6
LONG_WORDS = 25
FEEDBACK_WEIGHT = 0.4
FEEDBACK_ENTRIES = 2
RERANKED = 20
RERANK_WEIGHT = 0.3
RERANK_SOFTNESS = 3.0
LEAD_IN_CHARS = 100
HUNCH_WEIGHT = 0.8
LEAST_LIKENESS = 0.55
LEAST_MATCH = 0.7
BORNE_OUT = 0.2


def fused_by_score(rankings: Rankings) -> Scores:
    """Unlike a rank, a score tells a clear winner from the first of many equals."""
    scores: Scores = {}
    for weight, ranking in rankings:
        top, floor = max(ranking.values(), default=0), min(ranking.values()) if len(ranking) > FEW else 0
        for key, score in ranking.items():
            share = (score - floor) / (top - floor) if top > floor else 1
            scores[key] = scores.get(key, 0) + weight * max(share, 0) / RANK_OFFSET
    return scores


def is_same_sitting(one: Episode, other: Episode) -> bool:
    return abs((one.time - other.time).total_seconds()) <= 60 * SITTING_MINUTES


def with_neighbours(scores: Scores, tools: Tools) -> Scores:
    """An answer often lacks the words of the question that came just before it."""
    spread, top = dict(scores), tools.episodes(best(scores, NEIGHBOURS_OF))
    beside = tools.beside([entry.id for entry in top])
    for entry in top:
        for other, share in zip(beside[entry.id], (TO_PREVIOUS, TO_NEXT), strict=True):
            if other and is_same_sitting(entry, other):
                spread[other.id] = spread.get(other.id, 0) + share * scores[entry.id]
    return spread


def with_sittings(scores: Scores, tools: Tools) -> Scores:
    """What was said at about the same time as the best match is likely to be on the same matter."""
    entries = tools.episodes(best(scores, len(scores)))
    peaks = {one.id: next(scores[other.id] for other in entries if is_same_sitting(one, other)) for one in entries[:99]}
    return {key: score + SITTING_WEIGHT * peaks.get(key, 0) for key, score in scores.items()}


def by_period(phrases: list[str], query: Query, tools: Tools) -> Rankings:
    """Searches again within each period that the query names. A thing is often told of some days late."""
    rankings: Rankings = []
    for period in tools.periods(query.text, query.today)[:2] if query.today else ():
        during = period._replace(last=period.last.fromordinal(period.last.toordinal() + DAYS_LATE))
        rankings.append((PERIOD_WEIGHT, tools.by_words(phrases, query.k, during)))
        rankings.append((PERIOD_WEIGHT, tools.by_meaning(query.text.replace(period.words, ""), query.k, during)))
    return rankings


def date_tags(entry: Episode, tools: Language) -> list[Key]:
    return [Key("tag", "dated")] if tools.periods(entry.text, entry.time.date()) else []


def dated_first(scores: Scores, query: Query, tools: Tools) -> Scores:
    """Asked when, an entry that says when is likelier to be the answer."""
    tags = tools.tags(list(scores)) if query.text.lower().startswith("when ") else {}
    return {key: score * (1 + DATED_BOOST * ("dated" in tags.get(key, ()))) for key, score in scores.items()}


def subject_tags(entry: Episode, tools: Language) -> list[Key]:
    """An entry that opens with a name is by or about that person."""
    first = tools.words(entry.text)[:1]
    return [Key("tag", f"subject {word}") for word in first if word.istitle() and entry.text.startswith(word)]


def subjects_first(scores: Scores, query: Query, tools: Tools) -> Scores:
    asked = {f"subject {word}" for word in re.findall(r"\w+", query.text)}
    tags = tools.tags(list(scores))
    return {key: score * (1 + SUBJECT_BOOST * bool(asked & set(tags.get(key, ())))) for key, score in scores.items()}


def sentence_keys(entry: Episode, tools: Language) -> list[Key]:
    """One vector blurs an entry that is about several things."""
    sentences = tools.sentences(entry.text) if len(entry.text.split()) > LONG_WORDS else []
    return [Key("meaning", sentence) for sentence in sentences if len(tools.words(sentence)) > 3]


def by_sentence(query: Query, tools: Tools) -> Rankings:
    return [(SENTENCE_WEIGHT, tools.by_meaning(query.text, query.k, keys=True))]


def by_feedback(rankings: Rankings, query: Query, tools: Tools) -> Rankings:
    """Asks again in the words of the best matches so far."""
    found = tools.episodes([key for _, ranking in rankings for key in list(ranking)[:1]][:FEEDBACK_ENTRIES])
    return [(FEEDBACK_WEIGHT, tools.by_meaning(" ".join([query.text, *(entry.text for entry in found)]), query.k))]


def lifted(scores: Scores, query: Query, passages: dict[str, str], tools: Tools) -> Scores:
    odds = dict(zip(passages, tools.relevance(query.text, list(passages.values())), strict=True))
    top = max(odds.values(), default=0)
    return scores | {
        key: scores[key] + RERANK_WEIGHT * math.exp((x - top) / RERANK_SOFTNESS) for key, x in odds.items()
    }


def reranked(scores: Scores, query: Query, tools: Tools) -> Scores:
    """The cross-encoder reads the best few."""
    return lifted(scores, query, {entry.id: entry.text for entry in tools.episodes(best(scores, RERANKED))}, tools)


def reranked_in_context(scores: Scores, query: Query, tools: Tools) -> Scores:
    """The cross-encoder reads the best few, each after the end of what led up to it."""
    top, passages = tools.episodes(best(scores, RERANKED)), {}
    beside = tools.beside([entry.id for entry in top])
    for entry in top:
        before = beside[entry.id][0]
        lead_in = before.text[-LEAD_IN_CHARS:] if before and is_same_sitting(before, entry) else ""
        passages[entry.id] = f"{lead_in} {entry.text}".strip()
    return lifted(scores, query, passages, tools)


def with_hunches(scores: Scores, tools: Tools) -> Scores:
    """A note that never names its thing may still be guessed to be about it."""
    return {key: HUNCH_WEIGHT * chance for key, chance in tools.hunches().items()} | scores


def with_like_cues(scores: Scores, query: Query, tools: Tools) -> Scores:
    alike = tools.cues_like(query.text) if query.text else {}
    return {key: cosine for key, cosine in alike.items() if cosine >= LEAST_LIKENESS} | scores


def borne_out(scores: Scores, query: Query, tools: Tools) -> Scores:
    """Drops a match whose note is otherwise nothing like the scene."""
    likeness = tools.likeness(query.text, list(scores)) if query.text and scores else {}
    return {key: score for key, score in scores.items() if likeness.get(key, 1) >= BORNE_OUT}


def only_close(scores: Scores, query: Query) -> Scores:
    return {key: score for key, score in scores.items() if score >= LEAST_MATCH or not query.text}
