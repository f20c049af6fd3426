"""Reads a phrase such as "every other Friday at half six" into its parts."""

import re
from dataclasses import replace
from datetime import date

from egocue.core.times import DateOrder
from egocue.memory_graph.when.days import read_day
from egocue.memory_graph.when.parts import UnclearTimeError, When, Words
from egocue.memory_graph.when.periods import read_offset, read_recurrence
from egocue.memory_graph.when.spelling import plain
from egocue.memory_graph.when.times_of_day import read_time_of_day

_CORRECTION = re.compile(r",? (?:no(?: wait)?|sorry|i mean|make (?:it|that)|or rather)\b,?")


def read_when(phrase: str, today: date, order: DateOrder | None = None) -> When:
    """A slip that the speaker corrects ("at five, no, six") counts as corrected."""
    when = When()
    for said in _CORRECTION.split(plain(phrase)):
        when = completed(_read(said, today, order), when)
    return when


def completed(new: When, old: When) -> When:
    """The new words, with what they leave out taken from the old: "pm" after "tomorrow at seven"."""
    if new.offset is not None:
        return new
    if not new.has_day:
        new = replace(new, weekdays=old.weekdays, nth=old.nth, week=old.week, offset=old.offset)
        new = replace(new, is_elapsed=old.is_elapsed)
        new = replace(new, year=old.year, month=old.month, day=old.day, doubt="" if old.every else old.doubt)
    if not new.hours:
        keeps_hours = not new.part or all(hour.is_open for hour in old.hours)
        new = replace(new, hours=old.hours if keeps_hours else (), part=new.part or old.part)
    return new if new.every else replace(new, every=old.every, unit=old.unit, part=new.part or old.part)


def _read(text: str, today: date, order: DateOrder | None) -> When:
    words, when = Words(text), When()
    ends_day = words.has(r"end of (?!(?:the |this |next |every |each )?(?:week|month|year))") and not words.has(r"\d+")
    read_recurrence(words, when)
    read_offset(words, when)
    read_day(words, when, today, order)
    if words.has(r"\d+th"):
        when.doubt = when.doubt or "I can take one date at a time. Which comes first?"
    try:
        read_time_of_day(words, when, ends_day=ends_day and when.day >= 0)
    except UnclearTimeError as error:
        when.fault = str(error)
    return when
