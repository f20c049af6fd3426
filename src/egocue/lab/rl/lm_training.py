"""GRPO with LoRA, through TRL and PEFT, on the language model that filters in `properagent`."""

import logging
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
import transformers
from accelerate import PartialState
from datasets import Dataset
from peft import LoraConfig
from peft.tuners.lora import LoraLayer
from trl import GRPOConfig, GRPOTrainer

from egocue.core.errors import InputError, ModelError
from egocue.core.memories import short_id
from egocue.core.progress import Progress, silent
from egocue.core.settings import Settings
from egocue.lab.evaluation import Workers
from egocue.lab.rl.reward import WORTH
from egocue.lab.rl.runs import Curves, Run
from egocue.lab.rl.scenes import Scene, balanced, record_scenes
from egocue.lab.rl.shared_prompts import score_answers_only, share_prompts
from egocue.lab.rl.splits import Split
from egocue.lab.systems.adapter import save_adapter
from egocue.lab.systems.properagent import FILTER_TOKENS
from egocue.models.chat import as_messages
from egocue.models.hardware import Hardware
from egocue.models.hub import fingerprint, model_folder

log = logging.getLogger(__name__)

CHECKPOINTS = 4
_CURVES = {"reward": "train/reward", "frac_reward_zero_std": "train/tied_groups", "entropy": "train/entropy"}


@dataclass(frozen=True, slots=True)
class Recipe:
    seed: int = 0
    steps: int = 60
    scenes: int = 2
    """In each step, on each device."""
    group: int = 16
    rate: float = 3e-4
    rank: int = 8
    test_scenes: int = 40


@dataclass(frozen=True, slots=True)
class Rewards:
    """Means after so many steps. A filter that keeps nothing earns 0."""

    step: int
    drawn: float
    """Of answers drawn as in training. The rest are of the likeliest answer, which `eval` takes."""
    reward: float
    when_due: float | None
    otherwise: float | None


@dataclass(frozen=True, slots=True)
class Trained:
    tests: list[Rewards]
    tied_groups: float | None


def train_lm(
    split: Split,
    out: Path,
    settings: Settings,
    recipe: Recipe,
    progress: Progress = silent,
    *,
    workers: Workers = Workers(),
    restart: bool = False,
) -> Trained | None:
    """Under `accelerate launch` it runs on every device, and all but the main process return None."""
    run, name, has_gpu = Run.beside(out), settings.models.language_model, torch.cuda.is_available()
    devices = PartialState(cpu=not has_gpu)
    progress = progress if devices.is_main_process else silent
    with devices.main_process_first():
        folder = model_folder(name)
    scenes = record_scenes(split.train, settings, workers, progress)
    if not any(scene.is_due for scene in scenes):
        raise InputError(
            "In no training case does the walk find the evidence in its window, so no answer earns anything."
        )
    train = balanced(scenes, recipe.steps * recipe.scenes * devices.num_processes, recipe.seed)
    test = record_scenes(split.test, settings, workers, progress) if devices.is_main_process else []
    setup = {
        "recipe": asdict(recipe),
        "reward": WORTH,
        "model": fingerprint(folder),
        "cases": short_id("c", train),
    }
    with ExitStack() as held:
        watcher = _Watcher(balanced(test, min(recipe.test_scenes, len(test)), seed=0), recipe.group, progress)
        if devices.is_main_process:
            held.enter_context(run.opened(setup, restart=restart))
        devices.wait_for_everyone()
        trainer = _trainer(folder, train, recipe, run, Hardware(settings.models.threads, "cuda" if has_gpu else "cpu"))
        checkpoint = _last_checkpoint(run)
        if done := int(checkpoint.rpartition("-")[2]) if checkpoint else 0:
            log.info("Resuming: %s of %s steps are done already.", done, recipe.steps)
        if devices.is_main_process:
            watcher.curves = held.enter_context(run.curves(done + 1))
            watcher.test(0, trainer.model, trainer.processing_class)
            trainer.add_callback(watcher)
        if done < recipe.steps:
            trainer.train(resume_from_checkpoint=checkpoint)
        else:
            trainer.model.load_adapter(checkpoint, "default")
            watcher.test(done, trainer.model, trainer.processing_class)
        if not devices.is_main_process:
            return None
        save_adapter(_layers(trainer.model), str(folder.resolve()) if Path(name).is_dir() else name, setup, out)
    return Trained(watcher.tests, fmean(watcher.ties) if watcher.ties else None)


