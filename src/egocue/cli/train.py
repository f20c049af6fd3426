from dataclasses import asdict, astuple
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from egocue.cli import lab_options as options
from egocue.cli.common import Json, open_assistant
from egocue.cli.terminal import count, progress, show, show_record, show_table
from egocue.core.errors import InputError

if TYPE_CHECKING:
    from egocue.lab.rl.gate_training import Trained
    from egocue.lab.rl.splits import Split

app = typer.Typer(help="Train a policy for when to speak.", no_args_is_help=True, rich_markup_mode=None)

_CASES = "Case folders with labels."
_OUT = "The policy file to write. The checkpoints and curves go into POLICY.run beside it."
Test = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME", help='A history, split or folder to test on. May be repeated. Default: "test".'),
]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, metavar="N", help="The same seed gives the same policy.")]
Restart = Annotated[bool, typer.Option("--restart", help="Discard what an earlier run left in POLICY.run.")]
Group = Annotated[int, typer.Option(min=2, max=1024, metavar="N", help="So many tries are compared with one another.")]
Steps = Annotated[int, typer.Option(min=1, metavar="N", help="Of the gradient.")]


@app.command()
def gate(
    cases: Annotated[list[Path] | None, typer.Argument(metavar="CASES", help=_CASES)] = None,
    out: Annotated[Path | None, typer.Option(metavar="POLICY", help=_OUT)] = None,
    seed: Seed = 0,
    test: Test = None,
    policy: Annotated[
        str | None, typer.Option(metavar="START", help='Start from this policy file, or from "rules".')
    ] = None,
    method: Annotated[Literal["grpo", "supervised"], typer.Option(help="RL, or imitating the labels.")] = "grpo",
    steps: Steps = 300,
    group: Group = 8,
    from_feedback: Annotated[
        bool, typer.Option("--from-feedback", help="Take no cases, and adapt your own policy to your feedback.")
    ] = False,
    ray: options.Ray = None,
    restart: Restart = False,
    as_json: Json = False,
    settings: options.LabSettings = None,
) -> None:
    """Train the small gate, and compare it with the rules. An interrupted run resumes."""
    if from_feedback:
        if cases or test:
            raise InputError("--from-feedback takes no cases; it learns from `egocue feedback` alone.")
        _adapt(settings, policy, out, seed, as_json)
        return
    if not (cases and out):
        raise InputError("Give case folders and --out POLICY, or else --from-feedback.")
    from egocue.lab.rl.splits import split

    sides, chosen = split(cases, test or ()), options.lab_settings(settings, None, None).with_policy(policy)
    from egocue.lab.rl.gate_training import train_gate
    from egocue.lab.rl.grpo import Recipe

    trained = train_gate(
        sides, out, chosen, Recipe(seed, method, steps, group=group), progress, ray=ray, restart=restart
    )
    if as_json:
        show_record(_summary(sides, out) | asdict(trained))
    else:
        _show_gates(trained, sides)
        _show_end(trained.tied_groups, out, f"egocue run SOURCE --policy {out}")


