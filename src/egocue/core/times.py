"""Times as people write them, turned into UTC, and back into the wearer's local time."""

import os
import re
import warnings
from collections.abc import Iterable
from datetime import UTC, datetime, tzinfo
from typing import Literal

import tzlocal
from dateutil import parser, tz

from egocue.core.errors import InputError

Time = datetime | str
DateOrder = Literal["dmy", "mdy"]

_NUMERIC_DATE = re.compile(r"(?<![\d:./-])(\d{1,2})([./ -]) ?(\d{1,2})\2 ?(\d{4}|(?<!\d )\d{2})(?![\d:])")
_EPOCH = re.compile(r"\d{9,13}([.,]\d+)?")
_FIGURES = re.compile(r"^((?:19|20)\d\d[01]\d[0-3]\d)(\d{4}|\d{6})$")
"""202603061611 is a date and a time. As milliseconds it would be in 1976."""
_DOTTED_SECONDS = re.compile(r"((?:\d{4}|\d[./-]\d+[./-]\d)\S* (?:at )?\d\d?)\.(\d\d)\.(\d\d)(?![\d.])", re.IGNORECASE)
_DOTTED_CLOCK = re.compile(r"(?<=\s)(\d{1,2})\.(\d\d)(?=\s*([ap]\.?m\.?)? ?(Z|UTC|GMT)?([+-][\d:]+)?$)", re.IGNORECASE)
_YEARS = range(1900, 2200)


def system_zone() -> tzinfo:
    if zone := tz.gettz(os.environ["TZ"]) if os.environ.get("TZ") else None:
        # dateutil reads the sign in a POSIX zone such as UTC+3 the other way round from the C library.
        return tz.tzlocal() if isinstance(zone, tz.tzstr) else zone
    try:
        return tzlocal.get_localzone()
    except (KeyError, ValueError, OSError):
        return tz.tzlocal()


def to_utc(time: datetime, zone: tzinfo) -> datetime:
    """A time without an offset is taken as local."""
    return (time if time.tzinfo else time.replace(tzinfo=zone)).astimezone(UTC)


def local_iso(time: datetime, zone: tzinfo) -> str:
    """Local ISO 8601. The offset is shown only in the hour that repeats when the clocks go back."""
    local = time.astimezone(zone)
    return (local if tz.datetime_ambiguous(local) else local.replace(tzinfo=None)).isoformat()


def settle_date_order(stamps: Iterable[object]) -> DateOrder | None:
    """The order of day and month that all of a file's dates allow, if they allow just one."""
    orders: set[DateOrder] = set()
    for stamp in stamps:
        if match := _NUMERIC_DATE.search(str(stamp)):
            first, second = int(match[1]), int(match[3])
            if first > 12 >= second:
                orders.add("dmy")
            elif second > 12 >= first:
                orders.add("mdy")
    return orders.pop() if len(orders) == 1 else None


def parse_time(stamp: object, zone: tzinfo, place: str, order: DateOrder | None = None) -> datetime:
    """A full date, with or without a time of day, as UTC. Nothing that is left out or ambiguous is guessed."""
    text = " ".join(str(stamp).split())
    if stamp is None or not text:
        raise InputError(f"{place}: the time is missing")
    try:
        time = _parse(text, place, order)
        if time.year in _YEARS:
            return to_utc(time, zone)
    except (ValueError, ArithmeticError, OSError, parser.UnknownTimezoneWarning):
        pass
    raise InputError(f"{place}: cannot read {text[:60]!r} as a time; write it like 2026-03-06 16:11")


def _parse(text: str, place: str, order: DateOrder | None) -> datetime:
    if len(text) > 80:
        raise ValueError(text)
    text = _FIGURES.sub(r"\1T\2", text)
    if _EPOCH.fullmatch(text):
        seconds = float(text.replace(",", "."))
        return datetime.fromtimestamp(seconds / 1000 if seconds > 1e11 else seconds, UTC)
    text = _DOTTED_CLOCK.sub(r"\1:\2", _DOTTED_SECONDS.sub(r"\1:\2:\3", text))
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        pass
    text = _NUMERIC_DATE.sub(lambda match: _iso_date(match, place, order), text)
    text = re.sub(r"(?i)\b(?:GMT|UTC) ?(?=[+-]\d)", "", text)  # dateutil would flip the sign of GMT+2
    text = re.sub(r"(?i)(?<![a-z])([ap])\.m\b\.?", r"\1m", text)  # It would take the M of P.M. for a zone.
    text = re.sub(r"(?<=[+-]\d{4}) \(.*\)$", "", text)  # JavaScript adds the zone's name.
    with warnings.catch_warnings():
        warnings.simplefilter("error", parser.UnknownTimezoneWarning)
        # A part that the text leaves out comes from the default, so two defaults show whether it has them all.
        first, second = (parser.parse(text, default=datetime(2000 + 4 * n, n, n)) for n in (1, 3))
    if first != second:
        raise ValueError(text)
    return first


def _iso_date(match: re.Match[str], place: str, order: DateOrder | None) -> str:
    first, second, year = int(match[1]), int(match[3]), int(match[4])
    order = order or ("dmy" if match[2] == "." or first == second else settle_date_order([match[0]]))
    if order is None and max(first, second) <= 12:
        raise InputError(
            f"{place}: {match[0]} could be day first or month first; "
            "write it as year-month-day, or ingest with --date-order dmy or --date-order mdy"
        )
    day, month = (first, second) if order == "dmy" else (second, first)
    if year < 100:
        year += 2000 if year < 70 else 1900
    return datetime(year, month, day).date().isoformat()
