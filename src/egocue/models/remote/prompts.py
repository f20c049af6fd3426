"""Puts the wearer's words into a prompt as data."""

import json
from bisect import bisect_right

TRIAL = "Say OK."


def filled(template: str, most_chars: int, **words: str) -> str:
    """Each of the `words` is quoted, and cut to its share of the room: a server would cut off the question instead."""
    room, quoted = most_chars - len(template), dict[str, str]()
    for name, text in sorted(words.items(), key=lambda pair: len(pair[1])):
        quoted[name] = _quoted_within(text, room // (len(words) - len(quoted)))
        room -= len(quoted[name])
    return template.format(**quoted)


def _quoted_within(text: str, most_chars: int) -> str:
    length = bisect_right(range(1, len(text) + 1), most_chars, key=lambda end: len(_quoted(text[:end])))
    return _quoted(text[:length])


def _quoted(text: str) -> str:
    """Without brackets, no words can spell the marks with which a chat template ends a turn."""
    return json.dumps(text.translate(str.maketrans("<>[]", "()()")), ensure_ascii=False)