@app.command()
def lm(
    cases: Annotated[list[Path], typer.Argument(metavar="CASES", help=_CASES)],
    model: Annotated[str, typer.Option(metavar="NAME", help="A chat model's Hugging Face name, or its folder.")],
    out: Annotated[Path, typer.Option(metavar="POLICY", help=_OUT)],
    seed: Seed = 0,
    test: Test = None,
    steps: Steps = 60,
    group: Group = 16,
    scenes: Annotated[int, typer.Option(min=1, metavar="N", help="In each step, on each device.")] = 2,
    rate: Annotated[float, typer.Option(min=0, max=1, metavar="X", help="The learning rate.")] = 3e-4,
    rank: Annotated[int, typer.Option(min=1, max=512, metavar="N", help="Of the LoRA matrices.")] = 8,
    test_scenes: Annotated[int, typer.Option(min=0, metavar="N", help="Tested at each checkpoint.")] = 40,
    ray: options.Ray = None,
    restart: Restart = False,
    as_json: Json = False,
    settings: options.LabSettings = None,
) -> None:
    """Train the language model that filters in --system properagent, on CUDA if there is any."""
    from egocue.lab.evaluation import Workers
    from egocue.lab.rl.splits import split

    sides, chosen = split(cases, test or ()), options.lab_settings(settings, None, None)
    chosen = chosen.changed("models", language_model=model)
    try:
        from egocue.lab.rl.lm_training import Recipe, train_lm
    except ModuleNotFoundError as error:
        raise InputError(
            f"This needs {error.name}, of the extra lm: in egocue's folder, run pip install '.[lm]'"
        ) from None
    recipe = Recipe(seed, steps, scenes, group, rate, rank, test_scenes)
    if (trained := train_lm(sides, out, chosen, recipe, progress, workers=Workers(ray=ray), restart=restart)) is None:
        return
    if as_json:
        show_record(_summary(sides, out) | asdict(trained))
        return
    if trained.tests:
        show(f"The reward on scenes of {count(len(sides.test), 'unseen case')}, where keeping no memory earns 0:")
        rows = [(str(step), *(_number(x, "+.2f") for x in means)) for step, *means in map(astuple, trained.tests)]
        show_table([("step", "drawn answers", "the likeliest", "when a hint is due", "otherwise"), *rows])
    _show_end(trained.tied_groups, out, f"egocue eval CASES --out DIR --system properagent --policy {out}")


def _adapt(settings: Path | None, policy: str | None, out: Path | None, seed: int, as_json: bool) -> None:
    from egocue.lab.rl.adapting import adapt
    from egocue.policies.learnt.policy import HOME_POLICY

    with open_assistant(settings) as assistant:
        hints, home, own = assistant.log(), assistant.home, assistant.settings
    adapted = adapt(hints, home, own.with_policy(policy), path := out or home / HOME_POLICY, seed)
    if as_json:
        show_record(asdict(adapted) | {"policy": str(path) if adapted.is_better else None})
        return
    show(
        f"Learnt from {count(adapted.learnt_from, 'reaction')}. On the {adapted.kept_aside} kept aside, the old policy "
        f"earns {adapted.before:+g} and the new one {adapted.after:+g}."
    )
    if not adapted.is_better:
        show("That is no better, so nothing was changed.")
    elif out or own.policy.use:
        show(f"The new one is in {path}; name it with --policy, or as `use` under [policy].")
    else:
        show(f"The new one decides from the next run on. To go back, delete {path}")


def _summary(sides: "Split", out: Path) -> dict[str, object]:
    return {"policy": str(out), "train_cases": len(sides.train), "test_cases": len(sides.test)}


def _show_gates(trained: "Trained", sides: "Split") -> None:
    where = count(len(sides.test), "unseen case") if sides.test else "the same cases, as no --test was given"
    show(f"Trained on {count(len(sides.train), 'case')}. On {where}:")
    rows = [("gate", "reward", "strict", "quiet", "early, repeat or extra")]
    for name, found in trained.gates.items():
        strict, quiet = (_number(rate, ".1f", "%") for rate in (found.strict, found.quiet))
        rows.append((name, f"{found.reward:+.3f}", strict, quiet, str(found.untimely)))
    show_table(rows)
    show(f"The tuned rules have {', '.join(f'{name} {value:g}' for name, value in trained.tuned.items())}.")


def _show_end(tied: float | None, out: Path, use: str) -> None:
    if tied is not None:
        show(f"In {tied:.0%} of the groups all rewards tied. For the curves: tensorboard --logdir {out}.run")
    show(f"To use the policy: {use}")


def _number(value: float | None, form: str, unit: str = "") -> str:
    return "-" if value is None else f"{value:{form}}{unit}"
