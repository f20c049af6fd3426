"""On a real architecture and tokenizer, with weights small and random enough to train in seconds."""

import pytest
import torch
import transformers

from egocue import EgocueError, Settings
from egocue.datasets.cases import CaseFolder, labelled
from egocue.lab.evaluation import Workers, evaluate
from egocue.lab.player import Setup
from egocue.lab.rl.scenes import balanced, record_scenes
from egocue.lab.rl.splits import split
from egocue.lab.systems.adapter import Adapter
from egocue.models.suite import Models

lm_training = pytest.importorskip("egocue.lab.rl.lm_training")


@pytest.fixture
def tiny(tmp_path):
    from tokenizers import Tokenizer, models, pre_tokenizers

    def make(name="tiny", seed=0):
        known = ["<end>", "<unknown>", "none", "1", "2", "3", "4"]
        words = Tokenizer(models.WordLevel({word: n for n, word in enumerate(known)}, "<unknown>"))
        words.pre_tokenizer = pre_tokenizers.Whitespace()
        template = "{% for message in messages %}{{ message.content }}{% endfor %}"
        special = {"eos_token": "<end>", "pad_token": "<end>", "unk_token": "<unknown>"}
        tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=words, chat_template=template, **special)
        tokenizer.save_pretrained(tmp_path / name)
        torch.manual_seed(seed)
        sizes = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
        config = transformers.LlamaConfig(vocab_size=7, eos_token_id=0, pad_token_id=0, initializer_range=0.3, **sizes)
        transformers.LlamaForCausalLM(config).save_pretrained(tmp_path / name)
        return Settings(models={"language_model": str(tmp_path / name)})

    return make


def test_an_answer_earns_what_its_hint_would(cases):
    scenes = record_scenes(labelled(cases, ["kettle"]), Settings(), Workers(), lambda *_: None)
    assert [(scene.t, scene.is_due) for scene in scenes] == [(0, False), (10, True), (20, False), (30, False)]
    right = [str(1 + [entry.id for entry in scene.entries].index("m2")) for scene in scenes]
    assert [scene.reward(answer) for scene, answer in zip(scenes, right, strict=True)] == [-0.2, 1, -0.2, -0.2]
    assert [scenes[1].reward(answer) for answer in ("none", "9", "2" if right[1] == "1" else "1")] == [0, 0, -0.2]
    assert [scene.is_due for scene in balanced(scenes, 6, seed=0)] == [True, False] * 3


def test_a_shared_prompt_is_read_once_and_changes_no_output_or_gradient(tiny):
    folder, read = tiny().models.language_model, []
    plain, sharing = (transformers.AutoModelForCausalLM.from_pretrained(folder) for _ in range(2))
    lm_training.share_prompts(sharing)
    sharing.get_input_embeddings().register_forward_hook(lambda _, given, out: read.append(given[0].numel()))
    tokens = torch.tensor([[3, 4, 5, 6, 2, 0], [3, 4, 5, 6, 3, 4], [3, 4, 5, 6, 3, 5]])
    for model in (plain, sharing):
        model(tokens, attention_mask=tokens > 0, labels=tokens).loss.backward()
    assert read == [4, 6]
    for one, other in zip(plain.parameters(), sharing.parameters(), strict=True):
        assert one.grad.any() and torch.allclose(one.grad, other.grad, atol=1e-5)
    assert torch.equal(*(model.generate(tokens[1:], max_new_tokens=4) for model in (plain, sharing)))


def test_scoring_the_answers_alone_gives_their_log_probabilities(tiny):
    model = transformers.AutoModelForCausalLM.from_pretrained(tiny().models.language_model)
    tokens = torch.tensor([[3, 4, 5, 6, 2, 0], [3, 4, 5, 6, 3, 4]])
    wanted = model(tokens).logits.log_softmax(-1)[:, 3:5].gather(2, tokens[:, 4:, None])[..., 0]
    pytest.importorskip("trl.trainer.utils").add_fused_lm_head(model)
    lm_training.share_prompts(model)
    model.register_forward_pre_hook(lm_training.score_answers_only, with_kwargs=True)
    labels = tokens.masked_fill(torch.arange(6) < 4, -100)
    assert torch.allclose(model(input_ids=tokens, labels=labels, fused_lm_head=True).log_probs, wanted, atol=1e-5)


def test_it_trains_resumes_and_filters_in_eval(cases, write_cases, tiny, tmp_path):
    settings, sides = tiny(), split([cases], [str(write_cases("unseen", {"kettle": ["take cup", "fill kettle"]}))])
    recipe = lm_training.Recipe(steps=8, rate=0.02, group=8)

    def cut_short(task, done, total):
        if (task, done) == ("Training", 5):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        lm_training.train_lm(sides, tmp_path / "cut", settings, recipe, cut_short)
    resumed = lm_training.train_lm(sides, tmp_path / "cut", settings, recipe)
    whole = lm_training.train_lm(sides, tmp_path / "policy", settings, recipe)
    assert ([test.step for test in resumed.tests], [test.step for test in whole.tests]) == ([0, 6, 8], [0, 2, 4, 6, 8])
    assert 0 <= whole.tied_groups < 1

    adapters = [Adapter.load(tmp_path / name).chat(Models(settings.models))._model for name in ("cut", "policy")]
    trained = pytest.importorskip("peft").AutoPeftModelForCausalLM.from_pretrained(tmp_path / "policy.run/checkpoint-8")
    tokens = torch.tensor([[1, 3, 4, 1]])
    logits = trained(tokens).logits
    assert all(torch.allclose(model(tokens).logits.float(), logits, atol=0.1) for model in adapters)
    with trained.disable_adapter():
        assert not torch.allclose(trained(tokens).logits, logits, atol=0.1)

    def run(system, given=Settings()):  # noqa: B008
        setup = Setup(system, settings=given.with_policy(str(tmp_path / "policy")))
        return evaluate(CaseFolder(cases, ["kettle"]), tmp_path / "out", setup)

    assert run("properagent").tokens["calls"] >= 4
    with pytest.raises(EgocueError, match=r"is a language model's policy.*needs a gate's"):
        run("default")
    with pytest.raises(EgocueError, match="other has other weights"):
        run("properagent", tiny("other", seed=1))
