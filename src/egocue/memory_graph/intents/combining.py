"""What a condition becomes when later words bring another."""

from dataclasses import replace

from egocue.core.intents import Condition


def moved(old: Condition, new: Condition) -> Condition:
    """A new occasion replaces the old. Days and hours stay, unless they would contradict a new clock."""
    provisos = new.provisos or old.provisos
    if new.clocks and not any(clock.every for clock in new.clocks):
        return replace(new, provisos=provisos)
    kept = new if new.has_occasion else old
    again = new.again or (old.again or ("every day" if old.recurs else "") if kept.signs else "")
    names_days = any(clock.weekdays for clock in new.clocks)
    windows = tuple(window for window in old.windows if not (names_days and window.days))
    return Condition(kept.signs, kept.clocks, new.windows or windows, provisos, again)


def joined(old: Condition, new: Condition) -> Condition:
    parts = (old.signs + new.signs, old.clocks + new.clocks, old.windows + new.windows, old.provisos + new.provisos)
    return Condition(*parts, old.again or new.again)


def widened(old: Condition, new: Condition) -> Condition:
    """Further days or hours add to those that there are, where a restriction's would cut them down."""
    windows = list(old.windows)
    for extra in new.windows:
        for place, window in enumerate(windows):
            if not window.exempt and ((window.days and extra.days) or (window.minutes and extra.minutes)):
                windows[place] = replace(
                    window,
                    wording=f"{window.wording}, or {extra.wording}",
                    days=window.days and tuple(sorted({*window.days, *extra.days})),
                    minutes=window.minutes and window.minutes + extra.minutes,
                )
    return replace(joined(old, new), windows=tuple(windows))
