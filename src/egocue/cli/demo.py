from egocue.cli.terminal import minutes, progress, show


def demo() -> None:
    """See the main job on a bundled example, in a throw-away home."""
    import tempfile
    from datetime import UTC, datetime, timedelta
    from pathlib import Path

    from egocue.core.decisions import Decision
    from egocue.runtime import demo as story
    from egocue.runtime.assistant import Assistant
    from egocue.runtime.deciding import NO_CUE

    now = datetime.now(UTC)
    with tempfile.TemporaryDirectory() as scratch, Assistant(Path(scratch) / "home", progress=progress) as assistant:
        diary, clip = Path(scratch) / "diary.jsonl", Path(scratch) / "clip.mp4"
        story.write_diary(diary, now)
        story.write_clip(clip)
        assistant.ingest(diary)
        show("The diary:")
        for number, (days, text) in enumerate(story.DIARY, 1):
            show(f"  [diary-{number}] {days} days ago: {text}")
        show(f'\nYou, yesterday: "{story.REQUEST}"')
        show(f"egocue: {assistant.tell(story.REQUEST, now - timedelta(1)).summary}")
        show("\nNow a clip, made by panning over still photographs from scikit-image. The models see only its pixels.")
        decisions: list[Decision] = []
        assistant.run(clip, now, on_decision=decisions.append)

        for shot in story.SHOTS:
            during = [d for d in decisions if shot.start <= (d.time - now).total_seconds() < shot.end]
            show(f"\n{minutes(shot.start)}  {shot.shows}")
            hints = [decision.hint for decision in during if decision.hint]
            for hint in hints:
                show(f'      SAYS ({hint.kind}): "{hint.text}"')
                for line in hint.trace:
                    show(f"        {line}")
            if not hints:
                held = [verdict for decision in during for verdict in decision.held]
                if strongest := max(held, key=lambda verdict: verdict.candidate.score, default=None):
                    show(f"      HOLDS BACK [{strongest.candidate.note.entry}]: {strongest.reason}")
                else:
                    show(f"      SILENT: {NO_CUE}")

        question = "where did I last see the coffee?"
        show(f'\nYou: "{question}"')
        for found in assistant.recall(question, 1):
            show(f"egocue: at {found.entry.time.astimezone(assistant.zone):%H:%M:%S}. {found.entry.text}")
