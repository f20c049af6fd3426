"""What a model is shown of a run: summaries, recent raw steps and hints from failed branches, within a budget."""

import textwrap

from egocue.core.journal import Line
from egocue.memory_graph.procedures.run import Run
from egocue.memory_graph.procedures.wordings import brief

BUDGET = 1000
"""In characters."""
SUMMARY_WORDS = 5
LINE_CHARS = 240


def briefing(run: Run, budget: int = BUDGET) -> str:
    """Past the budget, what is oldest goes first: mended failures, then the names in summaries, then whole lines."""
    path, standing, names = run.tree.path, run.tree.standing, _short_names(run)
    summed = [(line.step, node) for node in path if node.is_summary for line in node.lines]
    done = list(dict.fromkeys(names[key] for key, node in summed if key not in node.doubted))
    doubted = list(dict.fromkeys(names[key] for key, node in summed if key in node.doubted))
    failures = sorted(run.tree.failures(), key=lambda failure: run.lines.index(failure[1]))
    why = {key: line.record.error or line.record.observation or "it failed" for key, line in failures}
    mended = [
        f"Went wrong once: {names[key]} ({brief(error, 2 * SUMMARY_WORDS)})"
        for key, error in why.items()
        if key in standing
    ]
    rest = [
        *([f"Not confirmed: {'; '.join(doubted)}"] if doubted else []),
        *(raw(node.lines[0], run) for node in path if not node.is_summary),
        *(
            f"Failed, to be done again: {names[key]} ({brief(error)})"
            for key, error in why.items()
            if key not in standing
        ),
    ]
    left_out = 0

    def joined() -> str:
        listed = [*([f"{left_out} earlier steps"] if left_out else []), *done[left_out:]]
        return "\n".join(
            [f"Task: {run.procedure.name}", *([f"Done: {'; '.join(listed)}"] if done else []), *mended, *rest]
        )

    while len(joined()) > budget and (mended or left_out < len(done) or rest):
        if not mended and left_out < len(done):
            left_out += 1
        else:
            del (mended or rest)[0]
    return joined()[:budget]


def raw(line: Line, run: Run) -> str:
    step = run.procedure.by_id.get(line.step)
    record = line.record
    words = record.text if record.action or not step else f"{record.text} ({step.text})"
    state = {"shown": "Done", "claimed": "Said to be done"}.get(line.outcome, line.outcome.capitalize())
    return f"{state}, by {textwrap.shorten(words, LINE_CHARS, placeholder='...')}"


def _short_names(run: Run) -> dict[str, str]:
    """Each as short as it can be without being the start of another."""
    steps, names = run.procedure.steps, {}
    for step in steps:
        forms = (brief(step.text, most) for most in (SUMMARY_WORDS, 2 * SUMMARY_WORDS, 4 * SUMMARY_WORDS))
        unique = (form for form in forms if not any(s is not step and s.text.startswith(form) for s in steps))
        names[step.id] = next(unique, step.text)
    return names
