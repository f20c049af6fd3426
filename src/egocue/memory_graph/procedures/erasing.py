"""What goes when entries are forgotten, of the procedures and their journal."""

from collections.abc import Iterable, Sequence

from egocue.core.journal import Line
from egocue.core.procedures import task_key
from egocue.store.store import Store


def learnt_from(entry_ids: Sequence[str], store: Store) -> list[str]:
    """The entries of the versions that hold words which only these entries gave."""
    erased, found = store.lines.of_entries(entry_ids), []
    for task in {task_key(line.record.task) for line in erased}:
        versions = store.versions.of(task)
        written = {text for version in versions if version.origin == "added" for text in version.procedure.texts}
        lost = _words(erased) - _words(line for line in store.lines.of_task(task) if line not in erased) - written
        found += [version.entry for version in versions if lost.intersection(version.procedure.texts)]
    return [entry for entry in found if entry not in entry_ids]


def _words(lines: Iterable[Line]) -> set[str]:
    records = (line.record for line in lines)
    return {text for record in records for text in (record.action, record.step, record.observation, record.error)}
