"""What is left of a store when `ingest`, `run` or `forget` is killed at a random moment.

Each command is the real one, forked from a process that has loaded the models, on a copy of one home. It first runs to
its end, which gives its length and that of each write. A third of the kills then come at any time in it. The writes are
a small part of that time, so the rest come during one that is picked at random, timed from a signal of the child's.
The seed settles the inputs and the delays; where exactly a kill lands is up to the scheduler, and is reported.
"""

import argparse
import json
import mmap
import os
import random
import select
import shutil
import signal
import sqlite3
import sys
import tempfile
import time
import traceback
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path

# No pool of threads outlives a fork.
os.environ.update(TOKENIZERS_PARALLELISM="false", OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")

from typer.main import get_command

from egocue import Assistant, EgocueError
from egocue.cli import app
from egocue.cli.terminal import progress, show_logs, show_table
from egocue.store.store import STORE_FILE, UNSCRUBBED, Store
from egocue.store.tables import COPIED

SETTINGS = 'timezone = "UTC"\n[models]\nthreads = 1\n'
PLACES = ("between writes", "transaction", "commit", "vacuum", "checkpoint")
SECRETS = ("zanzibarite", "quorlimbex", "vextrandol")
NOTES = (
    "Scalded my hand today. The kettle lid falls off when I pour, so hold it down.",
    "Test results are in. I'm allergic to sweetcorn, so I must leave it out.",
    "next time I'm at the coffee machine, remind me to descale it",
    f"The toaster sparks when the {SECRETS[0]} tray is in, so take it out first.",
    f"next time I open the fridge, remind me to take the {SECRETS[1]} tablets",
    f"My diary is in the {SECRETS[2]} drawer.",
)
FORGOTTEN = ("m3", "m4", "m5")
LATER_NOTES = ("The kettle leaks at the handle, so fill it only halfway.", "Remind me to call Sam on Friday at 9am.")
NARRATION = (
    {"text": "fill kettle"},
    {"say": "Remind me to water the basil tomorrow at 8am."},
    {"text": "wipe table"},
    {"text": "open coffee machine"},
    {"say": "My passport is in the hall safe."},
    {"text": "rinse cup"},
    {"text": "open tin of sweetcorn"},
    {"say": "Remind me to ring the dentist on Monday at 10am."},
    {"text": "fold towel"},
)
VERBS = ("wash", "dry", "pick up", "put down", "move", "wipe", "open", "close", "rinse", "stack")
THINGS = ("plate", "cup", "pan", "spoon", "drawer", "tap", "bowl", "lid", "jar", "cloth", "bin", "tray")

Contents = dict[str, list[tuple[object, ...]]]


@dataclass
class Outcome:
    out: list[str]
    err: list[str]
    place: str
    """Where the kill landed, or nothing if the command had ended."""
    seconds: float
    writes: list[float]
    has_returned: bool
    """The assistant's method has, and the store was being closed, which comes before the result is printed."""


@dataclass
class Job:
    arguments: list[str]
    check: Callable[["Job", Path, Outcome], Iterator[str]]
    before: Contents
    after: Contents = field(default_factory=dict)
    whole: Outcome | None = None


def contents(home: Path) -> Contents:
    """Without `meta`, whose marks are random."""
    with closing(sqlite3.connect(home / STORE_FILE)) as db:
        tables = (*COPIED, "mentions", "keys", "looks", "tallies")
        return {table: db.execute(f"SELECT * FROM {table}").fetchall() for table in tables if table != "meta"}


def traces(home: Path) -> list[str]:
    """A stem is enough, as that is what the text index keeps."""
    files = [file for file in home.rglob("*") if file.is_file()]
    return [f"{word} is in {file.name}" for file in files for word in SECRETS if word[:8].encode() in file.read_bytes()]


def unsound(home: Path) -> Iterator[str]:
    with closing(Store(home)) as store:
        yield from store.faults()
        if store.meta(UNSCRUBBED):
            yield "opening it did not finish the scrubbing"
    with closing(sqlite3.connect(home / STORE_FILE)) as db:
        for index in ("entry_words", "key_words", "step_words"):
            db.execute(f"INSERT INTO {index} ({index}, rank) VALUES ('integrity-check', {int(index != 'key_words')})")


def all_or_nothing(job: Job, home: Path, outcome: Outcome) -> Iterator[str]:
    yield from unsound(home)
    if (found := contents(home)) != job.after:
        if found != job.before:
            yield "it is half done"
        elif outcome.has_returned:
            yield "it was acknowledged, and is not done"


def check_run(job: Job, home: Path, outcome: Outcome) -> Iterator[str]:
    yield from unsound(home)
    found = contents(home)
    hints, stored = {row[0]: row[8] for row in found["hints"]}, {row[1] for row in found["entries"]}
    printed = [json.loads(line)["id"] for line in outcome.out]
    yield from (f"the printed hint {key} is not in the log" for key in printed if key not in hints)
    # The receipt of the last may have been on its way.
    yield from (f"the hint {key} has lost its receipt" for key in printed[:-1] if hints.get(key) != "delivered")
    delivered = {row[0] for row in found["hints"] if row[8] == "delivered" and row not in job.before["hints"]}
    yield from (f"the hint {key} was spent, and never printed" for key in delivered - set(printed))
    closed = {row[1] for row in found["revisions"] if row[4] == "delivered"}
    if closed != {row[0] for row in found["hints"] if (row[3], row[8]) == ("intent", "delivered")}:
        yield "a reminder and its hint disagree on whether it was delivered"
    said = [row[1] for row in job.after["entries"] if row[4] == "told"]
    heard = sum("(heard)" in line for line in outcome.err)
    yield from (f"the confirmed entry {key} is lost" for key in said[:heard] if key not in stored)
    for table, column in (("requests", 2), ("notes", 1), ("mentions", 2), ("keys", 1)):
        if found[table] != [row for row in job.after[table] if row[column] in stored]:
            yield f"the {table} are not those of the entries that are stored"
    if found["entries"] != job.after["entries"][: max(len(found["entries"]), len(job.before["entries"]))]:
        yield "the entries are not the first ones of the whole run"


def check_forget(job: Job, home: Path, outcome: Outcome) -> Iterator[str]:
    if outcome.has_returned:
        yield from (f"it was acknowledged, and {trace}" for trace in traces(home))
    Store(home).close()
    if contents(home) != job.before:
        yield from (f"after the next opening, {trace}" for trace in traces(home))
    yield from all_or_nothing(job, home, outcome)


def faults_of(job: Job, home: Path, outcome: Outcome) -> list[str]:
    faults: list[str] = []
    try:
        faults.extend(job.check(job, home, outcome))
    except (EgocueError, sqlite3.Error) as error:
        faults.append(f"it cannot be opened or checked: {error}")
    return faults


def run_watched(arguments: list[str], place: mmap.mmap, signals: int) -> None:
    """In the child. It keeps `place` up to date, and signals when each write begins and ends."""
    kinds = {"COMMIT": "commit", "VACUUM": "vacuum", "PRAGMA wal_checkpoint(TRUNCATE)": "checkpoint"}

    def now_in(name: str) -> None:
        was_writing, place[0] = bool(place[0]), PLACES.index(name)
        if was_writing != bool(place[0]):
            os.write(signals, f"{time.monotonic()}\n".encode())

    class Watched(sqlite3.Connection):
        def execute(self, sql, parameters=()):
            if sql not in kinds and sql != "BEGIN IMMEDIATE":
                return super().execute(sql, parameters)
            now_in(kinds.get(sql, "transaction"))
            cursor = super().execute(sql, parameters)
            now_in("transaction" if self.in_transaction else "between writes")
            return cursor

        def close(self):
            place[1] = True
            now_in("checkpoint")  # The last to close a store moves its log into it.
            super().close()
            now_in("between writes")

    connect = sqlite3.connect
    sqlite3.connect = lambda *given, **options: connect(*given, **options, factory=Watched)
    show_logs()
    get_command(app).main(arguments, standalone_mode=False)


def play(arguments: list[str], home: Path, delay: float | None = None, write: int | None = None) -> Outcome:
    """Kills it so long after its start, or after the start of the write with this number."""
    place, (signals, signalling) = mmap.mmap(-1, 2), os.pipe()
    out, err = home.with_name("out"), home.with_name("err")
    with out.open("wb") as stdout, err.open("wb") as stderr:
        sys.stdout.flush()
        began = time.monotonic()
        if not (child := os.fork()):
            try:
                os.dup2(stdout.fileno(), 1), os.dup2(stderr.fileno(), 2)
                os.environ["EGOCUE_HOME"] = str(home)
                run_watched(arguments, place, signalling)
                os._exit(0)
            except BaseException:
                traceback.print_exc()
            os._exit(1)
    os.close(signalling)
    with os.fdopen(signals, "rb", buffering=0) as pipe:
        if delay is not None:
            for _ in range(0 if write is None else 2 * write + 1):
                pipe.readline()
            select.select([], [], [], delay)
            os.kill(child, signal.SIGKILL)
        times = list(map(float, pipe.read().split()))
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if status not in (0, -signal.SIGKILL):
        sys.exit(f"egocue {' '.join(arguments)} failed:\n{err.read_text()}")
    lines = [file.read_text().split("\n")[:-1] for file in (out, err)]
    writes = [end - start for start, end in zip(times[::2], times[1::2], strict=False)]
    return Outcome(*lines, PLACES[place[0]] if status else "", time.monotonic() - began, writes, bool(place[1]))


def write_lines(path: Path, rows: list[dict[str, object]]) -> str:
    path.write_text("".join(f"{json.dumps(row)}\n" for row in rows), encoding="utf-8")
    return str(path)


def history(texts: list[str], prefix: str, start: datetime) -> list[dict[str, object]]:
    times = (start + timedelta(hours=n) for n in range(len(texts)))
    return [{"id": f"{prefix}{n}", "time": t.isoformat(), "text": texts[n]} for n, t in enumerate(times)]


def prepare(scratch: Path, rng: random.Random, entries: int) -> tuple[Assistant, dict[str, Job]]:
    """The assistant is closed, and keeps the models loaded."""

    def chores(count: int) -> list[str]:
        return [f"{rng.choice(VERBS)} {rng.choice(THINGS)} and {rng.choice(THINGS)}" for _ in range(count)]

    (base := scratch / "base").mkdir()
    (base / "settings.toml").write_text(SETTINGS, encoding="utf-8")
    first = history([*NOTES, *chores(entries)], "m", datetime(2026, 1, 1))
    with Assistant(base, progress=progress) as assistant:
        assistant.ingest(write_lines(scratch / "first.jsonl", first))
        # So that there are hints with the words that are to be forgotten.
        seen = write_lines(scratch / "seen.jsonl", [{"t": 0, "text": "use toaster"}, {"t": 300, "text": "open fridge"}])
        assistant.run(seen, "2026-05-01 08:00")
    later = history([*LATER_NOTES, *chores(entries // 2)], "n", datetime(2026, 4, 1))
    narration = [{"t": 100 * n, **line} for n, line in enumerate(NARRATION)]
    commands = {
        "ingest": ([write_lines(scratch / "later.jsonl", later)], all_or_nothing),
        "run": ([write_lines(scratch / "narration.jsonl", narration), "--start", "2026-06-01 08:00"], check_run),
        "forget": ([*FORGOTTEN, "--yes"], check_forget),
    }
    jobs = {name: Job([name, *rest, "--json"], check, contents(base)) for name, (rest, check) in commands.items()}
    if len(traces(base)) != len(SECRETS):
        sys.exit("The words that are to be forgotten cannot be found in the home.")
    for name, job in jobs.items():
        job.whole = play(job.arguments, home := fresh_home(scratch))
        job.after = contents(home)
        if faults := faults_of(job, home, job.whole) or (job.after == job.before or not job.whole.out):
            sys.exit(f"Even without a kill, {name} does not do its job: {faults}")
    return assistant, jobs


def fresh_home(scratch: Path) -> Path:
    shutil.rmtree(scratch / "home", ignore_errors=True)
    return Path(shutil.copytree(scratch / "base", scratch / "home"))


def kill(job: Job, scratch: Path, rng: random.Random, *, in_write: bool) -> tuple[Path, Outcome]:
    """One that comes after the command has ended does not count, and is tried again sooner."""
    assert job.whole
    for attempt in range(20):
        write = rng.randrange(len(job.whole.writes)) if in_write else None
        delay = rng.random() * 0.8**attempt * (job.whole.seconds if write is None else job.whole.writes[write])
        if (outcome := play(job.arguments, home := fresh_home(scratch), delay, write)).place:
            return home, outcome
    sys.exit(f"egocue {job.arguments[0]} always ended before it could be killed.")


def main(kills: int, seed: int, entries: int) -> int:
    rng, began, failed = random.Random(seed), time.monotonic(), 0
    with tempfile.TemporaryDirectory() as folder:
        _loaded, jobs = prepare(scratch := Path(folder), rng, entries)
        counts = {name: Counter[str]() for name in jobs}
        for number in range(kills):
            progress("Killing", number, kills)
            name = list(jobs)[number % len(jobs)]
            home, outcome = kill(job := jobs[name], scratch, rng, in_write=number // len(jobs) % 3 != 2)
            faults = faults_of(job, home, outcome)
            for fault in faults:
                print(f"Kill {number}, of {name} ({outcome.place}): {fault}")
            failed += bool(faults)
            found = {} if faults else contents(home)
            state = (
                "faulty" if faults else "undone" if found == job.before else "done" if found == job.after else "partly"
            )
            counts[name].update(
                ["kills", outcome.place, state, *(["acknowledged"] if outcome.out or outcome.has_returned else [])]
            )
        progress("Killing", kills, kills)
    columns = ("kills", *PLACES, "undone", "partly", "done", "acknowledged", "faulty")
    show_table(
        [["", *columns], *([name, *(str(count[column]) for column in columns)] for name, count in counts.items())]
    )
    print(f"{failed} of {kills} kills left a fault, in {time.monotonic() - began:.0f} s.")
    return int(failed > 0)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--entries", type=int, default=600, help="in the home; half as many more are ingested")
    options = parser.parse_args()
    sys.exit(main(options.kills, options.seed, options.entries))
