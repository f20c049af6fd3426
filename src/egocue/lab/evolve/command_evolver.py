"""The evolver that is any command, such as a coding agent, run in the candidate's folder."""

import inspect
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from egocue.core import limits
from egocue.core import program as kit
from egocue.core.errors import InputError, ProgramError
from egocue.core.text_files import printable
from egocue.lab.evolve import briefing
from egocue.lab.evolve.draft import Draft
from egocue.memory_graph.program.sandbox import without
from egocue.memory_graph.program.source import FILE

EXAMPLES = 20
TASK, TOOLS, NEXT, TRACE, CHANGE = "TASK.md", "tools.py", "next.txt", "trace.txt", "change.txt"

_HOW = f"""\
Edit {FILE}, and say what you changed in one line in {CHANGE}. {TOOLS} is a copy of `egocue.core.program`.
To have an example run on your program, write DEBUG and its name in {NEXT}, and exit: you will be started again, with \
its trace in {TRACE}. You can count on five such turns. Otherwise, exiting has the program scored."""


class CommandEvolver:
    writes_code, most_steps = True, 2 * 5 + 1

    def __init__(self, command: str, hidden: Sequence[Path], seconds: float) -> None:
        """It keeps the user's rights and network, as it may need its own model. The `hidden` paths look empty to it."""
        try:
            self._words = shlex.split(command)
        except ValueError as error:
            raise InputError(f"--command: {error}") from None
        if not (self._words and shutil.which(self._words[0])):
            raise InputError(f"--command: there is no program {next(iter(self._words), '')!r}")
        # It runs in another folder, where a relative path would mean nothing.
        self._words = [str(Path(w).absolute()) if _is_file_here(w) else w for w in self._words]
        self.name, self._hidden, self._seconds = f"command {Path(self._words[0]).name}", hidden, seconds

    def expand(self, draft: Draft) -> None:
        brief = draft.brief
        with tempfile.TemporaryDirectory() as scratch:
            parts = [briefing.goal(brief), _HOW, briefing.standing(brief), briefing.examples(brief, EXAMPLES)]
            folder, files = Path(scratch), {TASK: "\n\n".join(parts), TOOLS: inspect.getsource(kit), FILE: draft.source}
            while True:
                for name, text in files.items():
                    (folder / name).unlink(missing_ok=True)
                    (folder / name).write_text(text, encoding="utf-8")
                self._run(folder)
                if (source := _read(folder / FILE)) != draft.source:
                    draft.edit(source, [" ".join(_read(folder / CHANGE).split())[:200] or "an edit"])
                word, _, example = _read(folder / NEXT).strip().partition(" ")
                if word != "DEBUG" or draft.steps_left < 2:
                    draft.terminate("the command is done")
                    return
                files = {NEXT: "", TRACE: "\n".join(draft.debug(example.strip()).trace)}

    def _run(self, folder: Path) -> None:
        with tempfile.TemporaryFile() as output:
            line = without(self._hidden, folder, self._words)
            try:
                status = subprocess.call(
                    line, stdin=subprocess.DEVNULL, stdout=output, stderr=output, timeout=self._seconds
                )
            except subprocess.TimeoutExpired:
                raise ProgramError(f"the command took over {self._seconds:g} s") from None
            output.seek(max(0, output.tell() - 300))
            if status:
                said = " ".join(output.read().decode(errors="replace").split())
                raise ProgramError(printable(f"the command exited with {status}{said and ': '}{said}"))


def _is_file_here(word: str) -> bool:
    try:
        return word not in (FILE, TASK, TOOLS, NEXT, TRACE, CHANGE) and Path(word).is_file()
    except OSError:  # Too long for a name.
        return False


def _read(path: Path) -> str:
    """A link might lead to what the command itself cannot see."""
    if path.is_symlink() or not path.is_file():
        return ""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return file.read(limits.PROGRAM_CHARS + 1)
