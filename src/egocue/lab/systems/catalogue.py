"""Every system by name."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from pathlib import Path

from egocue.core.errors import InputError
from egocue.core.settings import Settings
from egocue.datasets.cases import Label
from egocue.lab.systems import ablations, baselines, oracles, properagent
from egocue.lab.systems.parts import Asker, NoController, NoFilter, NoRetriever, Stages
from egocue.models import captioner
from egocue.models.suite import Models
from egocue.policies.intents.controller import Controller


@dataclass(frozen=True, slots=True)
class Workbench:
    """What a system is built from, afresh for each case. Only an oracle is handed the label."""

    settings: Settings
    models: Models
    history: Path
    scratch: Path
    start: datetime
    asker: Asker | None
    label: Label | None


@dataclass(frozen=True, slots=True)
class System:
    about: str
    build: Callable[[Workbench], Stages]
    prompts: dict[str, str] = field(default_factory=dict)
    """A system that has any needs a language model."""
    is_oracle: bool = False


def captioning_every_scene(settings: Settings) -> Settings:
    return settings.changed("perception", caption_seconds=0.0, captions=True)


def _by_words(bench: Workbench, stages: Stages) -> Stages:
    """For systems that know a scene by its words alone, and keep no intents."""
    remote = bench.asker if bench.settings.endpoint.url else None
    return replace(stages, settings=captioning_every_scene(bench.settings), captioner=remote, controller=NoController())


def _nearest(bench: Workbench) -> Stages:
    judge = baselines.YesOrNo(bench.asker) if bench.asker else NoFilter()
    retriever = baselines.NearestEntry(baselines.WITH_A_JUDGE if bench.asker else baselines.ALONE)
    return _by_words(bench, Stages(retriever, judge, wording=baselines.Verbatim()))


def _properagent(bench: Workbench) -> Stages:
    assert bench.asker
    walk = properagent.EntryWalk()
    generator = properagent.Generator(bench.asker, walk)
    return _by_words(bench, Stages(walk, properagent.LanguageFilter(bench.asker), generator, generator))


def _given_memory(bench: Workbench) -> Stages:
    assert bench.label
    oracles.write_given_memory(bench.label, bench.history, bench.scratch, bench.models, bench.settings)
    return Stages(home=bench.scratch)


def _given_moment(bench: Workbench) -> Stages:
    assert bench.label
    opens = bench.start + timedelta(seconds=bench.label.window[0]) if bench.label.window else None
    return replace(
        _given_memory(bench), retriever=oracles.GivenMoment(opens), filter=NoFilter(), controller=NoController()
    )


SYSTEMS = {
    "default": System("egocue as it ships", lambda bench: Stages()),
    "silent": System("baseline: never speaks", lambda bench: Stages(NoRetriever(), controller=NoController())),
    "nearest": System("baseline: the nearest entry", _nearest),
    "nearest-llm": System("baseline: the nearest entry, then a yes or no", _nearest, {"filter": baselines.YES_OR_NO}),
    "properagent": System(
        "the published design", _properagent, {"filter": properagent.FILTER, "generator": properagent.GENERATOR}
    ),
    "given-memory": System("oracle: given the memory", _given_memory, is_oracle=True),
    "given-moment": System("oracle: given the memory and the moment", _given_moment, is_oracle=True),
    "no-graph": System("ablation: no links between notes", lambda bench: Stages(ablations.LoneCues())),
    "no-filter": System("ablation: no filter", lambda bench: Stages(filter=ablations.MatchOnly())),
    "no-log": System(
        "ablation: no log of hints",
        lambda bench: Stages(gate=ablations.ForgetfulGate(), controller=Controller(ablations.unlogged)),
    ),
    "no-evidence-links": System(
        "ablation: later words reach no intent", lambda bench: Stages(controller=Controller(ablations.unlinked))
    ),
    "no-closing": System(
        "ablation: a delivered or done intent stays pending",
        lambda bench: Stages(controller=Controller(ablations.never_closed)),
    ),
}

CAPTION_PROMPT = {"caption": captioner.QUESTION}


def system_named(name: str) -> System:
    if name not in SYSTEMS:
        raise InputError(f"There is no system {name!r}. Choose from {', '.join(SYSTEMS)}.")
    return SYSTEMS[name]
