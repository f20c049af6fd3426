"""The loop of an evolution: select a parent, expand it, evaluate the child."""

import logging
import shutil
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from egocue.core.errors import InputError, ProgramError
from egocue.core.progress import Progress, silent
from egocue.core.settings import EndpointSettings, Settings
from egocue.datasets import locomo
from egocue.lab import run_folder
from egocue.lab.evolve.case_task import CaseTask
from egocue.lab.evolve.draft import Brief, Draft, Evolver, Lesson, OutOfStepsError, confined
from egocue.lab.evolve.evidence_task import EvidenceTask
from egocue.lab.evolve.outcomes import Marks, Outcome, assess, marks
from egocue.lab.evolve.tasks import Bench, Task
from egocue.lab.evolve.tree import Cost, Node, Plan, Tree, digest
from egocue.lab.provenance import code_digest
from egocue.memory_graph.program.choice import SHIPPED
from egocue.memory_graph.program.sandbox import why_no_sandbox
from egocue.memory_graph.program.source import shipped_source

log = logging.getLogger(__name__)

SCRATCH = ".scratch"
"""Inside the tree's folder, which a command cannot see."""
SLOW_SAMPLES = 5
LINE_COST = 0.02
"""The points that each line of code must earn, so that stages which change nothing do not pile up."""
FRUITLESS_COST = 0.25
"""The points that a parent seems to lose with each child that did not beat it, so that others get their turn."""


@dataclass(frozen=True, slots=True)
class Request:
    """`rounds` and `minutes` are for the whole tree, over all the runs that grow it."""

    task: Path
    out: Path
    settings: Settings
    only: tuple[str, ...] = ()
    root: str | None = None
    rounds: int = 15
    minutes: float = 60.0
    query_ms: float = 300.0
    chain: bool = False
    seed: int = 0
    restart: bool = False


class _OutOfTimeError(Exception):
    """The round is dropped."""


def evolve(
    request: Request, evolver: Evolver, progress: Progress = silent, on_node: Callable[[Node], object] = lambda n: None
) -> Tree:
    """Grows the tree, and only then scores its root and its best on the test side."""
    if lack := why_no_sandbox():
        if evolver.writes_code:
            raise InputError(f"Model-written code runs only in a sandbox, but {lack}.")
        log.warning("There is no sandbox (%s). The versions are egocue's own code, and run without one.", lack)
    # The server writes the code, and takes no part in the scores.
    settings = request.settings.with_program(SHIPPED)
    if settings.models.profile == "endpoint":
        raise InputError("Evolution scores with the local models; give settings whose profile is not endpoint.")
    settings = settings.model_copy(update={"endpoint": EndpointSettings(), "actions": {}})
    root = shipped_source() if request.root is None else request.root
    task = _task(request.task, request.only, Bench(settings, request.out / SCRATCH, progress))
    with _taken(request.out):
        fixed = {"data": task.digest, "measure": task.measure, "code": code_digest(), "settings": settings}
        fixed |= {name: getattr(request, name) for name in ("only", "query_ms", "chain")}
        plan = Plan.model_validate(fixed | {"task": request.task.resolve(), "root": digest(root)})
        tree = Tree.begin(request.out, plan, restart=request.restart)
        grower = _Grower(tree, task, request, progress)
        if tree.nodes:
            log.info("Resuming, with %s of %s rounds done.", len(tree.nodes) - 1, request.rounds)
        else:
            on_node(grower.plant(root))
        try:
            while len(tree.nodes) <= request.rounds:
                on_node(grower.round(evolver))
        except _OutOfTimeError:
            log.warning("The %g minutes are spent; a larger --minutes goes on from here.", request.minutes)
        for node in (tree.nodes[0], tree.best):
            try:
                _test(tree, node, task, progress)
            except ProgramError as error:
                log.warning("Node %s fails on the test side: %s", node.number, error)
    return tree


def tested(tree: Tree, node: Node, progress: Progress) -> Marks:
    """Its marks on the test side, which are measured if they are not known yet."""
    if known := tree.test_marks(node):
        return known
    plan = tree.plan
    with tempfile.TemporaryDirectory() as scratch:
        task = _task(plan.task, plan.only, Bench(plan.settings, Path(scratch), progress))
        if task.digest != plan.data:
            raise InputError(f"{plan.task}: has changed since {tree.path} was evolved on it")
        return _test(tree, node, task, progress)


def select(nodes: Sequence[Node], *, chain: bool) -> Node:
    """The next parent, by the training side alone. A chain goes on from its last version, for better or worse."""
    scores = {n.number: n.train.overall - LINE_COST * n.cost.lines for n in nodes if n.train and not n.failure}

    def promise(number: int) -> float:
        fruitless = [n for n in nodes if n.parent == number and scores.get(n.number, -1) <= scores[number]]
        return scores[number] - FRUITLESS_COST * len(fruitless)

    return nodes[max(scores) if chain else max(scores, key=promise)]


