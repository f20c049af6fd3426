"""A proactive assistant for first-person video. The names in `__all__` are the public API."""

import importlib
import logging
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from egocue.core.actions import Action
    from egocue.core.controls import Controls
    from egocue.core.decisions import Answer, Candidate, Decision, Held, Hint, Ruling, Understanding, Verdict
    from egocue.core.errors import EgocueError
    from egocue.core.events import Busy, Observation, Receipt, Report, Tick, Utterance
    from egocue.core.intents import Intent
    from egocue.core.journal import JournalRecord
    from egocue.core.memories import Entry, Fact, Note, Recollection
    from egocue.core.procedures import Procedure
    from egocue.core.settings import Settings
    from egocue.models.captioner import Captioner
    from egocue.policies.protocols import Context, Filter, Gate, Retriever, Wording
    from egocue.runtime.assistant import Assistant
    from egocue.runtime.live.session import Live

__all__ = [
    "Action",
    "Answer",
    "Assistant",
    "Busy",
    "Candidate",
    "Captioner",
    "Context",
    "Controls",
    "Decision",
    "EgocueError",
    "Entry",
    "Fact",
    "Filter",
    "Gate",
    "Held",
    "Hint",
    "Intent",
    "JournalRecord",
    "Live",
    "Note",
    "Observation",
    "Procedure",
    "Receipt",
    "Recollection",
    "Report",
    "Retriever",
    "Ruling",
    "Settings",
    "Tick",
    "Understanding",
    "Utterance",
    "Verdict",
    "Wording",
]

# Lightest first. They are imported on demand so that `import egocue` and `egocue --help` are quick.
_MODULES = (
    "core.errors",
    "core.memories",
    "core.procedures",
    "core.events",
    "core.decisions",
    "core.actions",
    "core.intents",
    "core.controls",
    "core.settings",
    "models.captioner",
    "policies.protocols",
    "runtime.assistant",
)

logging.getLogger(__name__).addHandler(logging.NullHandler())


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'egocue' has no attribute {name!r}")
    modules = (importlib.import_module(f"egocue.{module}") for module in _MODULES)
    return next(getattr(module, name) for module in modules if hasattr(module, name))
