"""Builds a procedure from recorded runs, or the next version of one. Only verified steps count."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import fmean

from egocue.core import limits
from egocue.core.errors import InputError
from egocue.core.journal import Line
from egocue.core.procedures import WEARER, Caution, Procedure, Step
from egocue.core.progress import Progress, silent
from egocue.memory_graph.procedures.matcher import Matcher
from egocue.memory_graph.procedures.ordering import LEAST_RUNS, USUAL, Order, prerequisites
from egocue.memory_graph.procedures.placing import Runs, placed

ALIKE = 0.6
"""The cosine from which two errors, or two circumstances, are the same."""


def learn(base: Procedure, runs: Runs, matcher: Matcher, progress: Progress = silent) -> Procedure:
    """`base` is the current version, or has only a name. Its steps, warnings and stated prerequisites all stay."""
    runs, new = placed(runs, base.steps, matcher)
    misapplied, runs = [run for run in runs if is_misapplied(run)], [run for run in runs if not is_misapplied(run)]
    orders = [order for run in runs if (order := order_of(run)).steps or order.doubtful]
    if not (steps := _steps(base, new, runs, orders)):
        raise InputError(f"No step of {base.name} is verified in enough runs: none was seen, or has evidence.")
    texts = {step.id: step.text for step in steps}
    stated = [edge for edge in base.edges if edge not in base.supports]
    support = prerequisites(
        list(texts), orders, lambda pairs: matcher.needs([(texts[a], texts[b]) for a, b in pairs]), stated, progress
    )
    edges = [*stated, *((each.need, each.step) for each in support)]
    return replace(
        base,
        steps=tuple(replace(step, needs=tuple(a for a, b in edges if b == step.id)) for step in steps),
        unless=tuple(dict.fromkeys([*base.unless, *_exclusions(misapplied, runs, list(texts.values()), matcher)])),
        warnings=(*base.warnings, *_warnings(base, runs, set(texts), matcher)),
        support=tuple(support),
    )


def order_of(run: Sequence[Line]) -> Order:
    """A step that went wrong, or for which there is only someone's word, says nothing of the order."""
    shown = dict.fromkeys(line.step for line in run if line.step and line.outcome == "shown")
    doubtful = {line.step for line in run if line.outcome in ("claimed", "begun", "glimpsed")} - set(shown)
    doubtful |= {key for line in run for key in (*line.denies, *([line.step] if line.outcome == "failed" else []))}
    return Order(tuple(key for key in shown if key not in doubtful), frozenset(doubtful))


def is_misapplied(run: Sequence[Line]) -> bool:
    return any(line.outcome == "misapplied" for line in run)


def _steps(base: Procedure, new: Sequence[Step], runs: Runs, orders: Sequence[Order]) -> list[Step]:
    """What was done in one run of several is taken for an aside."""
    lines = defaultdict[str, list[tuple[int, Line]]](list)
    for number, line in ((n, line) for n, run in enumerate(runs) for line in run if line.outcome == "shown"):
        lines[line.step].append((number, line))
    least = LEAST_RUNS if base.steps or len(orders) > LEAST_RUNS else 1
    found = []
    for step in (step for step in new if len({number for number, _ in lines[step.id]}) >= least):
        could_tell = [order for order in orders if step.id not in order.doubtful]
        is_usual = sum(step.id in order.steps for order in could_tell) >= USUAL * len(could_tell)
        [(actor, _), *others] = Counter(line.actor for _, line in lines[step.id]).most_common()
        found.append(replace(step, optional=not is_usual, actor="" if others or actor == WEARER else actor))
    if len(base.steps) + len(found) > limits.PROCEDURE_STEPS:
        raise InputError(
            f"The runs have {len(found):,} steps, and the limit is {limits.PROCEDURE_STEPS}; cut them into tasks."
        )

    def usual_place(step: Step) -> float:
        return fmean([o.steps.index(step.id) / len(o.steps) for o in orders if step.id in o.steps] or [1.0])

    return [*base.steps, *sorted(found, key=usual_place)]


def _warnings(base: Procedure, runs: Runs, steps: set[str], matcher: Matcher) -> Iterator[Caution]:
    """The same error, at the same step, in more runs than one."""
    errors = defaultdict[str, list[tuple[int, Line]]](list)
    for number, line in ((n, line) for n, run in enumerate(runs) for line in run if line.record.error):
        errors[line.step].append((number, line))
    for step, failed in errors.items():
        known = [warning.text for warning in base.warnings if warning.step == step]
        for _, line in failed if step in steps else ():
            same = {number for number, other in failed if _is_among(line.record.error, [other.record.error], matcher)}
            if len(same) >= LEAST_RUNS and not _is_among(line.record.error, known, matcher):
                known.append(line.record.error)
                bad_runs, good_runs = (
                    [_seen_until(step, run) for n, run in enumerate(runs) if (n in same) == bad]
                    for bad in (True, False)
                )
                yield Caution(line.record.error, step, _telling(bad_runs, good_runs, matcher), len(same))


def _seen_until(step: str, run: Sequence[Line]) -> list[str]:
    """The circumstances that were noted before a step. What was seen as it failed would come too late to warn by."""
    end = next((at for at, line in enumerate(run) if line.step == step and line.outcome == "failed"), len(run))
    return [line.record.observation for line in run[:end] if line.record.observation]


def _telling(failed: Sequence[list[str]], others: Sequence[list[str]], matcher: Matcher) -> str:
    """A circumstance that all the failed runs had, and none of the others."""
    for words in failed[0] if others else ():
        if all(_holds(words, seen, matcher) for seen in failed[1:]) and not any(
            _holds(words, s, matcher) for s in others
        ):
            return words
    return ""


def _exclusions(misapplied: Runs, proper: Runs, steps: list[str], matcher: Matcher) -> Iterator[str]:
    """The reason that was given, or else something seen in that run which no proper run had."""
    usual = [*steps, *(words for run in proper for line in run if (words := line.record.observation))]
    for run in misapplied:
        given = [line.record.error or line.record.observation for line in run if line.outcome == "misapplied"]
        seen = (words for line in run if (words := line.record.observation) and not _is_among(words, usual, matcher))
        if reason := next(filter(None, given), None) or next(seen, None):
            yield reason


def _holds(circumstance: str, seen: Sequence[str], matcher: Matcher) -> bool:
    return any(matcher.holds(circumstance, words) for words in seen)


def _is_among(words: str, others: Sequence[str], matcher: Matcher) -> bool:
    return bool(others) and float((matcher.vectors(others) @ matcher.vectors([words])[0]).max()) >= ALIKE
