"""Runs a program in a process of its own, under the sandbox and limits. Its tools run out here, on request."""

import inspect
import json
import pickle
import socket
import subprocess
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, ConfigDict, Field, TypeAdapter, ValidationError, validate_call

from egocue.core import limits
from egocue.core import program as kit
from egocue.core.errors import ProgramError
from egocue.core.program import Episode, Key, Language, Query, Scores, Tools
from egocue.core.settings import first_fault
from egocue.core.text_files import printable
from egocue.memory_graph.program.sandbox import start_python, why_no_sandbox
from egocue.memory_graph.program.source import construction_of

T = TypeVar("T")

MESSAGE_BYTES, TRACE_LINES = 8 * 2**20, 2_000
TOOL_SECONDS = 1.0
"""The most that one call of a tool counts for, as it may have a model to load."""


def _short(key: Key) -> Key:
    if len(key.text) > limits.ENTRY_CHARS:
        raise ValueError(f"a key may have {limits.ENTRY_CHARS:,} characters at most")
    return key


_FINITE = ConfigDict(allow_inf_nan=False, str_max_length=limits.LINE_CHARS)
_KEYS = TypeAdapter(Annotated[list[Annotated[Key, AfterValidator(_short)]], Field(max_length=5_000)], config=_FINITE)
_SCORES, _PROMPTS = TypeAdapter(Scores, config=_FINITE), TypeAdapter(dict[str, str], config=_FINITE)


@dataclass(frozen=True, slots=True)
class Limits:
    seconds: float = 10.0
    """For each call."""
    memory_bytes: int = 512 * 2**20


class ConfinedProgram:
    """Threads take turns. The process starts with the first call, and again after a failure."""

    def __init__(self, source: str, *, trusted: bool = False, most: Limits | None = None) -> None:
        """Only `trusted` code, which egocue's own transformations made, may run where there is no sandbox."""
        if (lack := why_no_sandbox()) and not trusted:
            raise ProgramError(f"it may run only in a sandbox, but {lack}")
        self.source, self.construction, self._most = source, construction_of(source), most or Limits()
        self.trace: list[str] | None = None
        """While it is a list, each stage and tool that runs adds a line to it."""
        self.timings: list[float] | None = None
        """Likewise, with the seconds of each `retrieve`."""
        self._turn = threading.RLock()
        self._running: tuple[subprocess.Popen[bytes], socket.socket] | None = None

    @cached_property
    def prompts(self) -> Mapping[str, str]:
        return self._call("prompts", None, None, Language, _PROMPTS)

    def construct(self, entry: Episode, tools: Language) -> list[Key]:
        keys: list[Key] = self._call("construct", entry, tools, Language, _KEYS)
        return keys

    def retrieve(self, query: Query, tools: Tools) -> Scores:
        began, scores = time.perf_counter(), self._call("retrieve", query, tools, Tools, _SCORES)
        if self.timings is not None:
            self.timings.append(time.perf_counter() - began)
        return scores

    def close(self) -> None:
        with self._turn:
            if self._running:
                (process, line), self._running = self._running, None
                process.kill()
                process.wait()
                line.close()

    def _call(self, entry_point: str, given: object, tools: object, offered: type, shape: TypeAdapter[T]) -> T:
        with self._turn:
            try:
                answer = self._converse((entry_point, given, self.trace is not None), tools, offered)
                if self.trace is not None and isinstance(lines := answer.get("trace"), list):
                    self.trace += [printable(str(line).rstrip()) for line in lines[-TRACE_LINES:]]
                if "error" in answer:
                    raise ProgramError(printable(" ".join(str(answer["error"]).split()))[:500])
                return shape.validate_python(answer.get("result"))
            except ValidationError as error:
                raise ProgramError(printable(f"what {entry_point} gave is unfit: {first_fault(error)}")[:500]) from None
            except BaseException:
                self.close()
                raise

    def _converse(self, order: object, tools: object, offered: type) -> dict[str, Any]:
        line, deadline = self._line(), time.monotonic() + self._most.seconds
        while "tool" in (message := self._exchange(line, order, deadline)):
            began = time.monotonic()
            order = _use(tools, offered, message)
            deadline += max(0.0, time.monotonic() - began - TOOL_SECONDS)
        return message

    def _exchange(self, line: socket.socket, order: object, deadline: float) -> dict[str, Any]:
        def in_time() -> socket.socket:
            if (left := deadline - time.monotonic()) <= 0:
                raise TimeoutError
            line.settimeout(left)
            return line

        received = bytearray()
        try:
            in_time().sendall(pickle.dumps(order))
            while not received.endswith(b"\n"):
                if not (chunk := in_time().recv(2**16)):
                    raise ConnectionError
                if len(received := received + chunk) > MESSAGE_BYTES:
                    raise ProgramError(f"it sent over {MESSAGE_BYTES // 2**20} MB at once")
            return dict(json.loads(received))
        except TimeoutError:
            raise ProgramError(f"it took over {self._most.seconds:g} s for one call") from None
        except (OSError, ValueError, TypeError, RecursionError):
            raise ProgramError("its process died, or wrote nonsense") from None

    def _line(self) -> socket.socket:
        if self._running and self._running[0].poll() is not None:
            self.close()
        if not self._running:
            line, far_end = socket.socketpair()
            with far_end:
                streams = {"stdin": far_end, "stdout": far_end, "stderr": subprocess.DEVNULL}
                worker = Path(__file__).with_name("worker.py").read_text(encoding="utf-8")
                self._running = start_python(worker, sandboxed=not why_no_sandbox(), **streams), line
            line.sendall(pickle.dumps((inspect.getsource(kit), self.source, self._most.memory_bytes)))
        return self._running[1]


def _use(tools: object, offered: type, message: dict[str, Any]) -> object:
    """A tool's result, or the error for the program to raise."""
    name = str(message["tool"])
    if tools is None or name.startswith("_") or name not in dir(offered):
        return AttributeError(f"there is no tool {name!r} here")
    try:
        return _checked(getattr(type(tools), name))(tools, *message["arguments"], **message["options"])
    except ValidationError as error:
        return TypeError(f"tools.{name}, argument {first_fault(error)}")
    except (ValueError, TypeError, LookupError, OverflowError) as error:
        return ValueError(f"tools.{name}: {error}")


@cache
def _checked(method: Callable[..., object]) -> Callable[..., object]:
    return validate_call(config=_FINITE)(method)
