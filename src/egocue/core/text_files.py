"""The one place where users' text files are opened, decoded and parsed as JSON Lines."""

import codecs
import gzip
import json
import re
import unicodedata
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from egocue.core import limits
from egocue.core.errors import InputError

Record = dict[str, Any]

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\xa0\ufeff]")
_COLOUR = re.compile(r"\x1b\[[\d;]{0,40}m")
_SURROGATE = re.compile("[\ud800-\udfff]")


def read_text(path: Path) -> str:
    """The text of a plain or gzipped file, with `\\n` line ends, whatever it was saved as."""
    text = _decode(_read_bytes(path), path).replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")
    text = _COLOUR.sub("", text)
    for number, line in enumerate(text.split("\n"), 1):
        if len(line) > limits.LINE_CHARS:
            raise InputError(f"{path}, line {number}: longer than the limit of {limits.LINE_CHARS:,} characters")
    return text


def _read_bytes(path: Path) -> bytes:
    too_large = InputError(f"{path}: larger than the limit of {limits.FILE_BYTES >> 20} MiB; split it")
    try:
        if path.stat().st_size > limits.FILE_BYTES:
            raise too_large
        with path.open("rb") as file:
            stream = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
            data = bytearray()
            while chunk := stream.read(2**20):
                data += chunk
                if len(data) > limits.FILE_BYTES:
                    raise too_large
            return bytes(data)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{path}: the gzip data is damaged or cut off ({error})") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def _decode(data: bytes, path: Path) -> str:
    encoding = next((name for bom, name in _BOMS if data.startswith(bom)), None)
    head = data[:4096]
    if encoding is None and head.count(0) > len(head) // 4:
        encoding = "utf-16-le" if head[1::2].count(0) > head[::2].count(0) else "utf-16-be"
    try:
        text = data.decode(encoding or "utf-8-sig")
    except UnicodeDecodeError as error:
        # One bad byte in a file that is otherwise UTF-8 is damage: as Windows-1252, every accent would be garbled.
        damaged = encoding or not data.decode("utf-8", "ignore").isascii()
        text = data.decode("cp1252", "replace")
        if damaged and 0 not in head:
            line = data.count(b"\n", 0, error.start) + 1
            raise InputError(f"{path}, line {line}: not valid {encoding or 'UTF-8'}; save the file as UTF-8") from None
    if "\0" in text:
        raise InputError(f"{path}: not a text file")
    return text


def unpacked_name(path: Path) -> str:
    """In lower case and without .gz, so that it ends with the suffix of what it holds."""
    return path.name.lower().removesuffix(".gz")


def opens_as_json(text: str) -> bool:
    return bool(re.match(r'\s*(\[\s*)?\{\s*"', text))


def json_lines(text: str, path: Path) -> Iterator[tuple[str, Record]]:
    """Each object with its place, and its keys in lower case. An array and indented objects are read as well."""
    decoder, between = json.JSONDecoder(), re.compile(r"[\s,\ufeff]*")
    stripped = text.strip()
    if stripped.startswith("[") and stripped.endswith("]"):
        text = text.replace("[", " ", 1).rstrip()[:-1]
    position, line = 0, 1
    while (gap := between.match(text, position)) and (start := gap.end()) < len(text):
        line += text.count("\n", position, start)
        place = f"{path}, line {line}"
        try:
            value, position = decoder.raw_decode(text, start)
            too_deep = _deeper_than(value, limits.JSON_DEPTH)
        except RecursionError:
            too_deep = True
        except ValueError as error:
            raise InputError(f"{place}: not valid JSON ({getattr(error, 'msg', error)})") from None
        if too_deep:
            raise InputError(f"{place}: nested deeper than the limit of {limits.JSON_DEPTH} levels")
        if not isinstance(value, dict):
            raise InputError(f"{place}: expected a JSON object, in braces")
        line += text.count("\n", start, position)
        yield place, {key.strip().lower(): item for key, item in value.items()}


def write_json_lines(path: Path, records: Iterable[Record]) -> None:
    path.write_text("".join(f"{json.dumps(record)}\n" for record in records), encoding="utf-8")


def printable(text: str) -> str:
    """With all that a terminal would act on, or hide, spelt out. Lines and tabs stay."""
    return "".join(c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in text)


def _deeper_than(value: object, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    children = value.values() if isinstance(value, dict) else value
    return levels == 0 or any(_deeper_than(child, levels - 1) for child in children)


def clean_text(text: object, place: str, limit: int = limits.ENTRY_CHARS) -> str:
    """Text fit to store and to print: composed, trimmed, and free of the control codes that drive terminals."""
    if text is not None and not isinstance(text, str):
        raise InputError(f"{place}: the text must be a string, not {type(text).__name__}")
    text = _SURROGATE.sub("\ufffd", _CONTROL.sub(" ", _COLOUR.sub("", text or "")))
    text = unicodedata.normalize("NFC", text).strip()
    if not text:
        raise InputError(f"{place}: the text is missing or empty")
    if len(text) > limit:
        raise InputError(f"{place}: the text has {len(text):,} characters, and the limit is {limit:,}")
    return text
