"""The default wording. It only cuts, joins and re-addresses the wearer's own clauses, so it invents nothing."""

import re
from dataclasses import replace
from datetime import date, tzinfo

from egocue.core.decisions import Candidate
from egocue.core.memories import Note
from egocue.core.relative_days import relative_days
from egocue.memory_graph.entities import entities
from egocue.memory_graph.intents.state import IntentState
from egocue.memory_graph.passages import is_quoted, sentences
from egocue.models.thesaurus import roots, thesaurus
from egocue.policies.grammar import (
    FIRST_PERSON,
    as_past,
    capitalised,
    to_second_person,
    uncapitalised,
    whole_clause,
    with_dates,
    with_subject,
    without_fillers,
)
from egocue.policies.intents.timing import LATE
from egocue.policies.protocols import Context

SPOKEN_CHARS = 220
_PRONOUN_OBJECT = re.compile(r"^(\w+) (?:it|them|(its))\b(?!')")
_PRONOUN_SUBJECT = re.compile(r"(?:it|they|that)\b", re.IGNORECASE)
_SOMEONE = re.compile(r"\b(?:he|she|him|his|her)\b", re.IGNORECASE)
_CONNECTIVE = re.compile(r"^(?:(?:and|but|so|because|turns out(?: that)?)\b[ ,]*)+", re.IGNORECASE)


class ClauseWording:
    def word(self, candidate: Candidate, context: Context) -> str:
        if candidate.kind == "procedure":
            return candidate.note.advice
        zone, today = context.zone, context.local.date()
        sentence = _occasioned(candidate, context) if candidate.kind == "intent" else _warning(candidate, zone, today)
        sentence = " ".join(sentence.split())
        return f"{capitalised(sentence)}."


def task_of(state: IntentState, zone: tzinfo, today: date) -> str:
    return _goal(replace(state.note, triggers=state.request.condition.things), zone, today)


def _goal(note: Note, zone: tzinfo, today: date) -> str:
    """What a request asks for, with its "it" named where that can only be the trigger."""
    said = uncapitalised(_clause(note, note.advice or note.text, zone, today))
    before = note.text[: note.text.find(note.advice)]
    opens_with_it = len(note.triggers) == 1 and note.triggers[0] in next(iter(sentences(before)), "")
    agrees = opens_with_it and (note.triggers[0].endswith("s") or said.split()[1:2] != ["them"])
    if agrees and not thesaurus().mentions(before.replace(note.triggers[0], "")):
        thing = definite(note.triggers[0])
        said = _PRONOUN_OBJECT.sub(lambda match: f"{match[1]} {thing}" + ("'s" if match[2] else ""), said)
    return f"don't {said}" if note.is_negated else re.sub(r"^not (?:to )?", "don't ", said)


def definite(thing: str) -> str:
    needs_none = re.match(r"[A-Z][a-z]+(?:['\u2019]s\b|$)|(?i:the|my|our|an?) |\w{3,}ing(?: (?:the|my|up)\b|$)", thing)
    known = thesaurus().mentions(thing.split()[0]) and thing[0].isupper()
    return f"the {uncapitalised(thing)}" if known or not needs_none else to_second_person(thing)


def _occasioned(candidate: Candidate, context: Context) -> str:
    occasion = candidate.occasion
    note = replace(candidate.note, triggers=occasion.things) if occasion else candidate.note
    reminder = _reminder(note, context.zone, context.local.date())
    if occasion and occasion.time and context.now - occasion.time > LATE:
        due = occasion.time.astimezone(context.zone)
        day = {0: "", 1: " yesterday"}.get((context.local.date() - due.date()).days, f" on {due.day} {due:%B}")
        return f"this is late, as it was due at {due:%H:%M}{day}. {capitalised(reminder)}"
    if occasion and occasion.after:
        return f"after you {to_second_person(uncapitalised(occasion.after))}, {reminder}"
    return reminder


