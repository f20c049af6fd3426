"""What a learnt gate sees of one candidate. Each feature lies between -1 and 1, and none names a word or a thing."""

import math
from collections.abc import Iterable
from dataclasses import replace
from datetime import timedelta
from typing import Literal, get_args

import numpy as np

from egocue.core.decisions import Candidate, Situation
from egocue.core.memories import ENDING_KINDS, Note, NoteKind, Vectors
from egocue.memory_graph.entities import entities, main_thing, setters, things_handled, topics, vocabulary
from egocue.models.dictionary import parts_of_speech
from egocue.models.thesaurus import content_words, roots, thesaurus, words
from egocue.policies.filter import RuleFilter
from egocue.policies.protocols import Context

VERSION = 1
"""Raise it whenever a feature changes its place or meaning, so that older policies are refused."""

Domain = Literal["history in words", "history in frames", "told in words", "told in frames"]
"""Where a memory came from, and how its thing was seen. A policy leaves those that it never met to the rules."""
DOMAINS: tuple[Domain, ...] = get_args(Domain)

SCENE = (
    *("things_in_scene", "seen_comes_first", "seen_before_noun"),
    *("scene_like_note", "scene_like_trigger", "shares_other_words"),
)
MATCH = (
    *("rules_pass", "score", "is_exact", "is_hunch", "is_variety", "seen_in_note", "seen_like_note"),
    *("seen_like_trigger", "chance_of_seen", "chance_of_category", "chance_of_member", "commonness", "no_routine"),
)
NOTE = (
    *("is_lesson", "is_dormant", "is_request", "confidence", "is_enabled", "has_schedule", "has_advice", "is_repeated"),
    *("length", "triggers", "trigger_known", "trigger_breadth", "trigger_describes", "chance_of_trigger"),
    *("best_chance", "like_later", "like_ending", "like_ending_on_topic", "like_state", "like_state_on_topic"),
)
SCORES = ("score_before", "best_score_before", "sightings", "since_first_sighting", "since_sighting")
LOG = ("just_spoke", "just_spoke_of_same_thing")
GROUPS = {"scene": SCENE, "candidates": MATCH + NOTE, "scores": SCORES, "log": LOG}
NAMES = tuple(name for group in GROUPS.values() for name in group)

FADE = timedelta(seconds=60)
"""How long a hint weighs on the next. Cases last minutes, so nothing can be learnt of a longer past."""


def domain(candidate: Candidate) -> Domain:
    is_told = any(entry.source == "told" for entry in candidate.evidence)
    return DOMAINS[2 * is_told + candidate.sightings[-1].in_frame]


def situation(candidate: Candidate, context: Context) -> Situation | None:
    if not candidate.sightings:
        return None
    # A retriever of the user's may have given a list, which the caches cannot take.
    candidate = replace(candidate, note=replace(candidate.note, triggers=tuple(candidate.note.triggers)))
    features = (*perceived(candidate, context), *logged(candidate, context))
    return Situation(candidate.seen, min(max(float(candidate.score), 0.0), 1.0), domain(candidate), VERSION, features)


def perceived(candidate: Candidate, context: Context) -> tuple[float, ...]:
    """All but the `LOG`. Nothing that the gate does changes these, so training may record them."""
    if candidate.perceived:
        return candidate.perceived
    note, memory, scene = candidate.note, context.memory, candidate.sightings[-1].words or candidate.seen
    # Scenes are all different, so they are not kept among the phrases.
    [scene_vector] = memory.models.text_encoder.encode([scene])
    seen, trigger = memory.phrases.vectors([candidate.seen, ", ".join(note.triggers) or note.text])
    if (vector := memory.meanings.vector(note)) is None:
        [vector] = memory.phrases.vectors([note.text])
    values = {
        **_of_scene(scene, candidate.seen),
        **_of_match(candidate, context),
        **_of_note(candidate, context),
        **_of_neighbours(note, vector, context),
        **_of_scores(candidate, context),
        "shares_other_words": bool((roots(scene) - roots(candidate.seen)) & vocabulary(note)),
        "scene_like_note": scene_vector @ vector,
        "scene_like_trigger": scene_vector @ trigger,
        "seen_like_note": seen @ vector,
        "seen_like_trigger": seen @ trigger,
    }
    return tuple(round(min(max(float(values[name]), -1.0), 1.0), 3) for name in NAMES[: -len(LOG)])


def logged(candidate: Candidate, context: Context) -> tuple[float, float]:
    spoken = [h for h in context.log.between(context.now - 5 * FADE, context.now) if h.status != "failed"]
    same = [hint for hint in spoken if hint.situation and hint.situation.seen == candidate.seen]
    last, last_same = (math.exp((hints[-1].time - context.now) / FADE) if hints else 0.0 for hints in (spoken, same))
    return round(last, 3), round(last_same, 3)


