"""Command lines that run under bubblewrap."""

import platform
import shutil
import struct
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

_PYTHON = Path(getattr(sys, "_base_executable", sys.executable)).resolve()
_FLAGS = ("-I", "-S", "-B", "-X", "utf8")
_PREFIX = Path(sys.base_prefix).resolve()
_INSIDE = Path("/python")
_LIBRARIES = ("/lib", "/lib64", "/usr/lib", "/usr/lib64")
_STARTER = ThreadPoolExecutor(1, "sandbox")
"""A sandbox dies with the thread that started it, and this one lasts as long as the process."""
# For each machine: its audit code, and the numbers of clone, clone3, fork and vfork.
_FORKS = {"x86_64": (0xC000003E, (56, 435, 57, 58)), "aarch64": (0xC00000B7, (220, 435))}


@cache
def why_no_sandbox() -> str | None:
    if not shutil.which("bwrap"):
        return "bubblewrap is not installed; on Debian, `apt install bubblewrap`"
    trial = start_python("pass", sandboxed=True, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE)
    complaint = trial.communicate()[1].decode(errors="replace").strip().partition("\n")[0]
    return f"bubblewrap does not work here: {complaint}" if trial.returncode else None


def start_python(code: str, *, sandboxed: bool, **streams: Any) -> "subprocess.Popen[bytes]":
    """A bare Python. In the sandbox it sees its own files and the system's libraries, read-only, and nothing else."""
    options: dict[str, Any] = {"env": {}, "cwd": "/", "start_new_session": True, **streams}
    if not sandboxed:
        return subprocess.Popen([_PYTHON, *_FLAGS, "-c", code], **options)
    program = _INSIDE / "bin" / _PYTHON.name
    libraries = {"lib", Path(sysconfig.get_path("stdlib")).parent.name}
    mounts = [
        (_PYTHON, program),
        *((_PREFIX / name, _INSIDE / name) for name in libraries),
        *((Path(path), Path(path)) for path in _LIBRARIES),
    ]
    command = ["bwrap", "--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"]
    command += [str(word) for mount in mounts for word in ("--ro-bind-try", *mount)]
    command += ["--remount-ro", "/", "--chdir", "/", "--setenv", "LD_LIBRARY_PATH", str(_INSIDE / "lib")]
    with tempfile.TemporaryFile(buffering=0) as rules:
        if rules.write(_no_forks()):
            rules.seek(0)
            command += ["--seccomp", str(rules.fileno())]
        command += [str(program), *_FLAGS, "-c", code]
        options |= {"executable": shutil.which("bwrap"), "pass_fds": [rules.fileno()]}
        return _STARTER.submit(lambda: subprocess.Popen(command, **options)).result()


def without(hidden: Sequence[Path], workplace: Path, command: Sequence[str]) -> list[str]:
    """The command with all the user's rights, but that these paths are empty. The workplace may lie inside one."""
    line = ["bwrap", "--dev-bind", "/", "/", "--unshare-pid", "--proc", "/proc", "--die-with-parent"]
    for path in sorted({path.resolve() for path in hidden if path.exists()}):
        line += ["--tmpfs", str(path)] if path.is_dir() else ["--dev-bind", "/dev/null", str(path)]
    return [
        *line,
        "--bind",
        *[str(workplace.resolve())] * 2,
        "--chdir",
        str(workplace.resolve()),
        "--cap-drop",
        "ALL",
        *command,
    ]


def _no_forks() -> bytes:
    """A seccomp filter, since the limit on memory is for each process, and that on processes does not bind root."""
    if platform.machine() not in _FORKS:
        return b""
    architecture, calls = _FORKS[platform.machine()]
    load, if_equal, if_at_least, answer, allow, refuse, other_abi = 0x20, 0x15, 0x35, 0x06, 0x7FFF0000, 0x50001, 2**30
    steps = [
        (load, 0, 0, 4),
        (if_equal, 0, len(calls) + 3, architecture),
        (load, 0, 0, 0),
        (if_at_least, len(calls) + 1, 0, other_abi),
        *((if_equal, len(calls) - place, 0, call) for place, call in enumerate(calls)),
        (answer, 0, 0, allow),
        (answer, 0, 0, refuse),
    ]
    return b"".join(struct.pack("HBBI", *step) for step in steps)
