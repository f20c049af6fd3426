"""Stages that the shipped program lacks. They never run from here: a transformation copies their source into one."""

from egocue.core.program import Episode, Key, Language, Query, Scores, Tools
from egocue.memory_graph.program.shipped import RANK_OFFSET, RERANKED, Rankings, best, excerpt, is_same_sitting, lifted

DATED_BOOST = 0.5
SENTENCE_WEIGHT = 0.6
LONG_WORDS = 25
FEEDBACK_WEIGHT = 0.4
FEEDBACK_ENTRIES = 2
LEAD_IN_CHARS = 100
HUNCH_WEIGHT = 0.8
LEAST_LIKENESS = 0.55
LEAST_MATCH = 0.7
BORNE_OUT = 0.2


def fused_by_rank(rankings: Rankings) -> Scores:
    scores: Scores = {}
    for weight, ranking in rankings:
        for rank, key in enumerate(ranking):
            scores[key] = scores.get(key, 0) + weight / (RANK_OFFSET + rank)
    return scores


def date_tags(entry: Episode, tools: Language) -> list[Key]:
    return [Key("tag", "dated")] if tools.periods(entry.text, entry.time.date()) else []


def dated_first(scores: Scores, query: Query, tools: Tools) -> Scores:
    """Asked when, an entry that says when is likelier to be the answer."""
    tags = tools.tags(list(scores)) if query.text.lower().startswith("when ") else {}
    return {key: score * (1 + DATED_BOOST * ("dated" in tags.get(key, ()))) for key, score in scores.items()}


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


def reranked_in_context(scores: Scores, query: Query, tools: Tools) -> Scores:
    """The cross-encoder reads the best few, each after the end of what led up to it."""
    top, passages = tools.episodes(best(scores, RERANKED)), {}
    beside = tools.beside([entry.id for entry in top])
    for entry in top:
        before = beside.get(entry.id, (None, None))[0]
        lead_in = before.text[-LEAD_IN_CHARS:] if before and is_same_sitting(before, entry) else ""
        passages[entry.id] = f"{lead_in} {excerpt(entry.text, query, tools)}".strip()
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
