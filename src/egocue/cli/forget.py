from typing import Annotated

import typer

from egocue.cli.common import Json, SettingsFile, clock, entry_line, open_assistant
from egocue.cli.terminal import count, show, show_record, tell_user
from egocue.core.errors import InputError

LISTED = 20


def forget(
    ids: Annotated[list[str] | None, typer.Argument(metavar="[ID]...", help="Entry ids, from recall.")] = None,
    search: Annotated[str | None, typer.Option(metavar="WORDS", help="Every entry that has all these words.")] = None,
    when: Annotated[
        str | None, typer.Option(metavar="WORDS", help='Such as "the last ten minutes" or "yesterday afternoon".')
    ] = None,
    since: Annotated[str | None, typer.Option(metavar="TIME", help="From this time on.")] = None,
    until: Annotated[str | None, typer.Option(metavar="TIME", help="Up to this time.")] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Confirm. Without it, what would go is listed.")] = False,
    as_json: Json = False,
    settings: SettingsFile = None,
) -> None:
    """Erase entries, by id, words or time, and all that was derived from them."""
    from egocue.runtime.finding import Selection

    with open_assistant(settings) as assistant:
        selection, zone = Selection.of(ids or [], search, when, since, until, assistant.zone), assistant.zone
        if not yes:
            entries = assistant.selected(selection)
            for entry in entries[-LISTED:]:
                tell_user(entry_line(entry, zone))
            older = f" (these are the newest {LISTED})" if len(entries) > LISTED else ""
            span = selection.span if when and selection.span else ()
            during = f" ({' to '.join(clock(end, zone) for end in span)})" if span else ""
            if not entries and selection.words is not None:
                raise InputError(f"No entry{during} has all of those words, so there is nothing to erase.")
            hints = " and the hints of that time" if selection.span and selection.words is None else ""
            raise InputError(
                f"This would erase {count(len(entries), 'entry', 'entries')}{older}{hints}{during}. "
                "Forgetting cannot be undone; add --yes to go ahead."
            )
        erased = assistant.forget_selected(selection)
    if as_json:
        show_record({"erased": erased})
    else:
        show(f"Erased {count(erased, 'entry', 'entries')}.")
