"""How many future dates, times and recurrences of Recognizers-Text's English cases resolve correctly.

The subset: sentences with a reference time and exactly one expression, which is a time, a recurrence, or a date (with
or without a time) that has a reading after that reference. Each expression is put into a request and told to egocue.
It is right if the reminder is set for the first reading after the reference, or recurs as the expected TIMEX says.
"""

import argparse
import itertools
import json
import re
import tempfile
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from pathlib import Path

from dateutil.relativedelta import relativedelta

from egocue import Assistant, Settings
from egocue.cli.terminal import progress
from egocue.models.suite import Models

SETTINGS = Settings(timezone="UTC", intents={"date_order": "mdy"})
PARTS_OF_DAY = {"MO": range(5, 12), "AF": range(12, 17), "EV": range(17, 22), "NI": range(20, 24)}
OCCURRENCES = 8


@dataclass(frozen=True)
class Case:
    words: str
    now: datetime
    kind: str
    expected: datetime | str
    is_ambiguous: bool
    """It has several readings after `now`, such as a.m. and p.m."""
    held_out: bool


def cases(path: Path) -> Iterator[Case]:
    for item in json.loads(path.read_text(encoding="utf-8-sig")):
        if len(item["Results"]) != 1 or "Context" not in item:
            continue
        [result], now = item["Results"], datetime.fromisoformat(item["Context"]["ReferenceDateTime"][:19])
        kind = result.get("TypeName", result.get("Typename")).rpartition(".")[2]
        if kind not in ("date", "datetime", "time", "set") or not result.get("Resolution"):
            continue
        values = result["Resolution"]["values"]
        if readings := [values[0]["timex"]] if kind == "set" else sorted(set(future(values, kind, now))):
            words = item["Input"][result["Start"] : result["End"] + 1]
            yield Case(words, now, kind, readings[0], len(readings) > 1, zlib.crc32(item["Input"].encode()) % 2 == 1)


def future(values: list[dict], kind: str, now: datetime) -> Iterator[datetime]:
    for value in (value["value"] for value in values if value.get("value", "not resolved") != "not resolved"):
        if kind == "time":
            today = datetime.combine(now.date(), time.fromisoformat(value))
            yield today if today > now else today + timedelta(1)
        elif (reading := datetime.fromisoformat(value)) > now:
            yield reading


def recurs_as(timex: str, times: list[datetime]) -> bool:
    days = [moment.date() for moment in times]

    def apart(step: relativedelta) -> bool:
        return all(abs(days[0] + step * n - day).days <= (3 if step.months else 0) for n, day in enumerate(days))

    if period := re.fullmatch(r"P([\d.]+)(WE|WD|[DWMY])", timex):
        count, unit = float(period[1]), period[2]
        if unit == "WD":
            return {day.weekday() for day in days} == set(range(5))
        if unit == "WE":
            return all(day.weekday() >= 5 for day in days) and apart(relativedelta(weeks=int(count))) | (count == 1)
        steps = {"D": relativedelta(days=1), "W": relativedelta(weeks=1), "M": relativedelta(months=1)}
        return apart(relativedelta(months=int(12 * count)) if unit == "Y" else steps[unit] * int(count))
    day, _, hour = timex.partition("T")
    if weekday := re.fullmatch(r"XXXX-WXX-(\d|WE)", day):
        right_day = all(str(d.isoweekday()) in weekday[1].replace("WE", "67") for d in days)
    else:
        right_day = all(d.day == int(day[-2:]) for d in days) if day else apart(relativedelta(days=1))
    if hour in PARTS_OF_DAY:
        return right_day and all(moment.hour in PARTS_OF_DAY[hour] for moment in times)
    return right_day and (not hour or all(moment.time() == time.fromisoformat(hour) for moment in times))


def outcome(case: Case, models: Models) -> tuple[str, str]:
    with tempfile.TemporaryDirectory() as home, Assistant(home, settings=SETTINGS, models=models) as assistant:
        understood = assistant.tell(f"Remind me to water the plants {case.words}", case.now)
        states = list(assistant.memory.book.as_of(None).values())
    said = f"{understood.summary} {understood.question or ''}"
    if understood.question:
        return "asked", said
    if len(states) != 1 or not states[0].due:
        return "wrong", said
    due, clocks = states[0].due.replace(tzinfo=None), states[0].condition.clocks
    if isinstance(case.expected, str):
        each = (itertools.islice(clock.after(case.now.replace(tzinfo=UTC), UTC), OCCURRENCES) for clock in clocks)
        times = sorted(itertools.chain(*each))[:OCCURRENCES]
        right = len(times) == OCCURRENCES and recurs_as(case.expected, times)
    else:
        same = due.date() == case.expected.date() if case.kind == "date" else due == case.expected
        right = same and not states[0].condition.recurs
    return "right" if right else "wrong", said


def summary(count: Counter) -> str:
    shares = (f"{name} {count[name] / count.total():.1%} ({count[name]})" for name in ("right", "asked", "wrong"))
    return f"{count.total()} expressions: {', '.join(shares)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--open-half", action="store_true", help="run the open half only, and show its failures")
    options = parser.parse_args()
    chosen = [
        case for case in cases(options.folder / "DateTimeModel.json") if not (options.open_half and case.held_out)
    ]
    models, halves = Models(SETTINGS.models), defaultdict(Counter)
    for done, case in enumerate(chosen, 1):
        result, said = outcome(case, models)
        for half in ("held-out half" if case.held_out else "open half", "both halves"):
            for subset in ["All"] + ["One reading only"] * (not case.is_ambiguous):
                halves[subset, half][result] += 1
        if options.open_half and result != "right":
            print(f"{result}: {case.words!r} on {case.now:%a %F %R}, expected {case.expected}. {said}")
        progress("Expressions", done, len(chosen))
    for (subset, half), count in sorted(halves.items()):
        print(f"{subset}, {half}: {summary(count)}")


if __name__ == "__main__":
    main()
