from datetime import UTC, datetime

import pytest

from egocue import Note
from egocue.memory_graph.cues import TextCues
from egocue.memory_graph.triggers import choose_triggers
from egocue.models.reader import Reading


def sets_off(trigger, narration, kind="lesson"):
    note = Note("n", "e", datetime(2026, 1, 1, tzinfo=UTC), trigger, kind, triggers=(trigger,))
    return any(match.score >= 0.5 for match in TextCues([note]).match(narration).values())


@pytest.mark.parametrize(
    ("trigger", "does", "does_not"),
    [
        ("lift", "get into the lift", "lift the lid"),
        ("whisk", "whisk the eggs", "stir the eggs"),
        ("cheddar", "slice cheese", "pour milk"),
        ("kitchen scissors", "take scissors", "clean kitchen"),
        ("jug for the gravy", "take jug", "pour gravy"),
        ("drawer 12", "open drawer 12", "open drawer"),
        ("Hellmann's", "open mayonnaise", "open ketchup"),
    ],
)
def test_what_sets_off_a_trigger(trigger, does, does_not):
    assert sets_off(trigger, does)
    assert not sets_off(trigger, does_not)


def test_an_ingredient_counts_for_a_ban_but_not_for_a_lesson():
    assert sets_off("eggs", "open mayonnaise", "rule")
    assert not sets_off("eggs", "open mayonnaise", "lesson")


def triggers(kind, marked, things):
    text = " / ".join(marked)
    spans = [((text.index(words), text.index(words) + len(words)), odds) for words, odds in marked.items()]
    return choose_triggers(text, Reading({}, {"trigger": spans}, things), kind)


def test_a_thing_that_is_not_named_is_watched_for_instead_of_a_decoy():
    assert triggers("lesson", {"pasta": -4}, {"colander": 0.8, "pasta": 0.05}) == ("colander",)


def test_belief_that_is_spread_over_a_category_names_the_category():
    assert "fish" in triggers("rule", {"anything that swims": 5}, {"salmon": 0.2, "fish": 0.15, "cod": 0.1})


def test_a_compound_is_not_widened_to_its_last_word():
    assert triggers("request", {"linen cupboard": 6}, {"cupboard": 0.9}) == ("linen cupboard",)


def test_no_trigger_is_invented_for_a_request():
    assert triggers("request", {"bank": -5}, {"": 0.7, "bank": 0.2}) == ()
