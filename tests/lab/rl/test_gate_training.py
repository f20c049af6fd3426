import json
import struct

import pytest
import torch
from support import read_lines, write_lines
from tensorboardX.proto.event_pb2 import Event
from typer.testing import CliRunner

from egocue import EgocueError, Settings
from egocue.cli import app
from egocue.datasets.cases import CaseFolder
from egocue.lab.evaluation import evaluate
from egocue.lab.player import Setup
from egocue.lab.rl.gate_training import train_gate
from egocue.lab.rl.grpo import Recipe, tied_share
from egocue.lab.rl.measures import by_policy, by_rules
from egocue.lab.rl.network import Batch, Network
from egocue.lab.rl.rollouts import Rollouts
from egocue.lab.rl.splits import split
from egocue.lab.rl.tuning import tune
from egocue.policies.learnt.policy import OnnxPolicy

RULES = Settings(policy={"use": "rules"})
SHORT = Recipe(steps=30, anchor=0.1)


@pytest.fixture
def train(cases, tmp_path):
    def run(name="policy.onnx", recipe=SHORT, progress=lambda *_: None, **options):
        trained = train_gate(split([cases]), tmp_path / name, RULES, recipe, progress, **options)
        return trained, (tmp_path / name).read_bytes()

    return run


def stop_at(last):
    def progress(task, done, total):
        if (task, done) == ("Training", last):
            raise KeyboardInterrupt

    return progress


def curves(folder):
    found = {}
    for path in sorted(folder.glob("events.out.*")):
        data = path.read_bytes()
        while data:
            [size] = struct.unpack_from("<Q", data)
            event, data = Event.FromString(data[12 : 12 + size]), data[16 + size :]
            for value in event.summary.value:
                found.setdefault(value.tag, {})[event.step] = value.simple_value
    return found


def test_the_warm_start_decides_as_the_rules_do(tasks):
    network, rollouts = Network(seed=0), Rollouts(tasks, RULES)
    network.meet(Batch.of([offer for case in range(4) for offer, _ in rollouts.demonstrate(case).choices]))
    started = OnnxPolicy(network.exported())
    assert started.domains == ("history in words",)
    assert list(map(by_policy(started, RULES), tasks)) == list(map(by_rules(RULES), tasks))


def test_the_exported_network_gives_the_logits_of_the_trained_one(tasks, train):
    policy = OnnxPolicy(train()[1])
    for offer, _ in Rollouts(tasks, RULES).demonstrate(1).choices:
        log_chances = Network(1, policy)(Batch.of([offer]))[0, : len(offer.domains) + 1]
        assert torch.allclose(log_chances[1:] - log_chances[0], torch.tensor(policy.logits(offer)), atol=1e-4)


@pytest.mark.parametrize("method", ["grpo", "supervised"])
def test_a_trained_gate_earns_more_than_the_rules_and_eval_agrees(method, train, cases, tmp_path, models):
    trained, _ = train(recipe=Recipe(method=method, steps=30, anchor=0.1))
    assert trained.gates["trained"].reward > trained.gates["rules"].reward
    for gate, policy in (("trained", str(tmp_path / "policy.onnx")), ("rules", "rules")):
        setup = Setup(settings=Settings(policy={"use": policy}))
        report = evaluate(CaseFolder(cases), tmp_path / gate, setup, models=models).report
        assert report.outcomes == trained.gates[gate].outcomes


