from datetime import UTC, datetime

import pytest

from egocue import Candidate, Context, Note, Settings
from egocue.policies.wording import ClauseWording

WRITTEN, NOW = datetime(2026, 3, 6, 12, tzinfo=UTC), datetime(2026, 6, 1, 12, tzinfo=UTC)


def say(kind, marked, seen=None):
    """In `marked`, [ ] wraps the trigger, { } the reason and < > the advice."""

    def unmarked(text):
        return text.translate(dict.fromkeys(map(ord, "[]{}<>")))

    trigger, reason, advice = (unmarked(marked.partition(a)[2].partition(b)[0]) for a, b in ("[]", "{}", "<>"))
    note = Note("n", "e", WRITTEN, unmarked(marked), kind, 1, (trigger,), reason, advice)
    return ClauseWording().word(
        Candidate(note, 1, seen or trigger.lower(), ()), Context(NOW, UTC, Settings(), None, None)
    )


@pytest.mark.parametrize(
    ("kind", "marked", "sentence"),
    [
        ("lesson", "Sick all night after {I ate old [rice]}.", "Careful: sick all night after you ate old rice."),
        ("lesson", "{Broke the plank with the [axe]}. Ow.", "Careful: you once broke the plank with the axe."),
        ("lesson", "um {the uh the [fan] sparks} <unplug it>", "The fan sparks, so unplug it."),
        ("rule", "I met Ola today. {[Figs] make her ill}.", "You met Ola on 6 March; figs make her ill."),
        ("lesson", "{Cut my thumb on the [saw]}.", "Careful: you once cut your thumb on the saw."),
        ("rule", "Fine, but Dr Wu wants me off {salty [ham] for good}.", "Dr Wu wants you off salty ham for good."),
        ("rule", "{The [gas] is leaking}. Never <light it>.", "The gas is leaking, so never light it."),
        ("request", "At the [till], remind me not to <buy sweets>.", "A reminder: don't buy sweets."),
        ("request", "When I see the [torch], tell me to <swap its bulb>.", "Remember to swap the torch's bulb."),
        ("rule", "Results are in. {I am allergic to [kiwi]}.", "You are allergic to kiwi."),
        (
            "lesson",
            "The [ladder] got me. {Its top rung is loose}. <Step over it>.",
            "Careful with the ladder: its top rung is loose, so step over it.",
        ),
        (
            "lesson",
            "{Burnt my thumb on the [iron] yesterday}.",
            "Careful: you burnt your thumb on the iron on 5 March.",
        ),
        ("lesson", "{Boiled [eggs] burst in our microwave}.", "Careful: boiled eggs burst in your microwave."),
        ("rule", "Found [walnuts]. {Priya reacts to them}.", "About the walnuts: Priya reacts to them."),
        ("rule", 'Tom said: "{I am allergic to [figs]}."', 'Tom said "I am allergic to figs".'),
        ("request", "At the [bike], remind me to <oil it>.", "Remember to oil the bike."),
        ("request", "When I take the parcel to the [car], remind me to <weigh it>.", "Remember to weigh it."),
        ("request", "At the [gym], tell me <my card has expired>.", "A reminder: your card has expired."),
        (
            "request",
            "{We're low on [flour]}. Remind me to <order more>.",
            "You're low on flour, so remember to order more.",
        ),
    ],
)
def test_one_sentence_to_the_wearer(kind, marked, sentence):
    assert say(kind, marked) == sentence


def test_a_category_names_what_was_seen():
    assert say("rule", "{[Dairy] upsets my stomach}.", "cheddar") == "About the cheddar: dairy upsets your stomach."
