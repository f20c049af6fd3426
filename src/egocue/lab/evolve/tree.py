"""The folder of an evolution: a node for each version, with its code and log. A node appears whole or not at all."""

import shutil
from pathlib import Path
from typing import Literal, TypeVar

from pydantic import ValidationError

from egocue.core.errors import InputError
from egocue.core.memories import short_id
from egocue.core.settings import Settings, first_fault
from egocue.core.text_files import read_text
from egocue.lab.evolve.outcomes import Cause, Marks, Outcome
from egocue.lab.results import Frozen
from egocue.lab.run_folder import not_resumable
from egocue.memory_graph.program.source import FILE

F = TypeVar("F", bound=Frozen)

RUN, LOG, FAILURES = "evolution.json", "log.json", "failures.json"


class Plan(Frozen):
    """All that must stay the same for the nodes' scores to compare."""

    format: Literal[1] = 1
    task: Path
    only: tuple[str, ...]
    data: str
    measure: str
    code: str
    root: str
    settings: Settings
    query_ms: float
    chain: bool


class Step(Frozen):
    action: Literal["EDIT", "DEBUG", "TERMINATE"]
    note: str
    trace: tuple[str, ...] = ()


class Cost(Frozen):
    seconds: float
    """Of the whole round."""
    query_ms: float | None = None
    """The 95th percentile."""
    tokens: int = 0
    lines: int = 0


class Node(Frozen):
    """It holds nothing of the test side. One with a `failure` is never a parent, and never the best."""

    number: int
    parent: int | None
    evolver: str
    changes: tuple[str, ...]
    steps: tuple[Step, ...] = ()
    digest: str
    cost: Cost
    failure: str | None = None
    train: Marks | None = None
    select: Marks | None = None
    assessment: dict[Cause, float] = {}  # noqa: RUF012 (pydantic copies it)


class _Failures(Frozen):
    examples: list[Outcome]


class Tree:
    def __init__(self, path: Path) -> None:
        self.path = path
        folders = (folder for folder in (path / "nodes").glob("*") if folder.name.isdecimal())
        self.nodes = sorted((_read(folder / LOG, Node) for folder in folders), key=lambda node: node.number)
        if [node.number for node in self.nodes] != list(range(len(self.nodes))):
            raise InputError(f"{path / 'nodes'}: a node is missing; run `egocue evolve` again with --restart")

    @classmethod
    def grown(cls, path: Path) -> "Tree":
        if not (tree := cls(path)).nodes:
            raise InputError(f"{path}: holds no versions; give the --out folder of `egocue evolve`")
        return tree

    @classmethod
    def begin(cls, path: Path, plan: Plan, *, restart: bool) -> "Tree":
        if not (path / RUN).exists() and any((path / name).exists() for name in ("nodes", "test")):
            raise InputError(f"{path}: has a folder named nodes or test that egocue did not make; choose another --out")
        for name in ("nodes", "test") if restart else ():
            shutil.rmtree(path / name, ignore_errors=True)
        if (tree := cls(path)).nodes:
            earlier = tree.plan
            if changed := [name for name, value in plan if value != getattr(earlier, name) and name != "task"]:
                raise not_resumable(path, "an evolution", changed)
        _write(path / RUN, plan)
        return tree

    @property
    def plan(self) -> Plan:
        return _read(self.path / RUN, Plan)

    @property
    def best(self) -> Node:
        """On the selection side, and of equals the oldest."""
        return max(self.nodes, key=lambda node: node.select.overall if node.select and not node.failure else -1)

    def named(self, name: str) -> Node:
        if name in ("best", "root"):
            return self.best if name == "best" else self.nodes[0]
        if not (name.isdecimal() and int(name) < len(self.nodes)):
            raise InputError(f"{self.path}: has no node {name!r}; give best, root, or 0 to {len(self.nodes) - 1}")
        return self.nodes[int(name)]

    def file(self, node: Node) -> Path:
        return self._folder(node.number) / FILE

    def source(self, node: Node) -> str:
        source = self.file(node).read_text(encoding="utf-8-sig", errors="replace")
        if digest(source) != node.digest:
            raise InputError(f"{self.file(node)}: has changed since it was scored; evolve from it with --root")
        return source

    def failures(self, node: Node) -> list[Outcome]:
        """Of the training side."""
        return _read(self._folder(node.number) / FAILURES, _Failures).examples

    def lineage(self, node: Node) -> list[Node]:
        """From the root down to it."""
        return [node] if node.parent is None else [*self.lineage(self.nodes[node.parent]), node]

    def add(self, node: Node, source: str, failures: list[Outcome]) -> None:
        (draft := self.path / "nodes" / "draft").mkdir(parents=True, exist_ok=True)
        (draft / FILE).write_text(source, encoding="utf-8", newline="\n")
        _write(draft / LOG, node)
        _write(draft / FAILURES, _Failures(examples=failures))
        draft.rename(self._folder(node.number))
        self.nodes.append(node)

    def test_marks(self, node: Node) -> Marks | None:
        return _read(path, Marks) if (path := self._test_file(node)).exists() else None

    def add_test_marks(self, node: Node, marks: Marks) -> None:
        self._test_file(node).parent.mkdir(exist_ok=True)
        _write(self._test_file(node), marks)

    def _folder(self, number: int) -> Path:
        return self.path / "nodes" / f"{number:03}"

    def _test_file(self, node: Node) -> Path:
        return self.path / "test" / f"{node.number:03}.json"


def digest(source: str) -> str:
    return short_id("p", source)


def _read(path: Path, model: type[F]) -> F:
    try:
        return model.model_validate_json(read_text(path))
    except ValidationError as error:
        raise InputError(f"{path}: is damaged, or from a newer egocue ({first_fault(error)})") from None


def _write(path: Path, record: Frozen) -> None:
    (draft := path.with_suffix(".part")).write_text(record.model_dump_json(indent=2) + "\n", encoding="utf-8")
    draft.replace(path)
