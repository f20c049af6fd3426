"""Memory programs for tests, and a small task in LoCoMo's form."""

import json
import shutil
from functools import cache

import pytest

from egocue.lab.evolve import editing
from egocue.lab.evolve.transformations import applied, moves
from egocue.memory_graph.program.source import shipped_source

needs_sandbox = pytest.mark.skipif(not shutil.which("bwrap"), reason="bubblewrap is not installed")


def program(retrieve="return {}", construct="return []", top=""):
    return (
        f"from egocue.core.program import Key\n{top}\n"
        f"def construct(entry, tools):\n    {construct}\n"
        f"def retrieve(query, tools):\n    {retrieve}\n"
    )


def shipped_with(code):
    source = shipped_source()
    for block in editing.blocks(code):
        source = editing.with_block(source, block)
    return source


@cache
def bare():
    """The shipped program, less every stage that can be removed."""
    source = shipped_source()
    while move := next((move for move in moves(source, "search") if move.kind == "remove"), None):
        source = applied(move, source)
    return source


ASKED = ("dog", "boat", "band")
ANSWERS = {"first": "Biscuit", "second": "Pickle", "third": "Zanzibar"}


def write_locomo(path):
    """Each answer is one word after its question, and 24 other turns are more like the question than it is."""
    samples = []
    for name, answer in ANSWERS.items():
        chats, questions = {"speaker_a": "Ana", "speaker_b": "Bo"}, []
        for number, thing in enumerate(ASKED, 1):
            said = [f"So what is your {thing} called?", f"{answer}."]
            idle = [[f"I saw a {thing} on television at {hour}."] for hour in range(1, 25)]
            for chat, turns in enumerate([said, *idle], 100 * number):
                chats[f"session_{chat}_date_time"] = (
                    f"1:56 pm on {chat % 100 + 1} {('May', 'June', 'July')[number - 1]}, 2023"
                )
                chats[f"session_{chat}"] = [
                    {"speaker": ("Ana", "Bo")[turn], "dia_id": f"D{chat}:{turn + 1}", "text": text}
                    for turn, text in enumerate(turns)
                ]
            asked = f"What is the {thing} called, in the {name} talk?"
            questions.append({"question": asked, "evidence": [f"D{100 * number}:2"], "category": 4})
        samples.append({"sample_id": name, "conversation": chats, "qa": questions})
    path.write_text(json.dumps(samples))
    return path
