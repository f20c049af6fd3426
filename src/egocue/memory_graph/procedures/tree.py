"""The state of a run, as MAGE's execution tree. The path from the root is what stands; what failed hangs beside it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Optional

from egocue.core.journal import Line
from egocue.core.procedures import Procedure

RECENT = 2
"""So many steps stay raw."""
PART = 2
"""The fewest steps that are worth a summary."""


@dataclass(eq=False, slots=True)
class Node:
    """One step's line, or the summary of several."""

    lines: tuple[Line, ...] = ()
    parent: Optional["Node"] = None
    children: list["Node"] = field(default_factory=list)
    is_summary: bool = False
    doubted: tuple[str, ...] = ()
    """The steps for which a summary is not to be trusted."""
    failure: tuple[str, Line] | None = None
    """On the first node of a branch that was left: the step that went wrong, and the line that said so."""

    def add(self, child: "Node") -> "Node":
        child.parent = self
        self.children.append(child)
        return child


class ExecutionTree:
    def __init__(self, procedure: Procedure, is_sound: Callable[[str], bool]) -> None:
        """`is_sound` tells whether a step that stands has its prerequisites, and the evidence that it is owed."""
        self._procedure, self._is_sound = procedure, is_sound
        self.root = self._tip = Node()
        self.standing: dict[str, Line] = {}
        """The last line of each step on the path."""

    @property
    def path(self) -> list[Node]:
        nodes, node = [], self._tip
        while node.parent:
            nodes.append(node)
            node = node.parent
        return nodes[::-1]

    def outcome_of(self, step: str) -> str:
        """Empty for one that does not stand."""
        return self.standing[step].outcome if step in self.standing else ""

    def failures(self) -> Iterator[tuple[str, Line]]:
        open_ends = [self.root]
        while open_ends:
            node = open_ends.pop()
            open_ends += node.children
            if node.failure:
                yield node.failure

    def grow(self, line: Line) -> None:
        self._tip = self._tip.add(Node((line,)))
        self.standing[line.step] = line
        self.compress()
        self.maintain()

    def compress(self) -> None:
        """Sums up the raw steps before the last few, as far as they are finished."""
        raw, part = [node for node in self.path if not node.is_summary], list[Node]()
        for node in raw[:-RECENT]:
            if self.standing[node.lines[0].step].outcome == "begun":
                break
            part.append(node)
        if len(part) < PART:
            return
        boundary, following = part[0].parent, raw[len(part)]
        assert boundary
        boundary.children.remove(part[0])
        summary = boundary.add(Node(tuple(node.lines[0] for node in part), is_summary=True))
        for child in (child for node in part for child in node.children if child.failure or child is following):
            summary.add(child)

    def maintain(self) -> None:
        """A summary says that its steps are done. That is held against the journal now, and again as more is known."""
        for node in self.path:
            if node.is_summary:
                node.doubted = tuple(dict.fromkeys(line.step for line in node.lines if not self._is_sound(line.step)))

    def revise(self, step: str, error: Line) -> list[str]:
        """Returns to the boundary before a step, and gives the steps that are lost with it.

        The world does not roll back, so later work that did not rest on the step is grown again.
        """
        path = self.path
        first = next((at for at, node in enumerate(path) if any(line.step == step for line in node.lines)), len(path))
        lost = [later.id for later in self._procedure.resting_on(step) if later.id in self.standing]
        first = min([first, *(at for at, node in enumerate(path) if any(line.step in lost for line in node.lines))])
        left = path[first:] or [self._tip.add(Node((error,)))]
        assert left[0].parent
        left[0].failure, self._tip = (step, error), left[0].parent
        self.standing = {line.step: line for node in path[:first] for line in node.lines}
        for line in (line for node in path[first:] for line in node.lines if line.step not in (step, *lost)):
            self.grow(line)
        self.maintain()
        return lost
