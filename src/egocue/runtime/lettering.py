"""Text as a label on a dark box. It is laid out once, and is then cheap to put on each frame."""

import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache

import cv2
import numpy as np
from PIL import Image as Pillow
from PIL import ImageDraw, ImageFont
from PIL.ImageFont import FreeTypeFont

from egocue.core.memories import Image

Colour = tuple[int, int, int]

FONT_FILES = (
    *("DejaVuSans.ttf", "NotoSans-Regular.ttf", "LiberationSans-Regular.ttf", "Arial Unicode.ttf", "arial.ttf"),
    *("NotoSansCJK-Regular.ttc", "wqy-microhei.ttc", "DroidSansFallbackFull.ttf", "msyh.ttc"),
)
"""Pillow looks for them among the system's fonts. Its own font has little more than ASCII."""
_SMALLEST_SIZE = 10
_MOST_CHARS = 600
_SEEN_THROUGH = 0.3


@dataclass(frozen=True, slots=True)
class Label:
    ink: Image
    """The letters, on black."""

    @property
    def height(self) -> int:
        return int(self.ink.shape[0])

    @property
    def width(self) -> int:
        return int(self.ink.shape[1])

    def draw_on(self, image: Image, left: int, top: int) -> None:
        box = image[top : top + self.height, max(0, left) : left + self.width]
        if box.size:
            box[:] = cv2.addWeighted(box, _SEEN_THROUGH, self.ink[: box.shape[0], : box.shape[1]], 1.0, 0.0)


@lru_cache(maxsize=32)
def label(text: str, colour: Colour, size: int, width: int, height: int, *, centred: bool) -> Label:
    """The text is wrapped to the width. For the height it is made smaller, and as a last resort cut short."""
    text = unicodedata.normalize("NFC", text[:_MOST_CHARS])
    file = _file_for(text)
    text = "".join(_drawable(file, letter) for letter in text)
    while True:
        font, pad, pitch = _font(file, size), size // 4, round(1.25 * size)
        lines, most = _wrapped(text, font, width - 4 * pad), max(1, (height - 2 * pad) // pitch)
        if len(lines) <= most or size <= _SMALLEST_SIZE:
            break
        size = max(_SMALLEST_SIZE, size * 7 // 8)
    if len(lines) > most:
        lines = [*lines[: most - 1], lines[most - 1][:-3] + "..."]
    lengths = [font.getlength(line) for line in lines]
    ink = Pillow.new("RGB", (round(max(lengths)) + 4 * pad, len(lines) * pitch + 2 * pad))
    for row, (line, length) in enumerate(zip(lines, lengths, strict=True)):
        left = (ink.width - length) / 2 if centred else 2 * pad
        ImageDraw.Draw(ink).text((left, pad + (row + 0.5) * pitch), line, colour, font, anchor="lm")
    return Label(np.asarray(ink))


def font_for(text: str, size: int) -> FreeTypeFont:
    return _font(_file_for(text), size)


def _file_for(text: str) -> str | None:
    return min(_installed_fonts(), key=lambda file: sum(not _has_letter(file, letter) for letter in set(text)))


def _wrapped(text: str, font: FreeTypeFont, width: int) -> list[str]:
    lines = [""]
    for word in text.split(" "):
        if font.getlength(joined := f"{lines[-1]} {word}".lstrip()) <= width:
            lines[-1] = joined
        elif font.getlength(word) <= width:
            lines.append(word)
        else:  # A URL, or a script that has no spaces.
            for letter in f" {word}" if lines[-1] else word:
                if font.getlength(lines[-1] + letter) > width:
                    lines.append("")
                lines[-1] += letter
    return lines


def _drawable(file: str | None, letter: str) -> str:
    """A letter without its accent reads better than an empty box."""
    if letter.isspace():
        return " "
    plain = unicodedata.normalize("NFKD", letter)[0]
    return letter if _has_letter(file, letter) or not _has_letter(file, plain) else plain


@cache
def _installed_fonts() -> tuple[str | None, ...]:
    """None stands for Pillow's own."""
    found = []
    for name in FONT_FILES:
        with suppress(OSError):
            found.append(str(ImageFont.truetype(name).path))
    return (*found, None)


@lru_cache(maxsize=32)
def _font(file: str | None, size: int) -> FreeTypeFont:
    font = ImageFont.truetype(file, size) if file else ImageFont.load_default(size)
    assert isinstance(font, FreeTypeFont)
    return font


@lru_cache(maxsize=4096)
def _has_letter(file: str | None, letter: str) -> bool:
    """A font draws all that it lacks alike, and none has U+FFFF."""
    font = _font(file, 16)
    return letter.isspace() or bytes(font.getmask(letter)) != bytes(font.getmask("\uffff"))
