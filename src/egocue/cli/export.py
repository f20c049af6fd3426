from egocue.cli.common import Json, SettingsFile, open_assistant
from egocue.cli.terminal import show_record


def export(as_json: Json = True, settings: SettingsFile = None) -> None:
    """Write everything stored as JSON Lines, which ingest reads back."""
    with open_assistant(settings) as assistant:
        for record in assistant.export():
            show_record(record)
