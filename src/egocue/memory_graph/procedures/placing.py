"""Tells which step each line of some recorded runs is, whatever words it has."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from egocue.core.journal import Line
from egocue.core.procedures import Step
from egocue.memory_graph.procedures.matcher import Matcher
from egocue.memory_graph.procedures.wordings import brief
from egocue.models.thesaurus import content_words

SAME_STEP = 0.0
"""The log-odds above which two wordings are one step."""
NEAREST = 8
OF_A_STEP = ("shown", "claimed", "begun", "failed", "stray")

Runs = Sequence[Sequence[Line]]


def placed(runs: Runs, known: Sequence[Step], matcher: Matcher) -> tuple[list[list[Line]], list[Step]]:
    """The runs with a step's id on each line that has an action, and the steps that are not among the `known`.

    Two wordings are taken for one step only if no run has both.
    """
    steps, in_runs = {step.id: step for step in known}, defaultdict[str, set[int]](set)

    def label(line: Line) -> str:
        return line.record.step or (line.step if line.step in known_ids else "")

    known_ids, wordings = set(steps), defaultdict[str, set[int]](set)
    for number, line in ((n, line) for n, run in enumerate(runs) for line in run if line.outcome in OF_A_STEP):
        if key := label(line):
            steps.setdefault(key, Step(key, line.record.action or key))
            in_runs[key].add(number)
        elif line.record.action:
            wordings[line.record.action].add(number)
    ids = {step.text.casefold(): key for key, step in steps.items()}
    for words in (words for words in wordings if words.casefold() in ids):
        in_runs[ids[words.casefold()]] |= wordings[words]
    for words, _ in Counter({words: len(numbers) for words, numbers in wordings.items()}).most_common():
        if words.casefold() not in ids:
            free = [step for step in steps.values() if not in_runs[step.id] & wordings[words]]
            key = ids[words.casefold()] = _same_step(words, free, matcher) or new_id(words, steps)
            steps.setdefault(key, Step(key, words))
        in_runs[ids[words.casefold()]] |= wordings[words]

    def with_step(line: Line) -> Line:
        key = label(line) or ids.get(line.record.action.casefold(), "")
        if line.outcome not in OF_A_STEP or not key:
            return line
        return replace(line, step=key, outcome="claimed" if line.outcome == "stray" else line.outcome)

    return [list(map(with_step, run)) for run in runs], [s for key, s in steps.items() if key not in known_ids]


def new_id(text: str, taken: Sequence[str] | dict[str, Step]) -> str:
    names = [word.lower() for word in content_words(brief(text)) if re.fullmatch(r"[^\W\d]+", word)]
    stem = "-".join(list(dict.fromkeys(names))[:2]) or "step"
    return next(key for n in range(1, len(taken) + 2) if (key := stem if n == 1 else f"{stem}-{n}") not in taken)


def _same_step(words: str, steps: Sequence[Step], matcher: Matcher) -> str | None:
    if not steps:
        return None
    cosines = matcher.vectors([step.text for step in steps]) @ matcher.vector(words)
    near = [steps[row] for row in (-cosines).argsort()[:NEAREST]]
    odds = matcher.does([step.text for step in near], words)
    return near[int(odds.argmax())].id if odds.max() > SAME_STEP else None
