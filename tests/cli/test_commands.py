import re
import subprocess
import sys

import pytest
from support import DESCALE, KETTLE, ROOT, read_lines, write_lines

import egocue as package


def test_the_commands_in_turn(egocue, tmp_path):
    (tmp_path / "diary.md").write_text(
        f"## 2026-03-14\n- 08:05 {KETTLE}\n- 09:00 Tea [bold]in[/] the garden 🙂\n", "utf-8"
    )
    write_lines(tmp_path / "n.jsonl", [{"t": 2, "text": "take kettle"}, {"t": 30, "text": "use coffee machine"}])
    assert egocue("ingest", "diary.md").stdout == "Stored 2 new entries, with 1 cue and 0 requests.\n"
    [told] = read_lines(egocue("tell", DESCALE, "--at", "2026-05-01 10:00", "--json").stdout)
    [intent] = read_lines(egocue("intents", "--json").stdout)
    assert (intent["goal"], intent["status"], intent["evidence"]) == ("descale it", "pending", [told["id"]])

    hints = read_lines(egocue("run", "n.jsonl", "--start", "2026-06-01T09:00", "--json").stdout)
    assert [list(hint) for hint in hints] == [["id", "t", "time", "kind", "text", "evidence"]] * 2
    assert [(h["t"], h["time"], h["kind"]) for h in hints] == [
        (2, "2026-06-01T09:00:02", "recall"),
        (30, "2026-06-01T09:00:30", "intent"),
    ]
    again = egocue("run", "n.jsonl", "--start", "2026-06-01T09:10", "--explain")
    assert (again.stdout, "already said on this occasion" in again.stderr) == ("", True)
    assert read_lines(egocue("log", "--json").stdout) == [
        hint | {"status": "delivered", "feedback": None} for hint in hints
    ]
    assert egocue("intents", "--json").stdout == ""
    why = egocue("why", hints[0]["id"]).stdout
    assert re.findall(r"^  (\w+)", why, re.MULTILINE) == ["Scene", "Evidence", "Graph", "Filter", "Gate", "Outcome"]
    assert KETTLE in why

    assert (
        "2026-03-14T09:00:00  Tea [bold]in[/] the garden 🙂"
        in egocue("recall", "-garden", "-k", 1, LC_ALL="C", PYTHONUTF8="0").stdout
    )
    egocue("forget", told["id"], ok=False)
    egocue("forget", told["id"], "--yes")
    assert "descale" not in egocue("export").stdout


def test_intents_are_listed_shown_edited_and_cancelled(egocue):
    at = ("--at", "2026-05-04 10:00")
    assert egocue("tell", "Remind me to call the bank", *at).stdout.endswith("When should I remind you?\n")
    egocue("tell", "Remind me to hang the washing when the washing machine has finished", *at)
    bank, washing = (intent["id"] for intent in read_lines(egocue("intents", "--json").stdout))
    assert "no 30 February" in egocue("intents", "edit", bank, "--when", "on 30 February", *at, ok=False).stderr
    edited = egocue("intents", "edit", bank, "--when", "every Friday at 9am", "--goal", "ring Ann", *at, "--json")
    [intent] = read_lines(edited.stdout)
    assert (intent["goal"], intent["recurrence"], intent["due"]) == ("ring Ann", "every Friday", "2026-05-08T09:00:00")
    assert washing in egocue("report", "Washing machine: cycle complete", "--at", "2026-05-08 08:00").stdout
    hints = read_lines(egocue("run", "--start", "2026-05-08 08:59:30", "--duration", 60, "--json").stdout)
    assert [(hint["t"], hint["text"]) for hint in hints] == [
        (0, "Remember to hang the washing."),
        (30, "A reminder: ring Ann."),
    ]
    shown = egocue("intents", "show", bank).stdout
    assert re.findall(r"^\w+", shown, re.MULTILINE) == ["Goal", "Status", "When", "Due", "Evidence", "Hint"]
    assert " closed " in egocue("intents", "cancel", bank).stdout
    assert egocue("intents").stdout == ""


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["ingest", "absent.csv"], "absent.csv: No such file"),
        (["run", "absent.mp4"], "absent.mp4: no such file"),
        (["tell", " "], "missing or empty"),
        (["tell", "hello", "--at", "teatime"], "--at: cannot read 'teatime'"),
        (["intents", "cancel", "i-0"], "no intent 'i-0'"),
        (["report", " "], "missing or empty"),
        (["why", "h-0"], "no hint 'h-0'"),
        (["eval", ".", "--out", "out"], "cases.jsonl: No such file"),
    ],
)
def test_bad_input_is_one_line_on_standard_error(egocue, arguments, cause):
    result = egocue(*arguments, "--json", ok=False)
    assert (result.stdout, result.stderr.count("\n")) == ("", 1)
    assert cause in result.stderr


def test_doctor_reports_a_damaged_store_and_missing_models(egocue, home, tmp_path):
    home.mkdir()
    (home / "egocue.db").write_text("not a database " * 100)
    checks = read_lines(egocue("doctor", "--json", ok=False, HF_HUB_CACHE=str(tmp_path / "empty")).stdout)
    assert [check["name"] for check in checks if check["ok"]] == ["settings", "memory program", "decoders", "reranker"]
    assert "--download" in checks[-1]["detail"]


def test_the_demo_shows_all_four_outcomes_and_leaves_no_home(egocue, home):
    shown = egocue("demo").stdout
    assert re.findall(r"SAYS \(\w+\)|SILENT|HOLDS BACK", shown) == [
        "SAYS (recall)",
        "SILENT",
        "SAYS (intent)",
        "HOLDS BACK",
    ]
    assert "already said on this occasion" in shown
    assert "still photographs" in shown
    assert not home.exists()


def test_help_loads_no_heavy_library():
    result = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "egocue", "--help"], capture_output=True, text=True
    )
    loaded = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"numpy", "torch", "transformers", "onnxruntime", "cv2", "av", "faiss", "pydantic"}


def test_the_readme_s_python_example_prints_what_it_says(tmp_path):
    [example] = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.DOTALL)
    printed = subprocess.check_output([sys.executable, "-c", example], cwd=tmp_path, text=True)
    assert printed.splitlines() == re.findall(r"print\(.*# (.*)", example) != []


def test_the_docs_name_every_public_name_command_option_and_setting():
    import typer.main

    from egocue.cli import app

    docs = "".join(path.read_text("utf-8") for path in (ROOT / "docs").glob("*.md"))
    commands = typer.main.get_command(app).commands
    commands |= {f"intents {name}": command for name, command in commands["intents"].commands.items()}
    options = {flag for command in commands.values() for p in command.params for flag in p.opts if flag[0] == "-"}
    settings = {name for section in package.Settings().model_dump().values() if section for name in section}
    wanted = {*package.__all__, *options, *settings, *(f"egocue {name}" for name in commands)}
    assert {name for name in wanted if name not in docs} == set()
    assert all(getattr(package, name).__name__ == name for name in package.__all__)
