from datetime import UTC, date, datetime

import pytest
from support import KETTLE, remember, see, write_lines

from egocue.memory_graph.graph import Node
from egocue.memory_graph.linking import Linker
from egocue.memory_graph.passages import WHOLE_WORDS, passages

CAR_KEY = "The car key hangs on the hook by the front door."
OLD_PLACE, NEW_PLACE = "My passport is in the desk drawer.", "My passport is now in the bedroom safe."


def ids(found):
    return [item.entry.id for item in found]


def test_only_entries_that_matter_become_cues(assistant, tmp_path):
    remember(assistant, tmp_path, "I opened the fridge and took the milk.", KETTLE, "The kettle is a lovely green.")
    [cue] = assistant.memory.cues(None)
    assert (cue.entry, cue.kind) == ("m2", "lesson")
    assert "kettle" in cue.triggers[0]


def test_a_mishap_is_found_inside_a_long_entry(assistant, tmp_path):
    chatter = "We walked along the river and talked about the summer. The light was beautiful all afternoon. " * 4
    remember(assistant, tmp_path, f"{chatter}{KETTLE} {chatter}")
    assert see(assistant, "pick up kettle").hint.evidence == ("m1",)


def test_passages_lose_no_word(models):
    text = "One two three. " * 40 + "endless " * 200
    assert " ".join(passages(text, models.text_encoder.encode)).split() == text.split()
    assert max(len(passage.split()) for passage in passages(text, models.text_encoder.encode)) <= WHOLE_WORDS


def test_the_same_fact_twice_is_one_fact(assistant, tmp_path):
    remember(assistant, tmp_path, OLD_PLACE, "I keep my passport in the drawer of the desk.", OLD_PLACE)
    assert [set(fact.evidence) for fact in assistant.facts()] == [{"m1", "m2", "m3"}]


def test_a_contradiction_supersedes_the_old_fact_and_only_that_one(assistant, tmp_path):
    remember(assistant, tmp_path, OLD_PLACE, CAR_KEY, "My birth certificate is in the desk drawer.", NEW_PLACE)
    assert {fact.evidence[0]: fact.until is not None for fact in assistant.facts()} == {
        "m1": True,
        "m2": False,
        "m3": False,
        "m4": False,
    }
    assert not any(fact.until for fact in assistant.facts(as_of="2026-03-03T12:00"))
    found = assistant.recall("passport desk drawer")
    assert ids(found).index("m4") < ids(found).index("m1")
    assert {item.entry.id: item.superseded_by for item in found if item.superseded_by} == {"m1": "m4"}


def test_links_do_not_depend_on_the_order_of_ingest(assistant):
    assistant.tell(NEW_PLACE, "2026-05-01")
    assistant.tell(OLD_PLACE, "2026-01-01")
    assert [(fact.text, fact.until is None) for fact in assistant.facts()] == [(OLD_PLACE, False), (NEW_PLACE, True)]


def test_yesterday_is_relative_to_the_entry(assistant, tmp_path):
    remember(assistant, tmp_path, "Since yesterday I keep my passport in the bedroom safe.")
    [fact] = assistant.facts()
    assert (fact.since.date(), fact.learnt.date()) == (date(2026, 2, 28), date(2026, 3, 1))


def test_repeated_episodes_consolidate_into_a_fact_that_links_back(assistant, tmp_path):
    walk = "I walked the dog round the park."
    remember(assistant, tmp_path, walk, "Walked the dog round the park", "I painted the fence.")
    assert assistant.facts() == []
    assistant.tell(walk, "2026-03-09T09:20")
    [fact] = assistant.facts()
    assert fact.text == f"Happened on 3 days, usually around 09:00: {walk}"
    assert (fact.kind, fact.evidence[:2], fact.learnt.day) == ("routine", ("m1", "m2"), 9)
    assert assistant.facts(as_of="2026-03-08") == []


def test_the_walk_crosses_several_hops_and_stops_at_as_of(assistant, tmp_path):
    remember(assistant, tmp_path, "I lent the ladder to Priya.", "Nice sunset.", "Had lunch with Priya at the harbour.")

    def reached(as_of, **options):
        found = assistant.memory.graph.walk({Node("entity", "ladder"): 1}, as_of, hops=3, **options)
        return {r.node.id: [hop.node.id for hop in r.path] for r in found if r.node.kind == "entry"}

    assert reached(None, relations=["mentions"]) == {"m1": ["m1"], "m3": ["m1", "priya", "m3"]}
    assert reached(None)["m2"][-2:] == ["m1", "m2"]
    assert set(reached(datetime(2026, 3, 1, 12, tzinfo=UTC))) == {"m1"}


def test_search_finds_by_meaning_by_rare_word_and_never_the_future(assistant, tmp_path):
    remember(
        assistant, tmp_path, "The physician prescribed antibiotics.", "Booking reference QX7Z9.", "Mowed the lawn."
    )
    assert ids(assistant.recall("doctor medicine", 1)) == ["m1"]
    assert ids(assistant.recall("qx7z9", 1)) == ["m2"]
    assert ids(assistant.recall("lawn", as_of="2026-03-01T12:00")) == ["m1"]
    assert assistant.recall("lawn", as_of="2025-01-01") == []


