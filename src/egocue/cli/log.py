from egocue.cli.common import Json, SettingsFile, clock, hint_record, open_assistant
from egocue.cli.terminal import show, show_record, tell_user


def log(as_json: Json = False, settings: SettingsFile = None) -> None:
    """List past hints, oldest first."""
    with open_assistant(settings) as assistant:
        hints = assistant.log()
    for hint in hints:
        reaction = hint.feedback and hint.feedback.reaction
        if as_json:
            show_record(hint_record(hint, assistant.zone) | {"status": hint.status, "feedback": reaction})
        else:
            undelivered = "" if hint.status == "delivered" else "; not delivered"
            reacted = f"; {reaction}" if reaction else ""
            show(f"{clock(hint.time, assistant.zone)}  {hint.text}  [{hint.id}{undelivered}{reacted}]")
    if not hints:
        tell_user("No hints yet.")