def _reminder(note: Note, zone: tzinfo, today: date) -> str:
    task = _goal(note, zone, today)
    reason = whole_clause(note.text, note.reason, note.advice)
    stands_alone = reason and not _overlap(note.text, reason, note.advice) and not _PRONOUN_SUBJECT.match(reason)
    reason = _clause(note, reason, zone, today) if stands_alone else ""
    before = note.text[: max(0, note.text.find(note.advice))]
    infinitive = re.search(r"\b(?:to|must|should)\s+$", before, re.IGNORECASE) and not task.startswith("don't")
    opening = "a reminder" if task.startswith("about ") else "a reminder:"
    if reason and len(reason + task) < SPOKEN_CHARS:
        return f"{reason}, so remember to {task}" if infinitive else f"{opening} {task}; {reason}"
    return f"remember to {task}" if infinitive else f"{opening} {task}"


def _warning(candidate: Candidate, zone: tzinfo, today: date) -> str:
    note = candidate.note
    reason = _full_reason(note)
    advice = whole_clause(note.text, note.advice, reason)
    body = _clause(note, reason, zone, today, needs_subject=True)
    if note.kind == "lesson" and not any(relative_days(reason, today)):
        body = as_past(body)
    opening = sentences(note.text)[0]
    if _SOMEONE.search(reason) and reason not in opening and not _names_someone(reason) and _names_someone(opening):
        # "She is allergic" needs the sentence that says who she is.
        introduced = f"{_clause(note, opening, zone, today, needs_subject=True)}; {body}"
        body = introduced if len(introduced) <= SPOKEN_CHARS else body
    if enabler := candidate.enabled_by:
        more = f", and {_clause(enabler, _full_reason(enabler), zone, today, needs_subject=True)}"
    elif advice and not _overlap(note.text, reason, advice):
        more = f"{';' if re.search(r'[ ,]so ', body) else ', so'} {_clause(note, advice, zone, today)}"
    else:
        more = ""
    if len(body + more) <= SPOKEN_CHARS:
        body += more
    if roots(candidate.seen) & roots(body) or entities(candidate.seen) & entities(body):
        return body if more or note.kind != "lesson" else f"careful: {body}"
    return f"{'careful with' if note.kind == 'lesson' else 'about'} {definite(candidate.seen)}: {body}"


def _full_reason(note: Note) -> str:
    whole = sentences(note.text)
    if len(note.reason.split()) < 3:
        return next((sentence for sentence in whole if any(trigger in sentence for trigger in note.triggers)), whole[0])
    # With no advice to give, there is room for the rest of the sentence, which often tells what the mistake cost.
    around = next((sentence for sentence in whole if note.reason in sentence), "")
    roomy = note.kind == "lesson" and not note.advice and '"' not in around and 0 < len(around) <= SPOKEN_CHARS / 2
    return around if roomy else whole_clause(note.text, note.reason, note.advice)


def _names_someone(text: str) -> bool:
    first, *others = text.split()
    return uncapitalised(first)[0].isupper() or any(word.istitle() and len(word) > 1 for word in others)


def _overlap(text: str, one: str, other: str) -> bool:
    first, second = text.find(one), text.find(other)
    return first < second + len(other) and second < first + len(one)


def _clause(note: Note, words: str, zone: tzinfo, today: date, *, needs_subject: bool = False) -> str:
    before = note.text[: max(0, note.text.find(words))]
    clause = _CONNECTIVE.sub("", without_fillers(words)).strip(" .!,;:") or words
    if is_quoted(words, note.text) and FIRST_PERSON.search(clause):
        # Someone else's "I" is not the wearer, so their words stay a quotation.
        speaker = sentences(re.split('["\u201c]', before)[0] or "someone said")[-1].strip(" :,")
        return f'{to_second_person(speaker)} "{clause}"'
    if not before.strip() or re.search(r'[.!?:]["\u201d]?\s+["\u201c]?$', before):
        clause = uncapitalised(clause)
    clause = re.sub(r"(?<=[a-z])[.!]+ (\w+)", lambda match: f"; {uncapitalised(match[1])}", clause)
    clause = with_subject(clause) if needs_subject else clause
    return to_second_person(with_dates(clause, note.time.astimezone(zone).date(), today))
