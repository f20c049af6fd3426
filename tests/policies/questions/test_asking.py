import pytest

from egocue.policies.questions.asking import is_question


@pytest.mark.parametrize(
    "text",
    [
        "Where are my keys?",
        "um wheres my wallet",
        "did I pay the rent",
        "Hey egocue, what's the wifi password?",
        "Can you remind me where I left the drill?",
        "do you know when the bins go out",
        "I can't find my keys. Where are they?",
        "Is the gate locked?",
    ],
)
def test_a_question_is_known_with_or_without_its_mark(models, text):
    assert is_question(text, models)


@pytest.mark.parametrize(
    "text",
    [
        "can you remind me to call Bob when I get home?",
        "could you cancel that?",
        "Is it possible to move the call to six?",
        "did you know I'm allergic to nuts?",
        "Did I mention that my sister is coeliac?",
        "When I open the fridge, remind me to check the milk",
        "what a mess, the lid fell off",
        "Why is that lid so loose, it scalded my hand",
        "Do we need milk? Remind me to check at six.",
        "remind me where I parked when I leave the cinema",
        "tell me if it rains",
        "Did the dishes",
        "when the parcel is delivered",
        "how about 5pm?",
        "the dentist one?",
    ],
)
def test_requests_notes_and_answers_are_no_questions(models, text):
    assert not is_question(text, models)
