import socket
import subprocess
import threading
from contextlib import closing
from datetime import datetime

import pytest
from programs import needs_sandbox, program

from egocue.core.errors import ProgramError
from egocue.core.program import Episode, Key, Query
from egocue.memory_graph.program import confined, sandbox
from egocue.memory_graph.program.confined import ConfinedProgram, Limits
from egocue.memory_graph.program.tools import LanguageTools

pytestmark = needs_sandbox

ENTRY = Episode("m1", datetime(2026, 3, 6, 9), "Bought a kettle yesterday.", "told")


def construct(body, top="", **options):
    with closing(ConfinedProgram(program(construct=body, top=top), **options)) as running:
        return running.construct(ENTRY, LanguageTools())


def in_sandbox(code):
    """Without the worker, whose own checks would come first."""
    process = sandbox.start_python(code, sandboxed=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    return process.communicate()[0].decode()


def test_the_sandbox_works_here():
    assert sandbox.why_no_sandbox() is None


def test_the_sandbox_has_no_files_network_environment_or_forks(tmp_path, monkeypatch):
    monkeypatch.setenv("EGOCUE_API_KEY", "hunter2")
    (labels := tmp_path / "labels.jsonl").write_text("the answers")
    assert "FileNotFoundError" in in_sandbox(f"open({str(labels)!r})")
    assert set(in_sandbox("import os; print(*os.listdir('/'))").split()) <= {"lib", "lib64", "python", "usr"}
    assert "Read-only file system" in in_sandbox("open('/note', 'w')")
    assert in_sandbox("import os; print(os.environ.get('EGOCUE_API_KEY'))") == "None\n"
    assert "PermissionError" in in_sandbox("import os; os.fork()")
    with socket.create_server(("127.0.0.1", 0)) as server:
        assert "Refused" in in_sandbox(f"import socket; socket.create_connection({server.getsockname()})")


def test_a_program_may_use_the_standard_library_and_its_tools_and_print():
    body = "print('hi'); return [Key('tag', str(p.first)) for p in tools.periods(entry.text, today=entry.time.date())]"
    assert construct(body, top="import collections, dataclasses, math, statistics") == [Key("tag", "2026-03-05")]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("return 1 / 0", r"ZeroDivisionError: division by zero \(line 4\)"),
        ("raise SystemExit", "SystemExit"),
        ("return construct(entry, tools)", "RecursionError"),
        ("import numpy", "No module named 'numpy'"),
        ("import os; os._exit(0)", "its process died"),
        ("import os; os.write(1, b'nonsense\\n'); return []", "wrote nonsense"),
        ("return [0] * 10**9", "ran out of memory"),
        ("return [Key('words', 'a' * 9_000_000)]", "sent over 8 MB"),
        ("return [Key('colour', 'red')]", "what construct gave is unfit"),
        ("return [Key('tag', '\\ud800')]", "unfit"),
        ("return None", "unfit"),
        ("return tools.by_words(['kettle'], 5)", "no tool 'by_words' here"),
        ("return tools.__getattr__('__class__')()", "no tool '__class__'"),
        ("return tools.words(5)", "tools.words, argument"),
        ("raise ValueError('\\x1b[2J')", r"\\x1b\[2J"),
        ("try: open('/labels.jsonl')\n    except BaseException: return []", "reached outside: open '/labels.jsonl'"),
        ("import socket; socket.socket()", "reached outside: socket"),
        ("import os; os.system('true')", "reached outside: os.system"),
    ],
)
def test_each_way_to_fail_is_named(body, cause):
    with pytest.raises(ProgramError, match=cause):
        construct(body)


@pytest.mark.parametrize("body", ["while True: pass", "import time; time.sleep(60)", "while True: tools.words('a')"])
def test_a_hang_is_cut_short_and_the_next_call_works(body):
    source = program(construct=body, retrieve="return {'m1': 1}")
    with closing(ConfinedProgram(source, most=Limits(seconds=1))) as running:
        with pytest.raises(ProgramError, match="took over 1 s"):
            running.construct(ENTRY, LanguageTools())
        assert running.retrieve(Query("", 1, None), None) == {"m1": 1}


def test_scores_must_be_numbers():
    source = program("return {'m1': float('nan')}")
    with closing(ConfinedProgram(source)) as running, pytest.raises(ProgramError, match="finite"):
        running.retrieve(Query("", 1, None), None)


def test_nothing_lingers_from_one_entry_to_the_next():
    source = program(construct="SEEN.append(entry.text); return [Key('words', ' '.join(SEEN))]", top="SEEN = []")
    with closing(ConfinedProgram(source)) as running:
        running.construct(ENTRY._replace(text="A secret."), LanguageTools())
        assert running.construct(ENTRY, LanguageTools()) == [Key("words", ENTRY.text)]


def test_it_outlives_the_thread_that_first_called_it():
    with closing(ConfinedProgram(program(construct="return [Key('tag', 'x')]"))) as running:
        (thread := threading.Thread(target=running.construct, args=(ENTRY, LanguageTools()))).start()
        thread.join()
        assert [running.construct(ENTRY, LanguageTools()) for _ in range(200)] == [[Key("tag", "x")]] * 200


def test_without_a_sandbox_only_trusted_code_runs_and_still_within_limits(monkeypatch):
    monkeypatch.setattr(confined, "why_no_sandbox", lambda: "there is none")
    with pytest.raises(ProgramError, match="only in a sandbox, but there is none"):
        construct("return []")
    assert construct("return [Key('tag', 'x')]", trusted=True) == [Key("tag", "x")]
    with pytest.raises(ProgramError, match="ran out of memory"):
        construct("return [0] * 10**9", trusted=True)
