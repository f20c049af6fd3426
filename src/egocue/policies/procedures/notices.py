"""What the wearer is to be told of the runs in progress, as candidates for the gate."""

from collections.abc import Iterator, Sequence
from datetime import timedelta

from egocue.core.decisions import Candidate
from egocue.core.journal import Line
from egocue.core.memories import Note, short_id
from egocue.core.procedures import WEARER, Caution, Step
from egocue.memory_graph.procedures.run import Finding, Run
from egocue.policies.procedures import phrasing
from egocue.policies.protocols import Context

FRESH = timedelta(seconds=60)
"""After this, a warning of what the camera saw comes too late."""
FRESH_IN_WRITING = timedelta(hours=1)
"""What another has written, the wearer may not know of."""


def notices(context: Context) -> Iterator[Candidate]:
    for run in context.memory.procedures.journal.current(context.now).values():
        if run.is_begun:
            found = [*_of_findings(run, context), *_of_cautions(run, context)]
            yield from (candidate for candidate in found if not _is_delivered(candidate, context))


def memory_of(finding: Finding, run: Run) -> str:
    """The same in each run that misses the same step, so that feedback carries over."""
    found = finding.divergence
    return short_id(
        "p",
        run.procedure.key,
        found.steps if found.cause in ("skipped", "unseen") else (finding.line.id, found.problem),
    )


def still_missing(finding: Finding, run: Run) -> list[Step]:
    return [run.procedure.by_id[key] for key in finding.divergence.steps if key not in run.tree.standing]


def _of_findings(run: Run, context: Context) -> Iterator[Candidate]:
    for finding in run.open_findings:
        line, found = finding.line, finding.divergence
        is_own = line.actor == WEARER
        # They know what they have reported themselves, and an exclusion that is seen just ends the run.
        is_known = is_own and (
            (found.kind == "facts" and not line.denies) or (found.kind == "goal" and line.is_watched)
        )
        if (
            WEARER not in found.actors
            or is_known
            or (run.ending and found.kind != "goal")
            or not _is_fresh(line, run, context)
        ):
            continue
        step, words = run.procedure.by_id.get(line.step), phrasing.to_wearer(f"{found.problem} {found.correction}")
        is_skip = is_own and found.cause in ("skipped", "unseen")
        if is_skip and (missing := still_missing(finding, run)):
            is_latest = next(reversed(run.tree.standing), "") == line.step
            words = phrasing.skipped(step if is_latest else None, missing, asks=found.cause == "unseen")
        path = (f"divergence of {found.kind}: {found.problem}",)
        yield _candidate(
            memory_of(finding, run), words, run, line, path, context, asks=is_skip and found.cause == "unseen"
        )


def _of_cautions(run: Run, context: Context) -> Iterator[Candidate]:
    for caution, line in () if run.ending else run.cautions.items():
        if _is_fresh(line, run, context) and (line.actor == WEARER or _is_wearers(caution, run)):
            path = (
                f'its warning "{caution.text}"' + (f', as "{caution.when}" was seen to hold' if caution.when else ""),
            )
            words = phrasing.caution(caution, run.procedure.by_id.get(caution.step))
            yield _candidate(
                short_id("p", run.procedure.key, caution.text, caution.step), words, run, line, path, context
            )


def _is_wearers(caution: Caution, run: Run) -> bool:
    return not caution.step or (
        run.procedure.by_id[caution.step].owner == WEARER and caution.step not in run.tree.standing
    )


def _is_fresh(line: Line, run: Run, context: Context) -> bool:
    """What was found before the run was known to have begun counts from then."""
    if not line.is_watched:
        return abs(context.now - line.time) <= FRESH_IN_WRITING
    return abs(context.now - max(line.time, run.begun_at or line.time)) <= FRESH


def _candidate(
    key: str, words: str, run: Run, line: Line, path: Sequence[str], context: Context, *, asks: bool = False
) -> Candidate:
    version = context.memory.procedures.library.current[run.procedure.key]
    cited = [version.entry, *([line.entry] if line.entry and not line.is_watched else [])]
    step = run.procedure.by_id.get(line.step) if line.via == "narration" else None
    note = Note(key, version.entry, version.time, words, "procedure", advice=words, subject=step.text if step else "")
    evidence = tuple(filter(None, map(context.memory.entry, cited)))
    opening = f"{run.procedure.name}, version {version.number} [{version.entry}], in the run {run.id}"
    return Candidate(note, 1.0, "", evidence, (opening, *path), run=run.id, asks=asks)


def _is_delivered(candidate: Candidate, context: Context) -> bool:
    return any(h.key == candidate.run and h.status == "delivered" for h in context.log.about(candidate.note.id))
