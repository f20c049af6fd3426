"""What egocue may do in place of speaking."""

from collections.abc import Callable
from dataclasses import dataclass

from egocue.core.decisions import Hint


@dataclass(frozen=True, slots=True)
class Action:
    """It delivers the reminders whose goal is what it `does`; a `default` one, all that would be spoken.

    `run` has delivered once it returns. After a crash it may be called again, with the same `Hint.key`.
    """

    run: Callable[[Hint], object]
    does: str = ""
    risky: bool = False
    """The wearer is asked first."""
    default: bool = False