@pytest.mark.parametrize(
    ("query", "best"),
    [
        ('"half-open', "m1"),
        ("door* AND (NEAR", "m1"),
        ("text: -half'open ^", "m1"),
        ("🎂", "m2"),
        ("钥匙", "m3"),
        ("ключи", "m4"),
    ],
)
def test_any_query_is_plain_text(assistant, tmp_path, query, best):
    remember(
        assistant, tmp_path, "The door was half-open.", "Party🎂time", "我把钥匙放在抽屉里", "Ключи лежат на столе"
    )
    assert ids(assistant.recall(query, 1)) == [best]
    assert len(assistant.recall('"*"')) == 4


def test_where_did_i_last_see_it_gives_the_newest_sighting(assistant, tmp_path):
    rows = [{"time": f"2026-03-{day:02}T10:00", "text": "I picked up the screwdriver."} for day in range(1, 20)]
    assistant.ingest(write_lines(tmp_path / "h.jsonl", rows))
    see(assistant, "put screwdriver and some spare screws away behind the paint tins", "2026-04-01T10:00")
    see(assistant, "wash hands", "2026-04-01T10:05")
    assert "paint tins" in assistant.recall("where did I last see the screwdriver?", 1)[0].entry.text
    assert assistant.recall("screwdriver yesterday", 1, as_of="2026-03-08T12:00")[0].entry.time.day == 7


def test_search_uses_what_was_said_around_an_entry_who_said_it_and_when(assistant, tmp_path):
    rows = [
        {"id": "asked", "time": "2026-03-01T10:00", "text": "Ana: So what did you call the puppy in the end?"},
        {"id": "answer", "time": "2026-03-01T10:01", "text": "Bo: Biscuit."},
        *(
            {"id": f"tv{n}", "time": f"2026-03-{n:02}T20:00", "text": "Watched a film with a puppy."}
            for n in range(2, 20)
        ),
        *({"id": month, "time": f"2025-{month}-09T19:00", "text": "Cooked a curry."} for month in ("04", "06", "08")),
    ]
    assistant.ingest(write_lines(tmp_path / "h.jsonl", rows))
    assert "answer" in ids(assistant.recall("What did Bo call the puppy?", 2))
    assert ids(assistant.recall("what did I cook in June 2025?", 1)) == ["06"]


def test_the_end_of_a_long_entry_is_found_before_a_short_one_that_is_only_like_it(assistant, tmp_path):
    day = "The morning was grey and the train was late again. " * 30 + "I put the spare key under the blue flowerpot."
    remember(assistant, tmp_path, day, "Had a spare hour, so I cut a key for the shed.", "Watered the flowers.")
    assert ids(assistant.recall("spare key flowerpot", 1)) == ["m1"]


def test_another_text_encoder_is_noticed_and_the_store_indexed_again(open_assistant, tmp_path, caplog):
    from egocue import Settings

    remember(open_assistant(), tmp_path, "The physician prescribed antibiotics.", "Mowed the lawn.")
    other = open_assistant(settings=Settings(models={"text_encoder": Settings().models.reader}), models=None)
    assert ids(other.recall("cutting grass", 1)) == ["m2"]
    assert "indexing it again" in caplog.text


def test_a_new_note_is_linked_without_replaying_the_old_and_never_to_one_that_has_ended(
    assistant, tmp_path, monkeypatch
):
    remember(assistant, tmp_path, OLD_PLACE, CAR_KEY, NEW_PLACE)
    replayed, bearing = {}, Linker._bearing
    monkeypatch.setattr(
        Linker, "_bearing", lambda self, note, near: bearing(self, note, replayed.setdefault(note.text, near))
    )
    assistant.tell(OLD_PLACE, "2026-05-01")
    assert {text: [note.entry for note in near] for text, near in replayed.items()} == {OLD_PLACE: ["m3"]}
    assert assistant.facts()[0].until.day == 3


def test_forgetting_a_note_links_those_after_it_again(assistant, tmp_path):
    remember(assistant, tmp_path, OLD_PLACE, OLD_PLACE, NEW_PLACE)
    assistant.forget("m1")
    assert [(fact.evidence, fact.until is None) for fact in assistant.facts()] == [(("m2",), False), (("m3",), True)]


def test_a_note_that_another_process_stores_meanwhile_is_linked_too(open_assistant, monkeypatch):
    first, second, link = open_assistant(), open_assistant(), Linker.link

    def interrupted(*arguments):
        monkeypatch.setattr(Linker, "link", link)
        second.tell(OLD_PLACE, "2026-01-01")
        return link(*arguments)

    monkeypatch.setattr(Linker, "link", interrupted)
    first.tell(NEW_PLACE, "2026-05-01")
    assert [fact.until is None for fact in first.facts()] == [False, True]


def test_commonness_follows_what_any_process_stores(open_assistant, monkeypatch):
    monkeypatch.setattr("egocue.memory_graph.memory.MIN_HISTORY", 1)
    first, second, shares = open_assistant(), open_assistant(), []
    for assistant, text in ((first, "lift kettle"), (first, "yawn"), (second, "stretch"), (second, "fill kettle")):
        see(assistant, text)
        shares.append(first.memory.commonness("kettle", None))
    assert shares == [1, 1 / 2, 1 / 3, 2 / 4]
