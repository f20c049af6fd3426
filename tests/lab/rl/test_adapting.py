from datetime import UTC, datetime

import pytest
from support import KETTLE, see
from typer.testing import CliRunner

from egocue import EgocueError, Hint, Settings
from egocue.cli import app
from egocue.core.decisions import Feedback, Situation
from egocue.lab.rl.adapting import adapt, is_kept_aside
from egocue.policies.learnt import features

NOW = datetime(2026, 3, 1, tzinfo=UTC)
DAIRY = "The doctor says I must not eat any dairy, it gives me cramps."


@pytest.fixture
def situations(assistant):
    """A plain match and a loose one, as the rules spoke them."""
    for note in (KETTLE, DAIRY):
        assistant.tell(note, at="2026-03-01 09:00")
    return [
        see(assistant, text, f"2026-03-02 09:{n}0").hint.situation
        for n, text in enumerate(["fill kettle", "cut pizza"])
    ]


def reacted(situations, reactions, count=40):
    return [
        Hint(
            f"h{n}",
            NOW,
            "recall",
            "...",
            (),
            f"m{n}",
            situation=situations[n % 2],
            feedback=Feedback(reactions(n), NOW),
        )
        for n in range(count)
    ]


def test_a_better_policy_is_kept_and_decides_from_then_on(situations, assistant, open_assistant, home):
    assistant._store.hints.add(reacted(situations, lambda n: "wrong" if n % 2 else "useful"))
    said = CliRunner().invoke(app, ["train", "gate", "--from-feedback"], catch_exceptions=False).stdout
    assert "The new one decides from the next run on" in said
    adapted = open_assistant()
    assert see(adapted, "cut pizza").reason == "the policy chose to wait"
    assert see(adapted, "fill kettle", "2026-06-01 09:30").hint
    assert see(open_assistant(settings=Settings(policy={"use": "rules"})), "cut pizza", "2026-06-02 09:00").hint

    kept = (home / "policy.onnx").read_bytes()
    assert not adapt(assistant.log(), home, Settings(), home / "policy.onnx").is_better
    assert (home / "policy.onnx").read_bytes() == kept


def test_one_that_fails_on_the_feedback_kept_aside_is_dropped(situations, home):
    hints = reacted(situations, lambda n: "useful" if is_kept_aside(f"m{n}") else "never")
    adapted = adapt(hints, home, Settings(), home / "policy.onnx")
    assert adapted.before == adapted.kept_aside > adapted.after == 0
    assert not (home / "policy.onnx").exists()


def test_too_little_feedback_is_refused_and_that_of_other_features_does_not_count(situations, home):
    older = Situation("kettle", 1.0, "told in words", features.VERSION - 1, situations[0].features)
    for hints in (reacted(situations, lambda n: "wrong", 9), reacted([older, older], lambda n: "wrong")):
        with pytest.raises(EgocueError, match="too little feedback"):
            adapt(hints, home, Settings(), home / "policy.onnx")
