"""Edits a program's source one definition or line at a time, and leaves the rest as it was written."""

import ast
import re
from collections.abc import Sequence
from dataclasses import dataclass

from egocue.core.errors import ProgramError
from egocue.memory_graph.program.source import defined_by, is_docstring, parsed, reached_from, uses

ENTRY_POINTS = ("construct", "retrieve", "PROMPTS")


@dataclass(frozen=True, slots=True)
class Block:
    """A statement's lines, with the docstring that follows a constant."""

    statement: ast.stmt
    start: int
    end: int
    text: str


def _lines(source: str) -> list[str]:
    """Python's own lines: `splitlines` also cuts at characters that a string may hold."""
    return re.findall(r"[^\n]*\n", source.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\n") + "\n")


def blocks(source: str) -> list[Block]:
    lines, found = _lines(source), list[Block]()
    for statement in parsed(source):
        start = min(node.lineno for node in (statement, *getattr(statement, "decorator_list", ()))) - 1
        end = statement.end_lineno or statement.lineno
        if found and is_docstring(statement) and isinstance(found[-1].statement, ast.Assign):
            statement, start = found[-1].statement, found.pop().start
        found.append(Block(statement, start, end, "".join(lines[start:end])))
    return found


def definitions(source: str) -> dict[str, Block]:
    return {name: block for block in blocks(source) if (name := defined_by(block.statement))}


def with_block(source: str, new: Block) -> str:
    """It takes the place of the one of its name. Or else it joins its like, and a function goes last."""
    name, own = defined_by(new.statement), blocks(source)
    if old := definitions(source).get(name or ""):
        return _spliced(source, old.start, old.end, new.text)
    if any(block.text == new.text for block in own):
        return source
    if isinstance(new.statement, ast.Import | ast.ImportFrom):
        at = next((block.start for block in own if not is_docstring(block.statement)), 0)
        return _spliced(source, at, at, new.text)
    if _number(new.statement) is not None and (ends := [b.end for b in own if _number(b.statement) is not None]):
        return _spliced(source, ends[-1], ends[-1], new.text)
    return f"{source.rstrip()}\n\n\n{new.text}"


def with_line(source: str, function: str, line: str, later: Sequence[str]) -> str:
    """Puts it before the first of the `later` lines that the function has, or else before its last statement."""
    body = _body(source, function)
    before = next((statement for statement in body if ast.unparse(statement) in later), body[-1])
    return _spliced(source, before.lineno - 1, before.lineno - 1, f"{' ' * before.col_offset}{line}\n")


def without_line(source: str, function: str, line: str) -> str:
    found = next(statement for statement in _body(source, function) if ast.unparse(statement) == line)
    return _spliced(source, found.lineno - 1, found.end_lineno or found.lineno, "")


def lines_of(source: str, function: str) -> list[str]:
    return [ast.unparse(statement) for statement in _body(source, function)] if function in definitions(source) else []


def constants(source: str) -> dict[str, float]:
    return {name: x for name, block in definitions(source).items() if (x := _number(block.statement)) is not None}


def with_constant(source: str, name: str, value: float) -> str:
    statement = definitions(source)[name].statement
    return _spliced(source, statement.lineno - 1, statement.end_lineno or statement.lineno, f"{name} = {value!r}\n")


def linked(source: str, library: Sequence[Block]) -> str:
    """With all that it uses from the library, and without the definitions that nothing uses any more."""
    given = _given(source)
    lacking = _needed([*parsed(source), *(block.statement for block in library if _gives(block) - given)]) - given
    for block in library:
        if _gives(block) & lacking:
            source, lacking = with_block(source, block), lacking - _gives(block)
    needed = _needed(parsed(source))
    for block in reversed(blocks(source)):
        if _gives(block) and not _gives(block) & needed:
            source = _spliced(source, block.start, block.end, "")
    return re.sub(r"\n{4,}", "\n\n\n", source).rstrip() + "\n"


def _needed(statements: Sequence[ast.stmt]) -> set[str]:
    loose = [name for statement in statements if not defined_by(statement) for name in uses(statement)]
    return reached_from([*ENTRY_POINTS, *loose], statements)


def _given(source: str) -> set[str]:
    return {name for block in blocks(source) for name in _gives(block)}


def _gives(block: Block) -> set[str]:
    if isinstance(block.statement, ast.Import | ast.ImportFrom) and "__future__" not in block.text:
        return {(name.asname or name.name).split(".")[0] for name in block.statement.names} - {"*"}
    return set(filter(None, [defined_by(block.statement)]))


def _number(statement: ast.stmt) -> float | None:
    match statement:
        case ast.Assign(targets=[ast.Name()], value=ast.Constant(value=int() | float() as value)):
            return None if isinstance(value, bool) else value
    return None


def _body(source: str, function: str) -> list[ast.stmt]:
    block = definitions(source).get(function)
    if not (block and isinstance(block.statement, ast.FunctionDef)):
        raise ProgramError(f"it has no function {function}")
    return block.statement.body


def _spliced(source: str, start: int, end: int, text: str) -> str:
    lines = _lines(source)
    return "".join([*lines[:start], text, *lines[end:]])
