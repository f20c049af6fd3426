"""What is written over a rendered video, where, and for how long."""

import math
from dataclasses import dataclass
from typing import Literal

from egocue.core.decisions import Candidate, Decision
from egocue.core.memories import Image
from egocue.runtime.lettering import Colour, label

CUE_SECONDS = 2.0
MOST_CUES = 4
SHORTEST_SECONDS = 4.0
CHARS_PER_SECOND = 14

_Kind = Literal["hint", "heard", "chosen", "held"]
_COLOURS: dict[_Kind, Colour] = {
    "hint": (255, 255, 255),
    "heard": (140, 210, 255),
    "chosen": (130, 255, 150),
    "held": (255, 205, 110),
}


@dataclass(frozen=True, slots=True)
class _Line:
    kind: _Kind
    text: str
    start: float
    end: float
    note: str = ""


class Overlay:
    """Cues go at the top left. Hints, and above them what was heard, go at the bottom."""

    def __init__(self) -> None:
        self._lines: list[_Line] = []

    @property
    def hints_end(self) -> float:
        return max((line.end for line in self._lines if line.kind == "hint"), default=0.0)

    def update(self, decision: Decision, t: float) -> None:
        for verdict in decision.held:
            self._add_cue("held", verdict.candidate, f"held back: {verdict.reason}", t)
        if decision.chosen:
            self._add_cue("chosen", decision.chosen, "hint", t)
        if decision.understood:
            self._add_words("heard", f"Heard: {decision.understood.summary}", t)
        if hint := decision.hint:
            self._add_words("hint", hint.text if hint.is_spoken else f"(by {hint.action}) {hint.text}", t)

    def next_change(self, t: float) -> float:
        return min((time for line in self._lines for time in (line.start, line.end) if time > t), default=math.inf)

    def drawn_on(self, image: Image, t: float) -> Image:
        """Lines that are over by `t` are let go, so `t` must not go back."""
        self._lines = [line for line in self._lines if line.end > t]
        lines = [line for line in self._lines if line.start <= t]
        if not lines:
            return image
        image, (height, width) = image.copy(), image.shape[:2]
        unit = max(11, round(math.sqrt(width * height) / 38))
        margin = unit // 2
        room, top, bottom = width - 2 * margin, margin, height - margin
        # The newest hint is placed first, and whatever else finds no room is left out.
        for line in [line for kind in ("hint", "heard") for line in reversed(lines) if line.kind == kind]:
            size = round(1.4 * unit) if line.kind == "hint" else unit
            words = label(line.text, _COLOURS[line.kind], size, room, height // 2, centred=True)
            if bottom - words.height >= top:
                words.draw_on(image, (width - words.width) // 2, bottom - words.height)
                bottom -= words.height + margin // 2
        for line in _cues_among(lines):
            cue = label(line.text, _COLOURS[line.kind], unit, room, 3 * unit, centred=False)
            if top + cue.height <= bottom:
                cue.draw_on(image, margin, top)
                top += cue.height + margin // 2
        return image

    def _add_cue(self, kind: _Kind, candidate: Candidate, outcome: str, t: float) -> None:
        text = f"{candidate.seen or candidate.note.advice or candidate.note.text}  {candidate.score:.2f}  {outcome}"
        self._lines.append(_Line(kind, text, t, t + CUE_SECONDS, candidate.note.id))

    def _add_words(self, kind: _Kind, text: str, t: float) -> None:
        self._lines.append(_Line(kind, text, t, t + max(SHORTEST_SECONDS, 1 + len(text) / CHARS_PER_SECOND)))


def _cues_among(lines: list[_Line]) -> list[_Line]:
    """The latest word on each note. A chosen cue stays up, though it is held back as a repeat a second later."""
    chosen = {line.note: line for line in lines if line.kind == "chosen"}
    held = {line.note: line for line in lines if line.kind == "held" and line.note not in chosen}
    return [*chosen.values(), *held.values()][:MOST_CUES]
