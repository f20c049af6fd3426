"""Tells a language model, or a command, what the program is for and where it fails."""

import ast
import inspect
import random
import textwrap

from egocue.core import program as kit
from egocue.lab.evolve.draft import Brief
from egocue.lab.evolve.outcomes import EXPLAINED

ACCOUNT_CHARS, LESSONS = 900, 20

_GOAL = """\
You are improving a memory program, in Python. `construct` gives the keys that an entry is indexed by, and `retrieve` \
scores entries for a query. It is judged by {measure}, on examples that you will not see, so do not fit it to the \
words of those below. `{function}` is the part that matters. A query must take under {query_ms:g} ms. The program runs \
in a sandbox with the standard library and its tools alone, and keeps nothing between calls."""


def goal(brief: Brief) -> str:
    return _GOAL.format(measure=brief.measure, function=brief.function, query_ms=brief.query_ms)


def tools() -> str:
    """The module that a program imports, in few lines."""
    statements = [
        each for each in ast.parse(inspect.getsource(kit)).body if isinstance(each, ast.ClassDef | ast.Assign)
    ]
    return "\n".join(line for each in statements for line in ast.unparse(each).splitlines() if line.strip())


def standing(brief: Brief) -> str:
    categories = ", ".join(f"{name} {score:.1f}" for name, score in brief.marks.by_category.items())
    lines = [f"It scores {brief.marks.overall:.1f}% ({categories}). Points lost, by cause:"]
    lines += [f"- {points:.1f}: {EXPLAINED[cause]}" for cause, points in brief.assessment.items()]
    tried = [lesson for lesson in brief.lessons if lesson.changes][-LESSONS:]
    lines += ["Tried in earlier versions:"] if tried else []
    for lesson in tried:
        came_of_it = f"failed, as {lesson.failure}" if lesson.gain is None else f"{lesson.gain:+.1f} points"
        said = textwrap.shorten(f"{came_of_it}: {'; '.join(lesson.changes)}", 240)
        lines.append(f"- {said}{' (this program has it)' if lesson.is_ancestor else ''}")
    return "\n".join(lines)


def examples(brief: Brief, count: int) -> str:
    drawn = random.Random(brief.seed).sample(brief.failures, min(count, len(brief.failures)))
    return "\n\n".join(f"Example {each.id}\n{each.account[:ACCOUNT_CHARS]}" for each in drawn)
