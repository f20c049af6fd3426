"""Words for the wearer about a run. They are the procedure's own, in fixed frames."""

import re
from collections.abc import Sequence

from egocue.core.procedures import WEARER, Caution, Step
from egocue.memory_graph.procedures.run import Run
from egocue.memory_graph.procedures.wordings import BRIEF_WORDS, brief
from egocue.models.dictionary import base_form, is_verb, parts_of_speech
from egocue.policies.grammar import capitalised, to_second_person, uncapitalised

MOST_NAMED = 3
_AGREEING = {"has": "have", "is": "are"}


def skipped(step: Step | None, missing: Sequence[Step], *, asks: bool) -> str:
    before = f"Before you {_deed(step, 8) if step else 'go on'}"
    if (owner := missing[0].owner) != WEARER:
        theirs = _listed([need for need in missing if need.owner == owner])
        return f"{before}: did {owner} {theirs}?" if asks else f"{before}, {owner} still has to {theirs}."
    return f"{before}: did you {_listed(missing)}?" if asks else f"{before}, you still need to {_listed(missing)}."


def caution(warning: Caution, step: Step | None) -> str:
    text = to_second_person(warning.text).rstrip(".")
    if warning.runs:
        doing = _deed(step, 8) if step else "go on"
        return f"Careful as you {doing}. This has gone wrong {warning.runs} times: {uncapitalised(text)}."
    return f"{capitalised(text)}{'' if text[-1] in '!?' else '.'}"


def to_wearer(text: str) -> str:
    """Of a divergence's words. What they quote stays as it is."""

    def address(found: re.Match[str]) -> str:
        if found[0].startswith('"'):
            return found[0]
        return ("You" if found[1] == "The" else "you") + (f" {_AGREEING[found[2]]}" if found[2] else "")

    return re.sub(r'"[^"]*"|\b([Tt]he) wearer\b(?: (has|is)\b)?', address, text)


def whereabouts(run: Run) -> str:
    """The answer to "where was I?"."""
    procedure, done = run.procedure, [run.procedure.by_id[key] for key in run.tree.standing if key in run.done]
    required = [step for step in procedure.steps if not step.optional or step in done]
    owed = [key for finding in run.open_findings for key in finding.divergence.steps]
    coming = sorted(
        (s for s in run.ready if s.id not in run.glimpsed),
        key=lambda s: (s.id not in owed, s.owner != WEARER, s.optional),
    )
    parts = [f"{procedure.name}: {len(done)} of {len(required)} steps done."]
    parts += [f"The last was to {_deed(done[-1], 10)}."] if done else []
    if coming:
        who = "" if coming[0].owner == WEARER else f"{coming[0].owner} has to "
        parts.append(f"Next, {who}{_deed(coming[0])}.")
    return " ".join(parts)


def _listed(steps: Sequence[Step]) -> str:
    named = [_deed(step, BRIEF_WORDS if len(steps) == 1 else 8) for step in steps[:MOST_NAMED]]
    named += [f"do {more} more step{'s' * (more > 1)}"] if (more := len(steps) - MOST_NAMED) > 0 else []
    return " and ".join(filter(None, [", ".join(named[:-1]), named[-1]]))


def _deed(step: Step, most: int = BRIEF_WORDS) -> str:
    """As it stands after "to"."""
    first, *rest = to_second_person(brief(step.text, most)).split()
    if is_verb(first):
        verb = first.lower() if first.lower().endswith("ed") and base_form(first) == first.lower() else base_form(first)
        return " ".join([verb.lower(), *rest])
    is_command = not parts_of_speech(first) or "ADV" in parts_of_speech(first)
    return (
        uncapitalised(" ".join([first.lower(), *rest]))
        if is_command and rest and first.lower() not in ("the", "a", "an")
        else f'do "{" ".join([first, *rest])}"'
    )