def test_a_run_is_seeded_and_resumes_to_the_same_policy(train, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        train("cut.onnx", progress=stop_at(17))
    assert not (tmp_path / "cut.onnx").exists()
    with pytest.raises(EgocueError, match=r"unfinished run that differs in its recipe.*--restart"):
        train("cut.onnx", Recipe(seed=1, steps=30))
    steps = []
    _, resumed = train("cut.onnx", progress=lambda task, done, total: task == "Training" and steps.append(done))
    assert steps == list(range(16, 31))
    assert resumed == train("whole.onnx")[1] != train("whole.onnx", Recipe(seed=1, steps=30, anchor=0.1))[1]


def test_it_overwrites_nothing_but_a_policy(train, tmp_path):
    (tmp_path / "diary.txt").write_text("Dear diary")
    with pytest.raises(EgocueError, match=r"diary\.txt: holds something that is not a policy"):
        train("diary.txt")
    assert (tmp_path / "diary.txt").read_text() == "Dear diary"


def test_a_damaged_checkpoint_is_named(train, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        train(progress=stop_at(4))
    (tmp_path / "policy.onnx.run/checkpoint.safetensors").write_bytes(b"half")
    with pytest.raises(EgocueError, match=r"checkpoint\.safetensors: is damaged; pass --restart"):
        train()
    assert train(restart=True)[1]


def test_the_command_tests_on_another_folder_and_draws_curves(cases, write_cases, tmp_path):
    command = ["train", "gate", cases, "--test", write_cases("unseen"), "--out", tmp_path / "p", "--steps", "10"]
    result = CliRunner().invoke(app, [*map(str, command), "--json"], catch_exceptions=False)
    summary, drawn = json.loads(result.stdout), curves(tmp_path / "p.run")
    assert list(summary["gates"]) == ["always waits", "always speaks", "rules", "tuned rules", "trained"]
    assert sorted(drawn["train/reward"]) == list(range(1, 11))
    assert sum(drawn["train/tied_groups"].values()) / 10 == pytest.approx(summary["tied_groups"])
    assert drawn["test/reward"][10] == pytest.approx(summary["gates"]["trained"]["reward"])


def test_a_group_ties_only_if_all_its_rewards_do():
    assert tied_share([[0, 0, 0], [1, 1, 0], [-1, -1, -1], [0, 1, -1]]) == 0.5


def test_tuning_finds_the_threshold_that_keeps_out_the_loose_matches(tasks):
    tuned = tune(tasks, RULES)
    assert tuned.policy.min_score > 0.9
    assert (bool(by_rules(RULES)(tasks[2])), bool(by_rules(tuned)(tasks[2]))) == (True, False)


def test_cases_without_labels_are_refused(cases):
    labels = read_lines((cases / "labels.jsonl").read_text())
    write_lines(cases / "labels.jsonl", labels[1:])
    with pytest.raises(EgocueError, match="case machine has no label"):
        split([cases])
    (cases / "labels.jsonl").unlink()
    with pytest.raises(EgocueError, match=r"labels\.jsonl: no such file, but without labels there is no reward"):
        split([cases])


def test_a_split_that_shares_a_scenario_is_refused(cases, write_cases):
    unseen = write_cases("unseen")
    assert [len(side) for sides in [split([cases], [str(unseen)])] for side in (sides.train, sides.test)] == [4, 4]
    labels = read_lines((unseen / "labels.jsonl").read_text())
    write_lines(unseen / "labels.jsonl", [labels[0] | {"scenario": "cases-kettle"}, *labels[1:]])
    with pytest.raises(EgocueError, match=r"share 1 scenario.*cases-kettle is in case kettle of .* case machine of"):
        split([cases], [str(unseen)])


@pytest.mark.parametrize(
    ("tests", "cause"),
    [
        (["w"], "none to train on"),
        (["machine", "kettle"], "all that could be learnt is silence"),
        (["w9"], "no folder"),
    ],
)
def test_so_is_one_that_leaves_nothing_to_learn(cases, tests, cause):
    with pytest.raises(EgocueError, match=cause):
        split([cases], tests)


def test_a_name_can_be_held_out_in_one_folder_alone(cases, write_cases):
    other = write_cases("other")
    assert len(split([cases, other], ["cake"]).test) == 2
    assert [item.folder.path for item in split([cases, other], [f"{other}:cake"]).test] == [other]


def test_the_split_named_test_is_held_out_by_default(cases, caplog):
    rows = read_lines((cases / "cases.jsonl").read_text())
    write_lines(cases / "cases.jsonl", [row | {"split": "test" if row["id"] == "cake" else "train"} for row in rows])
    assert [item.case.id for item in split([cases]).test] == ["cake"]
    assert "the test is not of a new wearer" in caplog.text
