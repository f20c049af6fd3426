"""Reads a program's source without running it."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from egocue.core import limits
from egocue.core.errors import ProgramError
from egocue.core.memories import short_id

FILE = "program.py"


@cache
def shipped_source() -> str:
    return (Path(__file__).parent / "shipped.py").read_text(encoding="utf-8")


def parsed(source: str) -> list[ast.stmt]:
    if len(source) > limits.PROGRAM_CHARS:
        raise ProgramError(f"it has {len(source):,} characters, and the limit is {limits.PROGRAM_CHARS:,}")
    try:
        return ast.parse(source, FILE).body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise ProgramError(f"it is not valid Python: {error}") from None


def defined_by(statement: ast.stmt) -> str | None:
    """The one name that a plain definition gives."""
    match statement:
        case ast.FunctionDef(name=name, decorator_list=[]) | ast.Assign(targets=[ast.Name(id=name)]):
            return name
        case ast.AnnAssign(target=ast.Name(id=name)):
            return name
    return None


def reached_from(names: Iterable[str], statements: Sequence[ast.stmt]) -> set[str]:
    """These names, and all that their definitions use in turn."""
    reached, left, given = set[str](), list(names), defaultdict[str | None, list[ast.stmt]](list)
    for statement in statements:
        given[defined_by(statement)].append(statement)
    while left:
        if (name := left.pop()) not in reached:
            reached.add(name)
            left += [used for statement in given[name] for used in uses(statement)]
    return reached


def uses(statement: ast.stmt) -> list[str]:
    return [node.id for node in ast.walk(statement) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)]


@cache
def construction_of(source: str) -> str:
    """A digest of all that `construct` may depend on, so that a change to retrieval alone rebuilds nothing."""
    statements = [statement for statement in parsed(source) if not is_docstring(statement)]
    others = [statement for statement in statements if defined_by(statement) is None]
    reached = reached_from(["construct", *(name for statement in others for name in uses(statement))], statements)

    def matters(statement: ast.stmt) -> list[str]:
        if isinstance(statement, ast.Import | ast.ImportFrom):
            bound = [name for name in statement.names if (name.asname or name.name).split(".")[0] in {"*", *reached}]
            return [f"{getattr(statement, 'module', '')} {name.name}" for name in bound]
        return [ast.unparse(statement)] if defined_by(statement) in {None, *reached} else []

    try:
        return short_id("k", *(part for statement in statements for part in matters(statement)))
    except RecursionError:
        raise ProgramError("it is nested too deeply") from None


def is_docstring(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
