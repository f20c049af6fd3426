"""The changes that can be made to a program without a model: its stages, and their constants."""

import ast
import inspect
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Literal

from egocue.lab.evolve import editing, stages
from egocue.lab.evolve.outcomes import Cause
from egocue.memory_graph.program.source import defined_by, parsed, reached_from, shipped_source, uses

Kind = Literal["add", "replace", "remove", "raise", "lower"]

STEP = 1.6
"""A constant is multiplied or divided by this."""


@dataclass(frozen=True, slots=True)
class Stage:
    """A line of `search` or `bring_up`, and perhaps one of `construct` that prepares for it."""

    name: str
    line: str
    treats: tuple[Cause, ...]
    built_by: str = ""
    role: str = ""
    """A program has one stage at most in each role."""
    is_needed: bool = False

    def lines(self, function: str) -> dict[str, str]:
        return {function: self.line} | ({"construct": self.built_by} if self.built_by else {})


def _adjusting(name: str, call: str, *treats: Cause, built_by: str = "", role: str = "") -> Stage:
    return Stage(name, f"scores = {call}", treats, built_by and f"keys += {built_by}(entry, tools)", role)


# In the order in which they run.
STAGES = {
    "search": (
        Stage("synonyms", "phrases += tools.synonyms(query.text)", ("other words",)),
        Stage("word forms", "phrases += tools.forms(phrases)", ("other words",)),
        Stage("members", "phrases += tools.members(query.text)", ("other words",)),
        Stage("words", "rankings = by_words(phrases, query, tools)", ("outranked",), is_needed=True),
        Stage("meaning", "rankings += by_meaning(query, tools)", ("outranked", "other words"), is_needed=True),
        Stage(
            "sentences",
            "rankings += by_sentence(query, tools)",
            ("not found",),
            "keys += sentence_keys(entry, tools)",
        ),
        Stage("feedback", "rankings += by_feedback(rankings, query, tools)", ("not found",)),
        Stage("periods", "rankings += by_period(phrases, query, tools)", ("period",)),
        Stage("rank fusion", "scores = fused_by_rank(rankings)", ("outranked",), role="fusion", is_needed=True),
        Stage("score fusion", "scores = fused_by_score(rankings)", ("outranked",), role="fusion", is_needed=True),
        _adjusting("graph", "along_the_graph(scores, tools)", "not found"),
        _adjusting("neighbours", "with_neighbours(scores, tools)", "beside"),
        _adjusting("sittings", "with_sittings(scores, tools)", "same sitting"),
        _adjusting("subjects", "subjects_first(scores, query, tools)", "wrong subject", built_by="subject_tags"),
        _adjusting("dates", "dated_first(scores, query, tools)", "undated", built_by="date_tags"),
        _adjusting("reranking", "reranked(scores, query, tools)", "outranked", role="reranker"),
        _adjusting("reranking in context", "reranked_in_context(scores, query, tools)", "beside", role="reranker"),
        _adjusting("truth", "truth_first(scores, tools)"),
    ),
    "bring_up": (
        _adjusting("close matches", "only_close(scores, query)", "unwanted"),
        _adjusting("second opinion", "borne_out(scores, query, tools)", "unwanted"),
        _adjusting("hunches", "with_hunches(scores, tools)", "not brought up", "held back"),
        _adjusting("like cues", "with_like_cues(scores, query, tools)", "not brought up"),
    ),
}


@dataclass(frozen=True, slots=True)
class Move:
    kind: Kind
    target: str
    """A stage or a constant."""
    treats: tuple[Cause, ...] = ()

    def __str__(self) -> str:
        return f"{'switch to' if self.kind == 'replace' else self.kind} {self.target}"


def moves(source: str, function: str) -> Iterator[Move]:
    """All that can be done to this function's stages. One that treats nothing is beyond what a task can judge."""
    lines, statements, values = editing.lines_of(source, function), parsed(source), editing.constants(source)
    present = [stage for stage in STAGES[function] if stage.line in lines]
    for stage in STAGES[function] if lines else ():
        if stage not in present and stage.treats:
            is_rival = stage.role and any(other.role == stage.role for other in present)
            yield Move("replace" if is_rival else "add", stage.name, stage.treats)
        elif stage.treats and not stage.is_needed:
            yield Move("remove", stage.name, stage.treats)
    reach = {
        stage: reached_from((n for x in stage.lines(function).values() for n in uses(parsed(x)[0])), statements)
        for stage in present
    }
    for name in sorted(values.keys() & reached_from([function], statements).union(*reach.values())):
        treats = tuple(dict.fromkeys(cause for stage in present if name in reach[stage] for cause in stage.treats))
        yield from (Move("raise", name, treats or ("not found",)), Move("lower", name, treats or ("not found",)))


def applied(move: Move, source: str) -> str:
    if move.kind in ("raise", "lower"):
        value = editing.constants(source)[move.target]
        return editing.with_constant(source, move.target, _stepped(value, STEP if move.kind == "raise" else 1 / STEP))
    function, stage = next((f, stage) for f, each in STAGES.items() for stage in each if stage.name == move.target)
    rivals = [other for other in STAGES[function] if other == stage or (stage.role and other.role == stage.role)]
    if move.kind != "remove":
        later = [other.line for other in STAGES[function][STAGES[function].index(stage) + 1 :]]
        for name, line in stage.lines(function).items():
            source = editing.with_line(source, name, line, later)
        rivals.remove(stage)
    for name, line in (pair for rival in rivals for pair in rival.lines(function).items()):
        if line in editing.lines_of(source, name):
            source = editing.without_line(source, name, line)
    return editing.linked(source, _library())


def is_assembled(source: str) -> bool:
    """Whether it has nothing but egocue's own code and numbers, and so may run where there is no sandbox."""
    known_lines = {line for f, each in STAGES.items() for stage in each for line in stage.lines(f).values()}

    def gist(statement: ast.stmt) -> str:
        if isinstance(statement, ast.FunctionDef):
            statement.body = [line for line in statement.body if ast.unparse(line) not in known_lines]
        return ast.dump(statement)

    known, numbers = {gist(parsed(block.text)[0]) for block in _library()}, editing.constants(source)
    own = [block.statement for block in editing.blocks(source)]
    names = [name for statement in own if (name := defined_by(statement))]
    is_known = (defined_by(statement) in numbers or gist(statement) in known for statement in own)
    try:
        return len(set(names)) == len(names) and all(is_known)
    except RecursionError:
        return False


def _stepped(value: float, factor: float) -> float:
    if isinstance(value, int):
        return max(value + 1, round(value * factor)) if factor > 1 else max(1, min(value - 1, round(value * factor)))
    return float(f"{value * factor:.2g}")


@cache
def _library() -> list[editing.Block]:
    spare = [block for block in editing.blocks(inspect.getsource(stages))[1:] if "from egocue" not in block.text]
    return [*editing.blocks(shipped_source()), *spare]
