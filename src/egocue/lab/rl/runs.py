"""A training run's folder, beside its policy: what the run is, its checkpoint and its TensorBoard curves."""

import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import safetensors.torch
import torch
from tensorboardX import SummaryWriter

from egocue.core.errors import InputError
from egocue.core.policy_files import check_replaceable
from egocue.core.text_files import Record
from egocue.lab.run_folder import RUN, RunFolder, locked, not_resumable

CHECKPOINT = "checkpoint.safetensors"


@dataclass(frozen=True, slots=True)
class Run:
    folder: Path

    @classmethod
    def beside(cls, policy: Path) -> "Run":
        check_replaceable(policy)
        return cls(policy.with_name(f"{policy.name}.run"))

    @contextmanager
    def opened(self, setup: Record, *, restart: bool) -> Iterator[None]:
        """The same setup resumes. Another replaces a run that finished, or with `restart` any."""
        with locked(self.folder):
            files, setup = RunFolder(self.folder), json.loads(json.dumps(setup))
            earlier = {} if restart else files.read(RUN) or {}
            changed = [key for key in setup if earlier.get(key) != setup[key]]
            if changed and earlier and not earlier.get("finished") and any(self.folder.glob("checkpoint*")):
                raise not_resumable(self.folder, "an unfinished run", changed)
            for path in [*self.folder.glob("checkpoint*"), *self.folder.glob("events.out.*")] if changed else ():
                shutil.rmtree(path) if path.is_dir() else path.unlink()
            files.write_json(RUN, setup | {"finished": False})
            yield
            files.write_json(RUN, setup | {"finished": True})

    @contextmanager
    def curves(self, first_step: int) -> Iterator["Curves"]:
        """What an interrupted run drew from `first_step` on is struck out."""
        with closing(SummaryWriter(str(self.folder), purge_step=first_step, flush_secs=10)) as writer:
            yield Curves(writer)

    def save(self, step: int, network: torch.nn.Module, optimiser: torch.optim.Optimizer) -> None:
        tensors = {f"network.{name}": value for name, value in network.state_dict().items()}
        for number, state in optimiser.state_dict()["state"].items():
            tensors |= {f"optimiser.{number}.{name}": value for name, value in state.items()}
        draft = self.folder / f"{CHECKPOINT}.part"
        draft.write_bytes(safetensors.torch.save(tensors | {"step": torch.tensor(step)}))
        draft.replace(self.folder / CHECKPOINT)

    def restore(self, network: torch.nn.Module, optimiser: torch.optim.Optimizer) -> int:
        """Returns the steps that are done."""
        if not (path := self.folder / CHECKPOINT).is_file():
            return 0
        try:
            tensors = safetensors.torch.load(path.read_bytes())
            network.load_state_dict(_under("network", tensors))
            states = {n: state for n in range(len(tensors)) if (state := _under(f"optimiser.{n}", tensors))}
            optimiser.load_state_dict(optimiser.state_dict() | {"state": states})
            return int(tensors["step"])
        except (safetensors.SafetensorError, KeyError, RuntimeError):
            raise InputError(f"{path}: is damaged; pass --restart to begin again") from None


@dataclass(frozen=True, slots=True)
class Curves:
    _writer: SummaryWriter

    def add(self, step: int, values: Mapping[str, float | None]) -> None:
        for name, value in values.items():
            if value is not None:
                self._writer.add_scalar(name, value, step)


def _under(prefix: str, tensors: Mapping[str, torch.Tensor]) -> dict[str, torch.Tensor]:
    return {name.removeprefix(f"{prefix}."): value for name, value in tensors.items() if name.startswith(f"{prefix}.")}
