from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated

import typer

from egocue.cli.common import Json, SettingsFile, hint_record, open_assistant, time_option
from egocue.cli.terminal import count, minutes, show, show_record, tell_user

if TYPE_CHECKING:
    from egocue.core.decisions import Decision, Hint


def run(
    source: Annotated[str, typer.Argument(help="A video file, or a narration file (.jsonl, .srt, .vtt).")],
    start: Annotated[str | None, typer.Option(metavar="TIME", help="When the source began. Default: now.")] = None,
    realtime: Annotated[bool, typer.Option("--realtime", help="Keep the source's pace.")] = False,
    explain: Annotated[bool, typer.Option("--explain", help="Also say what was held back, and why.")] = False,
    as_json: Json = False,
    settings: SettingsFile = None,
) -> None:
    """Watch a file, and print each hint as it falls due."""
    with open_assistant(settings) as assistant:
        began = time_option(start, "--start", assistant.zone) or datetime.now(UTC)
        explained: dict[str, str] = {}

        def speak(hint: "Hint") -> None:
            if as_json:
                show_record(hint_record(hint, assistant.zone))
            else:
                show(f"{minutes(hint.t)}  {hint.text}  [{hint.id}]")

        def comment(decision: "Decision") -> None:
            at = minutes((decision.time - began).total_seconds())
            if decision.understood:
                tell_user(f"{at}  (heard) {decision.understood.summary}")
            for verdict in decision.held if explain else ():
                note, cause = verdict.candidate.note, verdict.reason.partition(" (")[0]
                if explained.get(note.id) != cause:
                    explained[note.id] = cause
                    tell_user(f"{at}  (held back) {verdict.candidate.seen} [{note.entry}]: {verdict.reason}")

        hints = assistant.run(source, began, speak=speak, on_decision=comment, realtime=realtime)
    tell_user(f"Finished, with {count(len(hints), 'hint')}.")
