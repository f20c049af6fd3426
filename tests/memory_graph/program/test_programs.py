"""Another program in a real home: its keys, its tools, and promoting it."""

import inspect
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
from programs import needs_sandbox, program, shipped_with
from support import KETTLE, remember, see, write_stills

from egocue import EgocueError, Settings
from egocue.core.errors import ModelError
from egocue.core.program import Tools
from egocue.core.progress import silent
from egocue.memory_graph.program import shipped
from egocue.memory_graph.program.choice import Promotion, promotions, save_promotions
from egocue.memory_graph.program.source import construction_of, shipped_source
from egocue.memory_graph.program.tools import MemoryTools
from egocue.models import captioner
from egocue.models.suite import Models
from egocue.runtime.programs import promote, roll_back

pytestmark = needs_sandbox

NOTES = ("Left the passport in the desk drawer.", "Mowed the lawn.", "The safe's code is xylophone.")
BACKWARDS = program(
    "return tools.by_words([query.text], 5, keys=True) or tools.by_meaning(query.text, 1, keys=True)",
    "return [Key('words', entry.text[::-1]), Key('meaning', entry.text), Key('tag', entry.text), Key('name', 'any')]",
)


def version(source):
    return Promotion(source=source, origin="a test", time=datetime.now(UTC), trusted=False)


def found(assistant, query, k=1, **options):
    return [item.entry.id for item in assistant.recall(query, k, **options)]


def derived(assistant):
    tables = ("SELECT entry, kind, text, vector FROM keys", "SELECT * FROM mentions", "SELECT * FROM tallies")
    return [sorted(assistant._store._db.rows(sql), key=str) for sql in tables]


@pytest.fixture
def running(open_assistant, tmp_path):
    def open_with(source, **options):
        (tmp_path / "mine.py").write_text(source)
        return open_assistant(settings=Settings(memory={"program": str(tmp_path / "mine.py")}), **options)

    return open_with


def test_the_tools_are_as_they_are_described():
    for name in (name for name in dir(Tools) if not name.startswith("_")):
        assert inspect.signature(getattr(MemoryTools, name)) == inspect.signature(getattr(Tools, name))


def test_the_shipped_program_gives_the_same_in_the_sandbox(assistant, running, tmp_path):
    remember(assistant, tmp_path, *NOTES, KETTLE)
    confined = running(shipped_source())
    for query in ("where did I last see the passport?", "grass yesterday", "🎂", "what did I do in March 2026?"):
        assert confined.recall(query, 4, "2026-03-03T12:00") == assistant.recall(query, 4, "2026-03-03T12:00") != []
    assert "hold it down" in see(confined, "fill the kettle").hint.text


def test_only_a_change_to_construction_changes_its_digest():
    before = construction_of(shipped_source())
    assert construction_of(shipped_with("import statistics\nDEPTH = 7\ndef best(scores, count): return []")) == before
    assert construction_of(shipped_with("def construct(entry, tools): return []")) != before
    helped = [program(construct="return helper()", top=f"N = {n}\ndef helper(): return [N]") for n in (1, 2)]
    patched = [program(construct="return L", top=f"L = []\nL.append({n})") for n in (1, 2)]
    assert len(set(map(construction_of, helped + patched))) == 4


def test_promotion_rebuilds_the_keys_for_a_running_assistant_and_rollback_restores_them(assistant, home, tmp_path):
    remember(assistant, tmp_path, *NOTES)
    before, exported = derived(assistant), list(assistant.export())
    assert promote(home, Settings(), version(BACKWARDS), silent)
    assert (found(assistant, "nwal"), found(assistant, "cutting grass")) == (["m2"], ["m2"])
    assert found(assistant, "nwal", as_of="2026-03-01T12:00") == ["m1"]
    assert not promote(home, Settings(), version(BACKWARDS.replace(", 5,", ", 6,")), silent)
    assert roll_back(home, Settings(), silent) == (promotions(home)[0], False)
    assert roll_back(home, Settings(), silent) == (None, True)
    assert (derived(assistant), list(assistant.export())) == (before, exported)
    assert found(assistant, "lawn") == ["m2"]
    with pytest.raises(EgocueError, match="No version has been promoted"):
        roll_back(home, Settings(), silent)


@pytest.mark.parametrize("source", [program("1 / 0"), program(construct="return [] if entry.id < 'm3' else 1 / 0")])
def test_a_program_that_fails_on_this_home_is_not_promoted(assistant, home, tmp_path, source):
    remember(assistant, tmp_path, *NOTES)
    before = derived(assistant)
    with pytest.raises(EgocueError, match="nothing was changed: ZeroDivisionError"):
        promote(home, Settings(), version(source), silent)
    assert (derived(assistant), promotions(home)) == (before, [])


