"""Compares a reading with a limit. The judge tells whether it is the right quantity, but it cannot do sums."""

import operator
import re
from collections.abc import Callable

from egocue.memory_graph.when.spelling import with_digits

_NUMBER = r"(?P<before>(?:minus |(?<!\w)[-\u2212])?[$\u00a3\u20ac]?)(?<![\w:.])(?P<digits>\d[\d,]*(?:\.\d+)?)(?![\d:])"
_AMOUNT = re.compile(rf"{_NUMBER} ?(?P<unit>%|\u00b0|[a-z]+)?")
_SAME_UNIT = {"percent": "%", "per": "%", "degrees": "\u00b0", "dollars": "$", "pounds": "\u00a3", "euros": "\u20ac"}
_COMPARISONS: dict[str, Callable[[float, float], bool]] = {
    r"or (?:less|lower|under|below|fewer)|at most|(?:down|drops?|falls?|dips?|sinks?) to": operator.le,
    r"or (?:more|higher|over|above)|at least|reach(?:es)?|hits?|(?:up|rises?|climbs?|gets?) to": operator.ge,
    r"below|under|beneath|(?:less|fewer|lower|cheaper|colder) than": operator.lt,
    r"above|over|past|exceeds?|passes|tops|(?:more|higher|greater|warmer|hotter) than": operator.gt,
}


def meets_limit(sign: str, event: str) -> bool | None:
    """None where the sign sets no limit, or the event gives no figure."""
    sign, event = with_digits(sign.lower()), with_digits(event.lower())
    for pattern, compare in _COMPARISONS.items():
        if (said := re.search(rf"\b(?:{pattern})\b", sign)) and (amounts := list(_AMOUNT.finditer(sign))):
            limit = next((amount for amount in amounts if amount.start() >= said.end()), amounts[-1])
            reading = _reading(event, _unit(limit))
            return compare(_value(reading), _value(limit)) if reading else None
    return None


def _reading(event: str, unit: str) -> re.Match[str] | None:
    """The present figure: one in the limit's unit, and not what it was or by how much it changed."""

    def fitness(amount: re.Match[str]) -> tuple[bool, bool, int]:
        is_past = re.search(r"\b(?:from|was|were|by|of|down|up) $", event[: amount.start()])
        return _unit(amount) == unit, not is_past, amount.start()

    return max(_AMOUNT.finditer(event), key=fitness, default=None)


def _unit(amount: re.Match[str]) -> str:
    unit = amount["before"].removeprefix("minus ").lstrip("-\u2212") or amount["unit"] or ""
    return _SAME_UNIT.get(unit, unit)


def _value(amount: re.Match[str]) -> float:
    digits = re.sub(r",(?=\d{3}(?!\d))|,$", "", amount["digits"]).replace(",", ".", 1).partition(",")[0]
    value = float(".".join(digits.split(".")[:2]))
    return -value if amount["before"].startswith(("minus", "-", "\u2212")) else value
