"""Settings and strategies that the property tests share.

They run the same examples each time. `EGOCUE_EXPLORE=50 pytest ...` tries fifty times as many, and new ones.
"""

import gzip
import os
import time
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

from egocue.core.errors import InputError

_EXPLORE = int(os.environ.get("EGOCUE_EXPLORE", 0))
QUICK_SECONDS = 2.0
LONG_RUN = 100_000
"""So many of one character take a linear reader a moment, and a quadratic one far over `QUICK_SECONDS`."""


def seeded(examples):
    return settings(
        max_examples=examples * (_EXPLORE or 1),
        derandomize=not _EXPLORE,
        database=None,
        deadline=None,
        report_multiple_bugs=False,
        suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
    )


@contextmanager
def quickly():
    """Counts this thread's own time, so a busy machine does not fail it."""
    start = time.thread_time()
    yield
    assert time.thread_time() - start < QUICK_SECONDS


def read_or_refuse(read, path, content):
    """What `read` makes of the content, or None if it refuses it and names the file."""
    path.write_bytes(content)
    with quickly():
        try:
            return read(path)
        except InputError as error:
            assert str(error).startswith(str(path))
            return None


_WORDS = ["kettle", "the", "lid", "café", "Bo's", "180", "1.5", "2,5", "salt & pepper", "a;b", "x|y", 'a 5" pan']
_WORDS += ["(hot)", "{left}", "“so”", "€3", "20°C", "and,", "C:\\temp", "a < b", "c > d", "10%", "e.g.", "#2"]
_WORDS += ["Δημήτρης", "東京", "🙂"]


def sentences():
    """They open with a word, and so not with a date, a time or a bullet."""
    rest = st.lists(st.sampled_from(_WORDS), max_size=4)
    return st.builds(lambda verb, words: " ".join([verb, *words]), st.sampled_from(["Fill", "moved", "Öl"]), rest)


@st.composite
def saved(draw, text):
    """The text in any encoding that can hold it, with any line ends, and perhaps gzipped."""
    encoding = draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]))
    text = (text + draw(st.sampled_from(["", "\n", "\n\n"]))).replace("\n", draw(st.sampled_from(["\n", "\r\n", "\r"])))
    try:
        data = text.encode(encoding)
    except UnicodeEncodeError:
        data = text.encode()
    return gzip.compress(data, mtime=0) if draw(st.booleans()) else data


_SCRAPS = [*"\"'{}[]<>,;:|#*-_.&!?%\\/ \t\n\r\0", "\n\n", "-->", "null", "true", "NaN", "1e999", "-1", "9" * 30, "[]"]
_SCRAPS += [
    "{}",
    "\\ud800",
    "\\U99999999",
    "\a",
    "\ufeff",
    "\x85",
    "\u2028",
    "\u0130",
    "\u017f",
    "\u0663",
    "²",
    "&a ",
    "*a",
]


@st.composite
def damaged(draw, texts):
    """A valid file with a few pieces put in, cut out or doubled, and perhaps some bytes spoilt; or any bytes."""
    if draw(st.integers(0, 9)) == 9:
        return draw(st.sampled_from([b"", b"\x1f\x8b", b"\xff\xfe", b"\xff\xfe\0\0"])) + draw(st.binary())
    text, chance = draw(st.sampled_from(texts)), draw(st.randoms(use_true_random=True))
    for _ in range(chance.randint(1, 3)):
        start = chance.randint(0, len(text))
        end = start + chance.choice([0, 0, 1, 3, 12, 60])
        text = text[:start] + chance.choice([*_SCRAPS, "", text[start:end] * 2]) + text[end:]
    data = draw(saved(text))
    if chance.random() < 0.2:
        at = chance.randint(0, len(data))
        data = data[:at] + chance.choice([b"", chance.randbytes(1) + data[at + 1 :]])
    return data


_CHANGES = {
    "Europe/Berlin": ["2026-03-29 01:00", "2026-10-25 01:00"],
    "America/New_York": ["2026-03-08 07:00", "2026-11-01 06:00"],
    "America/Havana": ["2026-03-08 05:00", "2026-11-01 05:00"],  # At midnight.
    "Australia/Lord_Howe": ["2026-04-04 15:00", "2026-10-03 15:30"],  # By half an hour.
    "Asia/Kathmandu": ["2026-12-31 18:15", "2028-02-28 18:15"],  # None, but a new year and a leap day.
    "Pacific/Kiritimati": ["2026-12-31 10:00", "2028-02-28 10:00"],
}


@st.composite
def moments(draw):
    """A whole minute in UTC, and a zone. Most lie near a change of its clocks."""
    name = draw(st.sampled_from(list(_CHANGES)))
    change = datetime.fromisoformat(draw(st.sampled_from(_CHANGES[name]))).replace(tzinfo=UTC)
    reach = draw(st.sampled_from([90, 2 * 24 * 60, 400 * 24 * 60]))
    return change + timedelta(minutes=draw(st.integers(-reach, reach))), ZoneInfo(name)