class _Grower:
    def __init__(self, tree: Tree, task: Task, request: Request, progress: Progress) -> None:
        self._tree, self._task, self._request, self._progress = tree, task, request, progress
        self._began = time.monotonic()

    def plant(self, source: str) -> Node:
        """The root counts however slow it is."""
        node = Node(number=0, parent=None, evolver="", changes=(), digest=digest(source), cost=Cost(seconds=0))
        try:
            return self._add(*self._scored(node, source), source)
        except ProgramError as error:
            raise InputError(f"The root program failed: {error}") from None

    def round(self, evolver: Evolver) -> Node:
        tree, self._began = self._tree, time.monotonic()
        self._in_time("", 0, 0)
        parent = select(tree.nodes, chain=self._request.chain)
        draft, failure = Draft(self._brief(parent), self._task.rerun, evolver.most_steps), None
        try:
            evolver.expand(draft)
        except OutOfStepsError:
            draft.terminate("no steps are left")
        except ProgramError as error:
            failure = str(error)
        source = draft.source.replace("\r\n", "\n").replace("\r", "\n").encode(errors="replace").decode()
        node = Node(
            number=len(tree.nodes),
            parent=parent.number,
            evolver=evolver.name,
            changes=draft.changes,
            steps=tuple(draft.steps),
            digest=digest(source),
            cost=Cost(seconds=0, tokens=draft.tokens),
        )
        if not failure and (twin := next((n for n in tree.nodes if n.digest == node.digest), None)):
            failure = "nothing was changed" if twin == parent else f"it is the same as node {twin.number}"
        if not failure:
            try:
                return self._add(*self._scored(node, source), source)
            except ProgramError as error:
                failure = str(error)
        return self._add(node.model_copy(update={"failure": failure}), [], source)

    def _scored(self, node: Node, source: str) -> tuple[Node, list[Outcome]]:
        task, most = self._task, self._request.query_ms
        with closing(confined(source)) as program:
            query_ms = round(1000 * _usual_worst(task.seconds(program), most / 1000), 1)
            update: dict[str, object] = {"cost": node.cost.model_copy(update={"query_ms": query_ms})}
            if query_ms > most and node.parent is not None:
                update["failure"] = f"a query takes {query_ms:.0f} ms, and the limit is {most:g}"
                return node.model_copy(update=update), []
            train = task.evaluate(program, "train", self._in_time)
            try:
                chosen = task.evaluate(program, "select", self._in_time)
            except ProgramError as error:
                # Its words may quote that side, and later evolvers are told why a node failed.
                log.warning("Node %s fails on the selection side: %s", node.number, error)
                raise ProgramError("it failed on an example of the selection side") from None
        update |= {"train": marks(train), "select": marks(chosen), "assessment": assess(train)}
        return node.model_copy(update=update), [outcome for outcome in train if outcome.score < 1]

    def _add(self, node: Node, failures: list[Outcome], source: str) -> Node:
        spent = {"seconds": round(time.monotonic() - self._began, 1), "lines": source.count("\n")}
        self._tree.add(node := node.model_copy(update={"cost": node.cost.model_copy(update=spent)}), source, failures)
        return node

    def _brief(self, parent: Node) -> Brief:
        tree, lineage = self._tree, self._tree.lineage(parent)

        def lesson(node: Node) -> Lesson:
            before = tree.nodes[node.parent or 0].train
            gain = round(node.train.overall - before.overall, 2) if node.train and before else None
            return Lesson(node.changes, gain, node.failure, node in lineage, node.digest)

        assert parent.train
        about = self._task.measure, self._task.function, self._request.query_ms, tree.source(parent), parent.train
        seed = f"{self._request.seed} {len(tree.nodes)}"
        return Brief(*about, parent.assessment, tree.failures(parent), list(map(lesson, tree.nodes)), seed)

    def _in_time(self, what: str, done: int, total: int) -> None:
        nodes = self._tree.nodes
        if nodes and time.monotonic() - self._began + sum(n.cost.seconds for n in nodes) > 60 * self._request.minutes:
            raise _OutOfTimeError
        self._progress(f"Round {len(nodes)} of {self._request.rounds}. {what}" if nodes else what, done, total)


def _usual_worst(samples: Iterable[float], limit: float) -> float:
    """The 95th percentile. A few samples far over the limit are enough to know."""
    taken = []
    for seconds in samples:
        taken.append(seconds)
        if sum(each > 3 * limit for each in taken) > SLOW_SAMPLES:
            break
    return float(np.percentile(taken or [0], 95))


def _test(tree: Tree, node: Node, task: Task, progress: Progress) -> Marks:
    if not (found := tree.test_marks(node)):
        with closing(confined(tree.source(node))) as program:
            tree.add_test_marks(node, found := marks(task.evaluate(program, "test", progress)))
    return found


def _task(path: Path, only: tuple[str, ...], bench: Bench) -> Task:
    if (path / "cases.jsonl").is_file():
        return CaseTask(path, only, bench)
    if not (file := path if path.is_file() else path / locomo.FILE).is_file():
        raise InputError(f"{path}: is neither a case folder nor LoCoMo ({locomo.FILE}, or its folder)")
    if only:
        raise InputError("--only is for case folders.")
    return EvidenceTask(file, bench)


@contextmanager
def _taken(out: Path) -> Iterator[None]:
    with run_folder.locked(out):
        shutil.rmtree(out / SCRATCH, ignore_errors=True)
        (out / SCRATCH).mkdir()
        try:
            yield
        finally:
            shutil.rmtree(out / SCRATCH, ignore_errors=True)
