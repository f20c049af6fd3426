from typing import Annotated

import typer

from egocue.cli.common import Json, SettingsFile, entry_line, open_assistant, time_option
from egocue.cli.terminal import show, show_record, tell_user


def recall(
    query: Annotated[str, typer.Argument(help="Words, or a question such as 'where did I last see my keys?'.")],
    k: Annotated[int, typer.Option("-k", min=1, max=10_000, help="How many entries.")] = 5,
    as_of: Annotated[str | None, typer.Option(metavar="TIME", help="Search only what was known then.")] = None,
    as_json: Json = False,
    settings: SettingsFile = None,
) -> None:
    """Search what was written, said and seen."""
    from egocue.runtime.exporting import as_record

    with open_assistant(settings) as assistant:
        found = assistant.recall(query, k, time_option(as_of, "--as-of", assistant.zone))
    for item in found:
        entry = item.entry
        if as_json:
            show_record(as_record(entry, assistant.zone) | {"score": item.score, "superseded_by": item.superseded_by})
        else:
            outdated = f"; superseded by {item.superseded_by}" if item.superseded_by else ""
            show(entry_line(entry, assistant.zone, outdated))
    if not found:
        tell_user("There are no entries to search.")
