"""Where models run, and how torch is started."""

from dataclasses import dataclass
from typing import Any, Self

from egocue.core.errors import ModelError
from egocue.core.settings import ModelSettings
from egocue.models.sessions import available_cores


@dataclass(frozen=True, slots=True)
class Hardware:
    threads: int = 0
    device: str = "cpu"
    batch: int = 16
    """How many texts go through a model at once."""

    @classmethod
    def of(cls, settings: ModelSettings) -> Self:
        if settings.profile == "workstation":
            return cls(settings.threads, settings.device, settings.batch)
        return cls(settings.threads)

    def has_bfloat(self) -> bool:
        """It starts torch to find out."""
        return "bfloat16" in str(self.start_torch())

    def start_torch(self) -> Any:
        """Returns the type to load weights in: half precision wherever the device computes in it."""
        try:
            import torch
            import transformers
        except ImportError as error:
            raise ModelError(f"This needs {error.name}, which is not installed.") from None
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        torch.set_num_threads(self.threads or available_cores())
        if self.device == "cpu":
            return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32
        kind, _, number = self.device.partition(":")
        if int(number or 0) >= getattr(torch, kind).device_count():
            raise ModelError(
                f"torch {torch.__version__} finds no device {self.device!r}. Install a build for your GPU, or set "
                'device = "cpu" or profile = "edge" under [models].'
            )
        has_bfloat = kind == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.bfloat16 if has_bfloat else torch.float16
