"""Runs inside the sandbox, on the standard library alone: loads a program, and answers calls to it.

Orders come in as pickles. What goes out is JSON, since nothing from in here is trusted.
"""

import io
import json
import linecache
import os
import pickle
import reprlib
import resource
import sys
import traceback
import types
from collections.abc import Callable
from typing import Any

FILE = "program.py"
LOOKS = ("open", "os.listdir", "os.scandir")
REACHES = ("socket.", "subprocess.", "ctypes.", "shutil.", "sqlite3.", "os.", "pty.", "resource.")

orders, answers = sys.stdin.buffer, sys.stdout.buffer
brief = reprlib.Repr()
brief.maxlist = brief.maxtuple = brief.maxdict = 12
brief.maxstring = brief.maxother = 300
trace: list[str] | None = None


def send(**message: object) -> None:
    answers.write(json.dumps(message, default=plain).encode() + b"\n")
    answers.flush()


def plain(value: Any) -> object:
    return value.isoformat() if hasattr(value, "isoformat") else list(value)


def shown(value: object) -> str:
    if isinstance(value, dict) and value and all(isinstance(score, float) for score in value.values()):
        best = sorted(value.items(), key=lambda pair: -pair[1])[: brief.maxdict]
        return f"{len(value)} scored: {', '.join(f'{key} {score:.3g}' for key, score in best)}"
    if type(value) in (list, tuple) and isinstance(value, list | tuple):
        return f"[{', '.join(map(shown, value[: brief.maxlist]))}{', ...' if len(value) > brief.maxlist else ''}]"
    return brief.repr(value)


def traced(name: str, function: Callable[..., object], *, with_arguments: bool) -> Callable[..., object]:
    def call(*arguments: object, **options: object) -> object:
        result = function(*arguments, **options)
        if trace is not None:
            given = ", ".join(map(shown, [*arguments, *options.values()])) if with_arguments else "..."
            trace.append(f"{name}({given}) -> {shown(result)}")
        return result

    return call


class Tools:
    def __getattr__(self, name: str) -> Callable[..., object]:
        def call(*arguments: object, **options: object) -> object:
            send(tool=name, arguments=arguments, options=options)
            result = pickle.load(orders)
            if isinstance(result, Exception):
                raise result
            return result

        return traced(f"tools.{name}", call, with_arguments=True)


def watch(event: str, details: tuple[Any, ...], libraries: tuple[str, ...] = tuple(sys.path)) -> None:
    """The sandbox is what stops a program. This only makes sure that one which tries fails, whatever it catches."""
    if event in LOOKS:
        only_reads = event != "open" or not details[2] & (os.O_WRONLY | os.O_RDWR | os.O_CREAT)
        if only_reads and isinstance(details[0], str) and os.path.normpath(details[0]).startswith(libraries):
            return
    elif not event.startswith(REACHES):
        return
    send(error=f"it reached outside: {event} {brief.repr(details[:1])[1:-1].rstrip(',')}", trace=trace or [])
    os._exit(1)


def install(kit: str) -> None:
    for name in ("egocue", "egocue.core", "egocue.core.program"):
        sys.modules[name] = types.ModuleType(name)
    exec(kit, vars(sys.modules["egocue.core.program"]))


def answer(code: types.CodeType, entry_point: str, given: object) -> object:
    """Each call gets a fresh module, so that no entry's words can linger and end up in another's keys."""
    module = sys.modules["program"] = types.ModuleType("program")
    exec(code, names := vars(module))
    for name in ("construct", "retrieve"):
        if not callable(names.get(name)):
            raise NameError(f"the program has no function {name}")
    for name, value in list(names.items()) if trace is not None else ():
        if isinstance(value, types.FunctionType) and value.__module__ == "program":
            names[name] = traced(name, value, with_arguments=False)
    return names.get("PROMPTS", {}) if entry_point == "prompts" else names[entry_point](given, Tools())


def main() -> None:
    global trace
    kit, source, memory_bytes = pickle.load(orders)
    for limit, most in (("AS", memory_bytes), ("FSIZE", 0), ("CORE", 0), ("NPROC", 0), ("NOFILE", 32)):
        resource.setrlimit(getattr(resource, f"RLIMIT_{limit}"), (most, most))
    install(kit)
    linecache.cache[FILE] = (len(source), None, source.splitlines(keepends=True), FILE)
    sys.addaudithook(watch)
    code = None
    while True:  # Until the line closes, which raises an error.
        entry_point, given, is_traced = pickle.load(orders)
        trace, sys.stdout = [] if is_traced else None, (printed := io.StringIO())
        try:
            code = code or compile(source, FILE, "exec")
            result = answer(code, entry_point, given)
            send(result=result, trace=[*trace, *printed.getvalue().splitlines()] if trace else [])
        except BaseException as error:
            frames = traceback.walk_tb(error.__traceback__)
            own = traceback.StackSummary.extract(pair for pair in frames if pair[0].f_code.co_filename == FILE)
            cause = "it ran out of memory" if isinstance(error, MemoryError) else f"{type(error).__name__}: {error}"
            send(error=cause + (f" (line {own[-1].lineno})" if own else ""), trace=[*(trace or ()), *own.format()])


if __name__ == "__main__":
    main()
