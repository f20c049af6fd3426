import pickle

import pytest
import torch
from support import DESCALE, KETTLE, remember, said_at, see, write_lines

from egocue import Action, EgocueError, Settings
from egocue.core import policy_files
from egocue.lab.rl.network import Network
from egocue.policies.gate import LogGate
from egocue.policies.learnt import features
from egocue.policies.learnt.policy import load_policy

HONEY = "The midwife says no bee stuff for the baby until he is one, it can cause botulism."


@pytest.fixture
def write_policy(tmp_path, models):
    """One that always speaks, or never does."""

    def write(speaks, domains=features.DOMAINS, **about):
        network = Network(seed=0)
        network.domains = set(domains)
        torch.nn.init.constant_(network.bias, 20 if speaks else -20)
        about = {"text_encoder": models.text_encoder.fingerprint} | about
        policy_files.save(network.exported(about), tmp_path / "policy.onnx")
        return tmp_path / "policy.onnx"

    return write


@pytest.fixture
def open_with(write_policy, open_assistant):
    def open_one(speaks, domains=features.DOMAINS, **policy):
        return open_assistant(settings=Settings(policy={"use": str(write_policy(speaks, domains)), **policy}))

    return open_one


def test_a_policy_may_withhold_a_memory_which_is_then_not_spent(open_with, tmp_path):
    remember(assistant := open_with(speaks=False), tmp_path, KETTLE)
    assert see(assistant, "fill kettle").reason == "the policy chose to wait"
    assert see(open_with(speaks=True), "fill kettle").hint.trace[-1] == "Gate: the policy chose to speak"


def test_it_is_offered_hunches_that_the_rules_are_not(open_with, open_assistant, tmp_path):
    remember(rules := open_assistant(settings=Settings(policy={"use": "rules"})), tmp_path, HONEY)
    assert see(rules, "open honey").reason == "no cue matches what is in view"
    assert not see(open_with(speaks=True, min_score=0.6), "open honey").hint
    assert "honey may be what is meant by the rule [m1]" in see(open_with(speaks=True), "open honey").hint.trace[1]


def test_it_overrules_neither_an_ending_nor_the_hours_nor_the_log(open_with, tmp_path):
    toaster = [
        "The toaster gave me an electric shock, so don't use it.",
        "Threw the old toaster out and bought a new one.",
    ]
    remember(
        assistant := open_with(speaks=True), tmp_path, *toaster, "No coffee after 3pm, it wrecks my sleep.", KETTLE
    )
    assert "no longer true" in see(assistant, "use toaster").reason
    assert "holds only" in see(assistant, "make coffee").reason
    assert see(assistant, "fill kettle").hint
    assert "already said" in see(assistant, "fill kettle", "2026-06-01 09:30").reason


def test_it_withholds_no_reminder_that_was_told_or_is_due(open_with, tmp_path):
    assistant = open_with(speaks=False)
    remember(assistant, tmp_path, "Remind me on 1 June at 10am to call the dentist")
    assistant.tell(DESCALE, at="2026-03-05 09:00")
    assert "descale" in see(assistant, "open coffee machine").hint.text
    assert "dentist" in said_at(assistant, "2026-06-01 10:00")


def test_it_has_no_say_in_an_action(open_with, tmp_path):
    remember(assistant := open_with(speaks=False), tmp_path, DESCALE)
    assistant.actions["phone"] = Action(print, default=True)
    assert see(assistant, "open coffee machine").hint.action == "phone"


def test_it_leaves_a_domain_that_it_never_met_to_the_rules(open_with):
    assistant = open_with(speaks=False, domains=["history in words"])
    assistant.tell(KETTLE, at="2026-03-05 09:00")
    assert see(assistant, "fill kettle").hint.trace[-1] == "Gate: not yet said on this occasion"


def test_run_takes_a_policy_and_rules_names_the_untrained_gate(write_policy, open_assistant, home, egocue, tmp_path):
    remember(open_assistant(), tmp_path, KETTLE)
    write_policy(speaks=False).rename(home / "policy.onnx")
    source = write_lines(tmp_path / "day.jsonl", [{"t": 1, "text": "fill kettle"}])
    assert egocue("run", source).stdout == ""
    assert "hold it down" in egocue("run", source, "--policy", "rules").stdout
    with pytest.raises(EgocueError, match=r"nothing\.onnx: no such policy file"):
        open_assistant(settings=Settings(policy={"use": "nothing.onnx"})).run(duration=1)


def test_a_named_policy_and_a_gate_of_the_users_exclude_each_other(write_policy, open_assistant):
    with pytest.raises(EgocueError, match="choose one of the two"):
        open_assistant(settings=Settings(policy={"use": str(write_policy(speaks=True))}), gate=LogGate())


class Trap:
    def __reduce__(self):
        return pytest.fail, ("it was unpickled",)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda content: b"", "is not a policy"),
        (lambda content: content[:2000], "cut short"),
        (lambda content: content[:-1], "checksum does not match"),
        (lambda content: content[:3000] + bytes([content[3000] ^ 1]) + content[3001:], "checksum does not match"),
        (lambda content: pickle.dumps(Trap()), "is not a policy"),
    ],
)
def test_a_damaged_file_is_refused(damage, cause, write_policy, models, tmp_path):
    (tmp_path / "bad").write_bytes(damage(write_policy(speaks=True).read_bytes()))
    with pytest.raises(EgocueError, match=f"bad: .*{cause}"):
        load_policy(tmp_path / "bad", models)


def test_so_is_a_pickle_with_a_right_checksum(models, tmp_path):
    seal = policy_files.header("gate", features.VERSION, {})["egocue"].encode()
    policy_files.save(pickle.dumps(Trap()) + seal, tmp_path / "bad")
    with pytest.raises(EgocueError, match="network cannot be run"):
        load_policy(tmp_path / "bad", models)


def test_so_is_one_of_other_features_or_another_encoder(write_policy, models, monkeypatch):
    with pytest.raises(EgocueError, match="trained with another text encoder"):
        load_policy(write_policy(speaks=True, text_encoder="other"), models)
    path = write_policy(speaks=True)
    monkeypatch.setattr(features, "NAMES", features.NAMES[::-1])
    with pytest.raises(EgocueError, match="trained on other features"):
        load_policy(path, models)
    monkeypatch.setattr(features, "VERSION", 2)
    with pytest.raises(EgocueError, match="feature version 1, but this egocue has version 2; train it again"):
        load_policy(path, models)


def test_a_damaged_policy_at_home_keeps_nobody_from_their_memories(home, open_assistant):
    home.mkdir()
    (home / "policy.onnx").write_bytes(b"damaged")
    assistant = open_assistant()
    assistant.tell(KETTLE, at="2026-03-05 09:00")
    assert assistant.recall("kettle")
    with pytest.raises(EgocueError, match=r"policy\.onnx: is not a policy"):
        see(assistant, "fill kettle")
