from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated

import typer

from egocue.cli.common import Json, SettingsFile, hint_record, open_assistant, time_option
from egocue.cli.terminal import count, minutes, show, show_record, tell_user

if TYPE_CHECKING:
    from egocue.core.decisions import Decision, Hint


def run(
    source: Annotated[
        str | None,
        typer.Argument(
            help="A video file, or a narration file (.jsonl, .srt, .vtt). With none, only reminders are watched for."
        ),
    ] = None,
    start: Annotated[str | None, typer.Option(metavar="TIME", help="When the source began. Default: now.")] = None,
    duration: Annotated[
        float | None, typer.Option(min=0, metavar="SECONDS", help="Stop after so long, even if the source ends sooner.")
    ] = None,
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
                show_record(hint_record(hint, assistant.zone) | ({} if hint.is_spoken else {"action": hint.action}))
            else:
                show(f"{minutes(hint.t)}  {'' if hint.is_spoken else f'(by {hint.action}) '}{hint.text}  [{hint.id}]")

        def comment(decision: "Decision") -> None:
            at = minutes((decision.time - began).total_seconds())
            if decision.understood:
                tell_user(f"{at}  (heard) {decision.understood.summary}")
            if decision.hint and not decision.hint.is_spoken and decision.hint.status == "delivered":
                speak(decision.hint)
            for ruling in decision.rulings if explain and not decision.understood else ():
                if ruling.choice in ("done", "cancel"):
                    tell_user(f"{at}  ({ruling.choice}) {ruling.intent}: {ruling.reason}")
            for verdict in decision.held if explain else ():
                note, cause = verdict.candidate.note, verdict.reason.partition(" (")[0]
                if explained.get(note.id) != cause:
                    explained[note.id] = cause
                    tell_user(
                        f"{at}  (held back) {verdict.candidate.seen or note.advice} [{note.entry}]: {verdict.reason}"
                    )

        if source is None and duration is None:
            tell_user("Waiting for reminders to fall due. Ctrl-C stops.")
        hints = assistant.run(source, began, speak=speak, on_decision=comment, duration=duration, realtime=realtime)
    tell_user(f"Finished, with {count(len(hints), 'hint')}.")
