"""Reads a plain or Markdown recipe. Each numbered step needs the one before, unless it opens with "meanwhile"."""

import re
from pathlib import Path

from egocue.core.errors import InputError
from egocue.core.text_files import Record

TITLE_CHARS = 100

_NUMBERED = re.compile(
    r"[\s>#*_-]*(?:step\s*(\d+)\b[*_]*\s*[.):\u2013\u2014-]?"
    r"|\(?(\d+)[*_]*(?:[.:](?!\d)|\)|\s+[\u2013\u2014-]\s|\t))[*_]*\s*(.*)",
    re.I,
)
_BULLET = re.compile(r"\s*[-*+\u2022]\s+(?:\[[ xX]\]\s*)?(.*)")
_LABELLED = re.compile(r"[\s>*_-]*(title|name|when|unless|warning|caution)[*_]*\s*:[*_]*\s*(.+)", re.IGNORECASE)
_HEADING = re.compile(
    r"(ingredients|equipment|method|directions|instructions|steps|preparation|notes|tips)(?: \([^()]*\))?:?"
    r"|([^\W\d][\w ]{0,30}):",
    re.IGNORECASE,
)
_NO_STEPS = re.compile(r"ingredient|you.{0,6} need|equipment|tools|materials|parts|notes?$|tips?$", re.IGNORECASE)
_OF_STEPS = re.compile(r"method|directions|instructions|steps|preparation", re.IGNORECASE)
_PART = re.compile(r"for the ", re.IGNORECASE)
"""Such a heading divides the section that it stands in."""
_OPTIONAL = re.compile(r"^optional(?:ly)?\b[:,]?\s*|\s?\(optional\)", re.IGNORECASE)
_BESIDE = re.compile(r"meanwhile|in the meantime|at the same time|while ", re.IGNORECASE)


def recipe_record(text: str, path: Path) -> Record:
    """In the form of a procedure's JSON. Without numbers, bullets are the steps."""
    lines = _with_steps_heading(text.split("\n"))
    for item in (_NUMBERED, _BULLET):
        record, texts = _read(lines, item)
        if texts:
            return record | {"steps": _chained([_plain(words) for words in texts])}
    raise InputError(f'{path}: found no steps; number them "1. ...", "2. ...", or give JSON or YAML')


def _with_steps_heading(lines: list[str]) -> list[str]:
    """Steps often follow the ingredients under no heading of their own. They start where the numbers start afresh."""
    if any(_OF_STEPS.fullmatch(_heading(line)) for line in lines):
        return lines
    in_aside, above, starts = False, "", list[int]()
    for at, line in enumerate(lines):
        if numbered := _NUMBERED.fullmatch(line):
            if not in_aside:
                break
            if (number := numbered[1] or numbered[2]) == "1" and above not in ("", "1"):
                starts.append(at)
                if above != "text":  # After a line such as "Serves two", these may still be the ingredients.
                    break
            above = number
        elif words := _heading(line):
            if starts:
                break
            if not _PART.match(words):
                in_aside, above = bool(_NO_STEPS.match(words)), ""
        elif re.search(r"\w", line):
            above = "bullet" if _BULLET.fullmatch(line) else "text"
    return [*lines[: starts[-1]], "Steps:", *lines[starts[-1] :]] if starts else lines


def _heading(line: str) -> str:
    if line.lstrip().startswith("#"):
        return _plain(line.strip().strip("#: \t"))
    found = None if _BULLET.fullmatch(line) else _HEADING.fullmatch(_plain(line.strip()))
    return (found[1] or found[2]).strip() if found else ""


def _read(lines: list[str], item: re.Pattern[str]) -> tuple[Record, list[str]]:
    record: Record = {"unless": [], "warnings": []}
    texts, takes_steps, is_open = list[list[str]](), True, False
    for line in lines:
        if labelled := _LABELLED.fullmatch(line):
            label, words, is_open = labelled[1].lower(), _plain(labelled[2]), False
            if label in ("warning", "caution"):
                record["warnings"].append({"text": words, "step": len(texts) or None})
            elif label == "unless":
                record["unless"].append(words)
            else:
                record["when" if label == "when" else "name"] = words
        elif found := item.fullmatch(line):
            texts += [[found.groups()[-1]]] if (is_open := takes_steps) else []
        elif not re.search(r"\w", line):
            # "Step 1" may stand above its text.
            is_open = is_open and texts[-1] == [""]
        elif words := _heading(line):
            is_open = False
            takes_steps = takes_steps if _PART.match(words) else not _NO_STEPS.match(words)
            if takes_steps and not (texts or _OF_STEPS.fullmatch(words)):
                record.setdefault("name", words)
        elif is_open:
            texts[-1].append(line.strip())
        elif takes_steps and not texts and len(line) <= TITLE_CHARS:
            record.setdefault("name", _plain(line))
    return record, [" ".join(parts) for parts in texts]


def _chained(texts: list[str]) -> list[Record]:
    steps, before, open_ends = [], list[int](), list[int]()
    for number, text in enumerate(texts, 1):
        if not (open_ends and _BESIDE.match(text)):
            before, open_ends = open_ends, []
        open_ends.append(number)
        plain = _OPTIONAL.sub("", text)
        steps.append({"id": number, "text": plain, "needs": before, "optional": plain != text})
    return steps


def _plain(markdown: str) -> str:
    unlinked = re.sub(r"!?\[([^\[\]]*)\]\([^)\[]*\)", r"\1", markdown)
    unbolded = re.sub(r"\*\*|__|`", "", unlinked)
    return re.sub(r"(?<!\w)([*_])(?=\S)([^*_]++)(?<=\S)\1(?!\w)", r"\2", unbolded).strip(" \t*_")