@pytest.mark.parametrize("fault", ["crash", "damage"])
def test_a_promoted_program_that_fails_later_costs_one_warning_and_no_entry(open_assistant, home, caplog, fault):
    assistant = open_assistant()
    save_promotions(home, [version(program("1 / 0", "1 / 0"))])
    if fault == "damage":
        (home / "programs.json").write_text("{")
    told = assistant.tell(KETTLE, "2026-03-01T09:00")
    assert found(assistant, "kettle") == [told.id] and see(assistant, "fill the kettle").hint
    assert len(caplog.messages) == 1 and "the shipped one runs instead" in caplog.text
    with pytest.raises(EgocueError, match="memory program failed"):
        open_assistant(overlay=True).recall("kettle")


def test_what_another_program_stored_meanwhile_gets_its_keys_too(assistant, running, tmp_path):
    other = running(BACKWARDS)
    remember(other, tmp_path, *NOTES)
    told = assistant.tell("Painted the fence.", "2026-03-09T09:00")
    assert found(other, "ecnef") == [told.id]


def test_forgetting_erases_the_keys_from_every_file(running, home, tmp_path):
    def traces():
        return [word for word in (b"xylophone", b"enohpoly") for path in home.iterdir() if word in path.read_bytes()]

    remember(assistant := running(BACKWARDS), tmp_path, *NOTES)
    assert found(assistant, "enohpolyx") == ["m3"] and len(set(traces())) == 2
    assistant.forget("m3")
    assert not traces() and found(assistant, "the code of the safe") != ["m3"]


def test_no_tool_shows_the_future_and_no_answer_can_name_it(running, tmp_path):
    every = (
        "ids = ['m1', 'm2', 'm3']; ones = dict.fromkeys(ids, 1.0); during = tools.periods('in 2026', query.today)[0]; "
        "seen = [tools.by_words(['safe'], 9, during), tools.by_meaning('safe', 9, during), tools.containing('e', 9), "
        "tools.episodes(ids), tools.tags(ids), tools.beside(ids), tools.walk(ones, 3), tools.likeness('safe', ids), "
        "tools.last_seen('safe', ['safe'], ones), tools.by_meaning('safe', 9, keys=True)]; "
        "assert ('m3' in str(seen)) == (query.text == 'later'); return ones | {'unknown': 2}"
    )
    assistant = running(program(every, "return [Key('meaning', entry.text)]"), strict=True)
    remember(assistant, tmp_path, *NOTES)
    assert found(assistant, "now", 9, as_of="2026-03-02T12:00") == ["m2", "m1"]
    assert found(assistant, "later", 9) == ["m3", "m2", "m1"]


def test_the_program_decides_what_a_scene_brings_up(running, tmp_path):
    remember(deaf := running(program()), tmp_path, KETTLE)
    assert not see(deaf, "fill the kettle").hint
    eager = running(program("return {'m1': 0.9} if 'tea' in query.text else {}"))
    assert not see(eager, "wash up").hint
    assert see(eager, "make some tea").hint.evidence == ("m1",)


def test_its_prompt_is_what_the_captioner_is_asked(running, tmp_path, monkeypatch):
    asked = []
    monkeypatch.setattr(Models, "captioner", SimpleNamespace(caption=lambda image, words: asked.append(words) or "A."))
    running(program(top="PROMPTS = {'caption': 'What is held?'}")).run(write_stills(tmp_path / "a.mp4", ("coffee", 3)))
    assert asked == ["What is held?"]


def test_without_the_reranker_a_search_warns_once_and_goes_on(running, tmp_path, monkeypatch, caplog):
    def missing(models):
        raise ModelError("It is not on this machine.")

    source = program(
        "return dict(zip(['m1', 'm2'], tools.relevance(query.text, ['Paris is in France.', 'I like tea.'])))"
    )
    remember(assistant := running(source), tmp_path, *NOTES)
    assert found(assistant, "Where is Paris?") == ["m1"] and found(assistant, "What do I drink?") == ["m2"]
    monkeypatch.setattr(Models, "reranker", property(missing))
    assert found(assistant, "Where is Paris?") == found(assistant, "Where is Paris?") == ["m2"]
    assert len(caplog.messages) == 1
    with pytest.raises(ModelError):
        running(source, strict=True).recall("Paris")


def test_the_shipped_program_asks_for_the_caption_that_the_baselines_do():
    # A program cannot import the captioner, so the prompt stands in both.
    assert shipped.PROMPTS["caption"] == captioner.QUESTION
