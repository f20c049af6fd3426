"""CSV as spreadsheets save it: any delimiter, a title above the header, blank rows."""

import csv
import io
import itertools
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from egocue.core.errors import InputError
from egocue.core.text_files import Record

_DELIMITERS = ",;\t|"
_TITLE_LINES = 30


@dataclass(frozen=True, slots=True)
class Header:
    line: int
    """Its last, as a quoted name may hold a line break."""
    delimiter: str
    names: list[str]


def find_header(text: str, *wanted: set[str]) -> Header | None:
    """The first row near the top that has a column from each of the wanted sets."""
    top = [f"{line}\n" for line in text.split("\n", _TITLE_LINES)[:_TITLE_LINES]]
    for above, delimiter in itertools.product(range(len(top)), _DELIMITERS):
        reader = csv.reader(top[above:], delimiter=delimiter, skipinitialspace=True)
        with suppress(csv.Error):  # A cell too long for a name.
            names = _names(next(reader))
            if all(choices.intersection(names) for choices in wanted):
                return Header(above + reader.line_num, delimiter, names)
    return None


def table_records(text: str, header: Header, path: Path) -> Iterator[tuple[str, Record]]:
    named = [name for name in header.names if name]
    if len(set(named)) < len(named):
        raise InputError(f"{path}, line {header.line}: two columns have the same name")
    body = "".join(text.split("\n", header.line)[header.line :])
    reader = csv.reader(io.StringIO(body), delimiter=header.delimiter, skipinitialspace=True, strict=True)
    while True:
        place = f"{path}, line {header.line + reader.line_num + 1}"
        try:
            cells = next(reader, None)
        except csv.Error as error:
            raise InputError(f"{place}: not valid CSV ({error}); check its quotation marks") from None
        if cells is None:
            return
        if not "".join(cells).strip(" \t\xa0-:") or _names(cells) == header.names:
            continue
        if "".join(cells[len(header.names) :]).strip():
            raise InputError(f"{place}: more cells than the header has; put text with a {header.delimiter!r} in quotes")
        yield place, dict(zip(header.names, cells, strict=False))


def _names(cells: list[str]) -> list[str]:
    return [cell.strip().strip("\"'#\ufeff").strip().lower() for cell in cells]
