"""A procedure as a picture, in SVG or PNG: each step below those that it needs."""

import io
import math
import textwrap
from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from statistics import fmean
from xml.etree import ElementTree

from egocue.core.errors import InputError
from egocue.core.procedures import Procedure, Step

Point = tuple[float, float]

WIDTH, LANE, GAP, PITCH, PAD, TOP = 210, 10, 44, 17, 9, 56
COLUMNS, MOST_LINES, SIZE = 26, 5, 13
INK, FAINT, FILL, OPTIONAL_FILL, WARNING = "#1f2937", "#b6bcc6", "#dbeafe", "#f3f4f6", "#b45309"


@dataclass(frozen=True, slots=True)
class Box:
    left: float
    top: float
    height: float
    fill: str
    lines: list[tuple[str, str]]
    """Each with its colour."""


@dataclass(frozen=True, slots=True)
class Drawing:
    title: str
    size: tuple[int, int]
    boxes: list[Box]
    arrows: list[tuple[list[Point], str]]


def draw(procedure: Procedure, path: Path) -> None:
    if (render := {".svg": _svg, ".png": _png}.get(path.suffix.lower())) is None:
        raise InputError(f"{path}: the picture is written as .svg or .png")
    path.write_bytes(render(_laid_out(procedure)))


def _laid_out(procedure: Procedure) -> Drawing:
    """An arrow that passes a row gets a lane in it, so that it crosses no box."""
    depth = dict[str, int]()
    for step in procedure.in_order:
        depth[step.id] = max((depth[need] + 1 for need in step.needs), default=0)
    for step in reversed(procedure.in_order):
        depth[step.id] = min((depth[b] - 1 for a, b in procedure.edges if a == step.id), default=depth[step.id])
    rows, above = defaultdict[int, list[object]](list), defaultdict[object, list[object]](list)
    chains = {(a, b): [a, *((a, b, row) for row in range(depth[a] + 1, depth[b])), b] for a, b in procedure.edges}
    for step in procedure.in_order:
        rows[depth[step.id]].append(step.id)
    for (need, _), chain in chains.items():
        for level, (upper, lower) in enumerate(pairwise(chain), depth[need] + 1):
            above[lower].append(upper)
            rows[level] += [] if isinstance(lower, str) else [lower]

    def breadth(item: object) -> float:
        return (WIDTH if isinstance(item, str) else LANE) + GAP / 2

    whole = max(2 * WIDTH, *(sum(map(breadth, row)) for row in rows.values())) + GAP / 2
    centres, spans, boxes, top = dict[object, float](), dict[object, tuple[float, float]](), [], float(TOP)
    for row in (rows[number] for number in sorted(rows)):
        row.sort(key=lambda item: fmean([centres[upper] for upper in above[item]] or [whole]))
        texts = {item: _lines(procedure.by_id[item], procedure) for item in row if isinstance(item, str)}
        height, left = 2 * PAD + PITCH * max(map(len, texts.values()), default=0), (whole - sum(map(breadth, row))) / 2
        for item in row:
            centres[item], spans[item], left = left + breadth(item) / 2, (top, top + height), left + breadth(item)
        for key, lines in texts.items():
            fill = OPTIONAL_FILL if procedure.by_id[key].optional else FILL
            boxes.append(Box(centres[key] - WIDTH / 2, top, height, fill, lines))
        top += height + GAP
    arrows = [
        ([(centres[item], y) for item in chain for y in spans[item]][1:-1], INK if procedure.is_firm(*edge) else FAINT)
        for edge, chain in chains.items()
    ]
    return Drawing(
        textwrap.shorten(procedure.name, int(whole / 10), placeholder="..."),
        (round(whole), round(top - GAP / 2)),
        boxes,
        arrows,
    )


def _lines(step: Step, procedure: Procedure) -> list[tuple[str, str]]:
    notes = [*([f"by {step.actor}"] if step.actor else []), *(["optional"] if step.optional else [])]
    parts = [(step.text + (f" ({', '.join(notes)})" if notes else ""), INK)]
    parts += [(f"! {warning.text}", WARNING) for warning in procedure.warnings if warning.step == step.id][:2]
    return [
        (line, colour)
        for text, colour in parts
        for line in textwrap.wrap(text, COLUMNS, max_lines=MOST_LINES, placeholder="...")
    ]


def _head(points: list[Point]) -> list[Point]:
    (x0, y0), (x, y) = points[-2:]
    angle = math.atan2(y - y0, x - x0)
    return [(x, y), *((x - 9 * math.cos(angle + turn), y - 9 * math.sin(angle + turn)) for turn in (-0.4, 0.4))]


def _svg(drawing: Drawing) -> bytes:
    width, height = map(str, drawing.size)
    root = ElementTree.Element("svg", xmlns="http://www.w3.org/2000/svg", width=width, height=height)

    def add(tag: str, text: str | None = None, **attributes: object) -> None:
        named = {name.replace("_", "-"): str(value) for name, value in attributes.items()}
        ElementTree.SubElement(root, tag, named).text = text and text.translate({0xFFFE: None, 0xFFFF: None})

    add("rect", width=width, height=height, fill="white")
    add("text", drawing.title, x=GAP / 2, y=TOP * 0.6, font_family="sans-serif", font_size=SIZE + 4, fill=INK)
    for points, colour in drawing.arrows:
        add("polyline", points=" ".join(f"{x:.0f},{y:.0f}" for x, y in points), fill="none", stroke=colour)
        add("polygon", points=" ".join(f"{x:.1f},{y:.1f}" for x, y in _head(points)), fill=colour)
    for box in drawing.boxes:
        add("rect", x=box.left, y=box.top, width=WIDTH, height=box.height, rx=6, fill=box.fill, stroke=FAINT)
        for row, (line, colour) in enumerate(box.lines):
            place = {"x": box.left + PAD, "y": box.top + PAD + PITCH * (row + 0.75)}
            add("text", line, font_family="sans-serif", font_size=SIZE, fill=colour, **place)
    content: bytes = ElementTree.tostring(root, encoding="utf-8")
    return content


def _png(drawing: Drawing) -> bytes:
    from PIL import Image, ImageDraw

    from egocue.runtime.lettering import font_for

    scale = 2 if math.prod(drawing.size) < 8e6 else 1
    picture, file = Image.new("RGB", (scale * drawing.size[0], scale * drawing.size[1]), "white"), io.BytesIO()
    pen = ImageDraw.Draw(picture)

    def scaled(*points: Point) -> list[Point]:
        return [(scale * x, scale * y) for x, y in points]

    def write(text: str, at: Point, size: int, colour: str) -> None:
        pen.text(scaled(at)[0], text, colour, font_for(text, scale * size), anchor="ls")

    write(drawing.title, (GAP / 2, TOP * 0.6), SIZE + 4, INK)
    for points, colour in drawing.arrows:
        pen.line(scaled(*points), colour, scale)
        pen.polygon(scaled(*_head(points)), colour)
    for box in drawing.boxes:
        pen.rounded_rectangle(
            scaled((box.left, box.top), (box.left + WIDTH, box.top + box.height)), 6 * scale, box.fill, FAINT
        )
        for row, (line, colour) in enumerate(box.lines):
            write(line, (box.left + PAD, box.top + PAD + PITCH * (row + 0.75)), SIZE, colour)
    picture.save(file, "PNG")
    return file.getvalue()
