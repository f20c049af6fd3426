"""Reads the intent reader's training data, whose format intents/README.md describes. Given files, checks them."""

import re
import sys
import zlib
from dataclasses import dataclass, field
from pathlib import Path

from corpus import unmarked

from egocue.models.spans import ACTS, SIGNS, VERDICTS

FOLDER = Path(__file__).parent / "intents"
MARKS = {"trigger": "[]", "goal": "<>", "time": "~~", "reference": "@@", "event": "{}", "proviso": "^^"}


@dataclass(frozen=True)
class Line:
    act: str
    marked: str
    sign: str = ""
    always: bool = False
    other: bool = False

    def marks(self, role: str) -> list[re.Match[str]]:
        opener, closer = map(re.escape, MARKS[role])
        return list(re.finditer(f"{opener}.*?{closer}", self.marked))

    def words(self, role: str) -> list[str]:
        return [unmarked(match[0]) for match in self.marks(role)]


@dataclass
class Thread:
    """The matters of one breath, with the later words and the events that bear on the first."""

    matters: list[Line]
    later: list[Line] = field(default_factory=list)
    events: list[tuple[str, str]] = field(default_factory=list)

    @property
    def held_out(self) -> bool:
        return zlib.crc32(unmarked(self.matters[0].marked).encode()) % 14 == 0


def _line(text: str) -> Line:
    head, marked = text.split(" | ")
    labels = head.split()
    [act] = [label for label in labels if label in ACTS]
    if unknown := set(labels) - {act, *SIGNS, "always", "other"}:
        raise ValueError(f"unknown label {unknown}")
    sign = next((label for label in labels if label in SIGNS), "")
    line = Line(act, marked.strip(), sign, "always" in labels, "other" in labels)
    if any(sum(map(marked.count, set(pair))) != 2 * len(line.marks(role)) for role, pair in MARKS.items()):
        raise ValueError("a mark is not closed")
    if bool(sign) != bool(line.marks("event")):
        raise ValueError("a { } and its kind go together")
    if len(line.marks("goal")) != (act == "request"):
        raise ValueError("a request has one goal, and nothing else has any")
    if act in ("none", "yes", "no") and unmarked(marked) != marked:
        raise ValueError(f"{act} takes no marks")
    return line


def _add(threads: list[Thread], text: str) -> None:
    if not text.startswith(" "):
        threads.append(Thread([_line(part) for part in text.split(" // ")]))
        return
    first = threads[-1].matters[0]
    if first.act != "request":
        raise ValueError("only a request has indented lines")
    if event := re.fullmatch(rf" +({'|'.join(VERDICTS)}) > (.+)", text):
        if event[1] in ("due", "value") and not first.sign:
            raise ValueError(f"{event[1]} needs a {{ }} above it")
        threads[-1].events.append((event[1], event[2].strip()))
    else:
        threads[-1].later.append(_line(text))


def read_threads(paths: list[Path] | None = None) -> list[Thread]:
    threads: list[Thread] = []
    faults = []
    for path in paths or sorted(FOLDER.glob("*.txt")):
        for number, text in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
            try:
                if text.strip():
                    _add(threads, text)
            except ValueError as error:
                faults.append(f"{path.name}, line {number}: {error}: {text}")
    if faults:
        raise SystemExit("\n".join(faults))
    return threads


if __name__ == "__main__":
    found = read_threads([Path(name) for name in sys.argv[1:]])
    print(f"{sum(len(t.matters) + len(t.later) + len(t.events) for t in found):,} good lines")