def _of_scene(scene: str, seen: str) -> dict[str, float]:
    mentions, tokens = things_handled(scene), words(scene)
    own = next((mention for mention in mentions if mention.thing == seen), None)
    following = content_words(" ".join(tokens[own.end : own.end + 1])) if own else []
    return {
        "things_in_scene": len(mentions) / 4,
        "seen_comes_first": not mentions or own is mentions[0],
        # A cake tin is no cake.
        "seen_before_noun": any("NOUN" in parts_of_speech(word) for word in following),
    }


def _of_match(candidate: Candidate, context: Context) -> dict[str, float]:
    note, seen, book = candidate.note, candidate.seen, thesaurus()
    chances = context.memory.meanings.things(note)
    return {
        "rules_pass": RuleFilter().judge(candidate, context).passed,
        "score": candidate.score,
        "is_exact": candidate.score == 1,
        "is_hunch": candidate.is_hunch,
        "is_variety": any(seen in book.varieties(thing) for thing in _things_of(note)),
        "seen_in_note": seen in entities(note.text) or roots(seen) <= vocabulary(note),
        "chance_of_seen": _scaled(chances.get(seen, 0.0)),
        "chance_of_category": _scaled(sum(chance for thing, chance in chances.items() if seen in book.members(thing))),
        "chance_of_member": _scaled(sum(chances.get(thing, 0.0) for thing in sorted(book.members(seen)))),
        # Below one episode in a thousand, the share would only tell how long the history is.
        "commonness": _scaled(candidate.commonness),
        "no_routine": not context.memory.has_routine(context.now),
    }


def _of_note(candidate: Candidate, context: Context) -> dict[str, float]:
    note, chances = candidate.note, context.memory.meanings.things(candidate.note)
    is_ban = note.kind in ("rule", "dormant")
    return {
        "is_lesson": note.kind == "lesson",
        "is_dormant": note.kind == "dormant" and not candidate.enabled_by,
        "is_request": note.kind == "request",
        "confidence": 1 - _scaled(1 - note.confidence),
        "is_enabled": candidate.enabled_by is not None,
        "has_schedule": note.schedule is not None,
        "has_advice": bool(note.advice),
        "is_repeated": len(candidate.evidence) > 1,
        "length": len(words(note.text)) / 60,
        "triggers": len(note.triggers) / 3,
        "trigger_known": max((main[1] for trigger in note.triggers if (main := main_thing(trigger))), default=0.0),
        "trigger_breadth": math.log1p(_best(len(setters(trigger, is_ban)) for trigger in note.triggers)) / 6,
        "trigger_describes": any(len(words(trigger)) > 2 for trigger in note.triggers),
        "chance_of_trigger": _scaled(sum(chances.get(thing, 0.0) for thing in _things_of(note))),
        "best_chance": max((chance for thing, chance in chances.items() if thing), default=0.0),
    }


def _of_neighbours(note: Note, vector: Vectors, context: Context) -> dict[str, float]:
    """The linker may have missed what ended this note, or what makes it the wearer's concern."""
    meanings = context.memory.meanings
    later = meanings.alike(vector, get_args(NoteKind), note.time, context.now)
    values = {"like_later": _best(cosine for _, cosine in later)}
    endings = meanings.alike(vector, ENDING_KINDS, note.time, context.now)
    for name, found in (("ending", endings), ("state", meanings.alike(vector, ["state"], None, context.now))):
        values[f"like_{name}"] = _best(cosine for _, cosine in found)
        values[f"like_{name}_on_topic"] = _best(cosine for other, cosine in found if topics(note) & vocabulary(other))
    return values


def _of_scores(candidate: Candidate, context: Context) -> dict[str, float]:
    *earlier, latest = candidate.sightings
    return {
        "score_before": earlier[-1].score if earlier else 0.0,
        "best_score_before": _best(sighting.score for sighting in earlier),
        "sightings": np.log2(len(candidate.sightings)) / 4,
        "since_first_sighting": (context.now - candidate.sightings[0].time) / FADE,
        "since_sighting": (context.now - latest.time) / FADE,
    }


def _things_of(note: Note) -> list[str]:
    return sorted({main[0] for trigger in note.triggers if (main := main_thing(trigger))})


def _scaled(share: float) -> float:
    """From 0, for one in a thousand or less, to 1."""
    return 1 + math.log10(min(max(share, 1e-3), 1.0)) / 3


def _best(values: Iterable[float]) -> float:
    return max(values, default=0.0)
