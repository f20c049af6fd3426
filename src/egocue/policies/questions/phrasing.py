"""Puts evidence into a spoken answer. Like a hint, it is cut from the wearer's words, and generates none."""

import re
import textwrap
from collections.abc import Sequence
from datetime import datetime

from egocue.core import limits
from egocue.core.decisions import Answer
from egocue.models.dictionary import base_form, is_past_tense, is_verb
from egocue.policies.grammar import capitalised, to_second_person, uncapitalised, with_dates, with_subject
from egocue.policies.protocols import Context
from egocue.policies.questions.claims import Claim, clauses_of, opens_with_verb

QUOTED_CHARS = 220
WHOLE_CHARS, WHOLE_CLAUSES = 110, 2
"""A sentence up to this long is quoted whole, and of a longer one only the clause."""
WEEK = 7

_FILLER = re.compile(r"^(?:(?:and|but|so|oh|ok|okay|well|by the way|note to self|remember(?: that)?)\b[ ,:]*)+", re.I)


def when(time: datetime, context: Context) -> str:
    local, now = time.astimezone(context.zone), context.local
    ago = (now.date() - local.date()).days
    date = f"on {local.day} {local:%B}" + (f" {local.year}" if local.year != now.year else "")
    day = {0: "today", 1: "yesterday"}.get(ago, f"on {local:%A}" if 0 < ago < WEEK else date)
    return f"{day} at {local:%H:%M}"


def quoting(claim: Claim, context: Context, *, with_sequel: bool = False) -> Answer:
    entry, said = claim.entry, _words(claim, with_sequel)
    if entry.source == "seen":
        verb = said.split()[0].lower()
        seen = f"you {uncapitalised(said)}" if is_verb(verb) and base_form(verb) == verb else f"this: {said}"
        text = f"{capitalised(when(entry.time, context))} I saw {to_second_person(seen)}."
    else:
        said = with_dates(said, entry.time.astimezone(context.zone).date(), context.local.date())
        source = "You told me" if entry.source == "told" else "You noted that"
        text = f"{capitalised(to_second_person(said))}. {source} {when(entry.time, context)}."
    return Answer(text, (entry.id,), entry.time)


def joined(answers: Sequence[Answer]) -> Answer:
    """The first, and as many of the others as there is room to say and to cite."""
    whole = answers[0]
    for answer in answers[1:]:
        text, evidence = f"{whole.text} {answer.text}", tuple(dict.fromkeys(whole.evidence + answer.evidence))
        if len(text) <= limits.HINT_CHARS and len(evidence) <= limits.HINT_EVIDENCE:
            whole = Answer(text, evidence, whole.time)
    return whole


def shortened(text: str, width: int = QUOTED_CHARS) -> str:
    cut = textwrap.shorten(text, width, placeholder="\u2026")
    return cut if cut != "\u2026" else f"{text[: width - 1]}\u2026"


def _words(claim: Claim, with_sequel: bool) -> str:
    # A clause that leans on another for its subject must not be said alone, or it would pass for the wearer's.
    leans = opens_with_verb(claim.clause) and not claim.by_wearer
    is_brief = len(claim.sentence) <= WHOLE_CHARS and len(clauses_of(claim.sentence)) <= WHOLE_CLAUSES
    said = claim.sentence if is_brief or leans else claim.clause
    if with_sequel and claim.sequel not in said:
        said = f"{said}; {uncapitalised(claim.sequel)}"
    said = _FILLER.sub("", said).strip(" ,;:") or said
    if claim.entry.source != "seen":
        first = said.split()[0]
        drops_its_i = claim.by_wearer and opens_with_verb(said) and is_past_tense(first)
        said = f"I {uncapitalised(said)}" if drops_its_i else with_subject(said)
    return shortened(said)
