"""Makes a store at a released format, and its export, by running that release's own code from git.

    python tests/store/make_released.py OUT [FORMAT...]

It writes `format-N.db.gz` and `format-N.jsonl`, and replaces no file. Before adding a migration, put the last commit of
the present format in `RELEASES` and run this with `tests/store/released` as OUT. An old release may first export the
text models for itself, which takes a minute or two.
"""

import argparse
import gzip
import io
import json
import os
import sqlite3
import subprocess
import sys
import tarfile
import tempfile
from contextlib import closing
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
RELEASES = {1: "6f25142", 2: "79eae16", 3: "60433c8", 4: "99db7d6", 5: "c67793a"}
HISTORY = (
    "Scalded my hand today. The kettle lid falls off when I pour, so hold it down.",
    "Sam mowed the lawn yesterday.",
    "next time I'm at the coffee machine, remind me to descale it",
    "My passport is in the desk drawer.",
    "Moved my passport to the hall safe.",
    "Test results are in. I'm allergic to sweetcorn, so I must leave it out.",
)
NARRATION = ("fill kettle", "open coffee machine", "wipe table")


def live_a_little(version: int, scratch: Path) -> None:
    """Runs on the release's code, so it may use only what that had."""
    import egocue

    if not Path(egocue.__file__).is_relative_to(scratch):
        sys.exit(f"{egocue.__file__} is not the release's code")
    rows = ({"id": f"m{n}", "time": f"2026-03-{n:02}T09:00:00", "text": text} for n, text in enumerate(HISTORY, 1))
    (history := scratch / "history.jsonl").write_text(as_lines(rows), encoding="utf-8")
    with egocue.Assistant(scratch / "home") as assistant:
        assistant.ingest(history, for_video=False)
        assistant.tell("Remind me to take the bike lights when I put on my helmet", "2026-03-10 18:00")
        for day, text in enumerate(NARRATION, 11):
            now = f"2026-03-{day} 08:00"
            if hint := assistant.step(egocue.Observation(text), now).hint:
                assistant.step(egocue.Receipt(hint.id), now)
        if version >= 4:
            assistant.feedback(assistant.log()[0].id, "useful", "2026-03-11 08:01")
            assistant.procedures.add(scratch / "examples/coffee.yaml")
            assistant.run(scratch / "examples/coffee-run.jsonl", "2026-03-15 08:00")
        if version >= 6:
            assistant.correct_cue("m2", ["lawn mower"])
        (scratch / "export.jsonl").write_text(as_lines(assistant.export()), encoding="utf-8")


def as_lines(records) -> str:
    return "".join(f"{json.dumps(record)}\n" for record in records)


def make(version: int, out: Path) -> None:
    store, export = out / f"format-{version}.db.gz", out / f"format-{version}.jsonl"
    if store.exists() or export.exists():
        print(f"Format {version} is there already.")
        return
    print(f"Format {version}: running {RELEASES[version]}", file=sys.stderr)
    archive = subprocess.check_output(["git", "archive", RELEASES[version]], cwd=ROOT)
    with tempfile.TemporaryDirectory() as folder, tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(scratch := Path(folder).resolve(), filter="data")
        environment = os.environ | {"PYTHONPATH": str(scratch / "src"), "TZ": "Europe/Berlin"}
        subprocess.run([sys.executable, __file__, "--inside", scratch, str(version)], env=environment, check=True)
        with closing(sqlite3.connect(made := scratch / "home/egocue.db")) as database:
            [(written,)] = database.execute("PRAGMA user_version")
        if written != version:
            sys.exit(f"{RELEASES[version]} writes format {written}, not {version}")
        out.mkdir(parents=True, exist_ok=True)
        store.write_bytes(gzip.compress(made.read_bytes(), mtime=0))
        export.write_bytes((scratch / "export.jsonl").read_bytes())
    print(f"Wrote {store} and {export}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("formats", type=int, nargs="*", help="default: all")
    parser.add_argument("--inside", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if unknown := set(options.formats) - RELEASES.keys():
        parser.error(f"no commit is known for format {min(unknown)}")
    for number in options.formats or RELEASES:
        (live_a_little if options.inside else make)(number, options.out)