def _trainer(folder: Path, scenes: Sequence[Scene], recipe: Recipe, run: Run, hardware: Hardware) -> Any:
    dtype, on_gpu = hardware.start_torch(), hardware.device != "cpu"
    transformers.set_seed(recipe.seed)
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder, padding_side="left")
        model = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=dtype if on_gpu else torch.float32)
        tokenizer.apply_chat_template(as_messages("", tokenizer))
    except Exception as error:  # Loading can fail in transformers, safetensors or torch.
        raise ModelError(f"{folder}: cannot be used as the language model ({error})") from None

    def reward(completions: list[list[dict[str, str]]], scene: list[int], **_: object) -> list[float]:
        return [scenes[at].reward(answer[0]["content"]) for at, answer in zip(scene, completions, strict=True)]

    rows = [{"prompt": as_messages(scene.prompt, tokenizer), "scene": at} for at, scene in enumerate(scenes)]
    config = GRPOConfig(
        output_dir=str(run.folder),
        seed=recipe.seed,
        max_steps=recipe.steps,
        learning_rate=recipe.rate,
        num_generations=recipe.group,
        per_device_train_batch_size=recipe.group,
        gradient_accumulation_steps=recipe.scenes,
        # Generating a group at a time spares the padding.
        steps_per_generation=1,
        shuffle_dataset=False,
        max_completion_length=FILTER_TOKENS,
        loss_type="dr_grpo",
        scale_rewards="none",
        use_cpu=not on_gpu,
        bf16=on_gpu and dtype == torch.bfloat16,
        fp16=on_gpu and dtype == torch.float16,
        activation_checkpointing=on_gpu,
        ddp_find_unused_parameters=False,
        save_steps=max(1, recipe.steps // CHECKPOINTS),
        save_total_limit=2,
        logging_steps=1,
        report_to="none",
        disable_tqdm=True,
    )
    if config.n_gpu > 1:
        config._n_gpu = 1  # Several GPUs take a process each; transformers would share one process among them.
    lora = LoraConfig(r=recipe.rank, lora_alpha=2 * recipe.rank, target_modules="all-linear", task_type="CAUSAL_LM")
    trainer = GRPOTrainer(model, reward, config, Dataset.from_list(rows), processing_class=tokenizer, peft_config=lora)
    trainer.remove_callback(transformers.PrinterCallback)
    if not on_gpu:
        share_prompts(model)
        trainer.model.register_forward_pre_hook(score_answers_only, with_kwargs=True)
    return trainer


def _last_checkpoint(run: Run) -> str | None:
    """The state is written last, so a checkpoint without it was cut short."""
    whole = [state.parent for state in run.folder.glob("checkpoint-*/trainer_state.json")]
    return str(max(whole, key=lambda path: int(path.name.rpartition("-")[2]))) if whole else None


def _layers(model: Any) -> dict[str, Any]:
    def matrices(layer: Any) -> tuple[Any, Any]:
        up, down = layer.lora_B["default"].weight * layer.scaling["default"], layer.lora_A["default"].weight
        pair = (down.T, up.T) if layer.fan_in_fan_out else (up, down)
        return tuple(matrix.detach().float().cpu().contiguous().numpy() for matrix in pair)

    return {name: matrices(m) for name, m in model.get_base_model().named_modules() if isinstance(m, LoraLayer)}


class _Watcher(transformers.TrainerCallback):  # type: ignore[misc]
    """Shows progress, draws the curves, and tests at each checkpoint."""

    def __init__(self, scenes: Sequence[Scene], draws: int, progress: Progress) -> None:
        self._scenes, self._draws, self._progress = scenes, draws, progress
        self.curves: Curves | None = None
        self.tests, self.ties = list[Rewards](), list[float]()

    def on_log(self, args: Any, state: Any, control: Any, logs: dict[str, float], **_: Any) -> None:
        if self.curves and "reward" in logs:
            self.curves.add(state.global_step, {curve: logs.get(name) for name, curve in _CURVES.items()})
            self.ties.append(logs["frac_reward_zero_std"])
            self._progress("Training", state.global_step, state.max_steps)

    def on_save(self, args: Any, state: Any, control: Any, model: Any, processing_class: Any, **_: Any) -> None:
        self.test(state.global_step, model, processing_class)

    def test(self, step: int, model: Any, tokenizer: Any) -> None:
        if not (self._scenes and self.curves):
            return
        was_training, drawn, earned = model.training, list[float](), dict[bool, list[float]]({True: [], False: []})
        model.eval()
        for done, scene in enumerate(self._scenes, 1):
            likeliest, *others = _answers(model, tokenizer, scene.prompt, self._draws, seed=done)
            earned[scene.is_due].append(scene.reward(likeliest))
            drawn += map(scene.reward, others)
            self._progress("Testing", done, len(self._scenes))
        model.train(was_training)
        due, other = (round(fmean(side), 3) if side else None for side in earned.values())
        found = Rewards(step, round(fmean(drawn), 3), round(fmean(earned[True] + earned[False]), 3), due, other)
        self.tests.append(found)
        self.curves.add(step, {f"test/{name}": value for name, value in asdict(found).items() if name != "step"})


def _answers(model: Any, tokenizer: Any, prompt: str, draws: int, seed: int) -> list[str]:
    """The likeliest, and then drawn ones. They have dice of their own, so that testing leaves training as it is."""
    dice = torch.Generator(model.device).manual_seed(seed)

    def draw(tokens: Any, scores: Any) -> Any:
        # The greatest of the scores plus Gumbel noise is a draw from them.
        noise = -torch.empty_like(scores).exponential_(generator=dice).log()
        noise[0] = 0
        return scores + noise

    batch = [as_messages(prompt, tokenizer)] * (1 + draws)
    inputs = tokenizer.apply_chat_template(batch, add_generation_prompt=True, return_tensors="pt").to(model.device)
    output = model.generate(
        **inputs, max_new_tokens=FILTER_TOKENS, do_sample=False, use_cache=True, logits_processor=[draw]
    )
    return list(tokenizer.batch_decode(output[:, inputs["input_ids"].shape[1] :], skip_special_tokens=True))
