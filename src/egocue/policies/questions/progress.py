"""Answers "where was I?" from the runs in progress."""

from egocue.core.decisions import Answer
from egocue.policies.procedures.phrasing import whereabouts
from egocue.policies.protocols import Context
from egocue.policies.questions.question import Question

_OF_PROGRESS = (
    r"where (?:was|were|am|are) (?:i|we)(?: (?:up to|at|again|now)| (?:with|in) .*)?\W*$"
    r"|(?:where|how far) (?:did|had|have) (?:i|we) (?:got|gotten|get|left|leave)(?: (?:up to|to|off)\b.*)?\W*$"
    r"|what(?:'s| is| was| comes| (?:do|should) (?:i|we) do)?(?: the)? next(?: step)?(?: (?:for|in|with) .*)?\W*$"
    r"|(?:what|which) step\b"
)


def progress(question: Question, context: Context) -> Answer | None:
    known = context.memory.procedures
    if not (known.library.current and question.matches(_OF_PROGRESS)):
        return None
    runs = [run for run in known.journal.current(context.now).values() if known.journal.is_open(run, context.now)]
    runs = [run for run in runs if run.is_begun] or runs[:1]
    named = {handle.task for handle in known.library.nearest(question.text, 1, 0.4)}
    if not (runs := [run for run in runs if run.procedure.key in named] or runs[:2]):
        return None
    evidence = tuple(known.library.current[run.procedure.key].entry for run in runs)
    return Answer(" ".join(map(whereabouts, runs)), evidence, runs[0].last_time)
