"""The procedures' part of the memory."""

from egocue.core.settings import ProcedureSettings
from egocue.memory_graph.phrases import Phrases
from egocue.memory_graph.procedures.journal import Journal
from egocue.memory_graph.procedures.library import Library
from egocue.memory_graph.procedures.matcher import Matcher
from egocue.memory_graph.procedures.scribe import Scribe
from egocue.models.suite import Models
from egocue.store.store import Store


class Knowledge:
    def __init__(self, store: Store, models: Models, phrases: Phrases, settings: ProcedureSettings) -> None:
        self.matcher = Matcher(models, phrases)
        self.library, self.scribe = Library(store, self.matcher), Scribe(self.matcher)
        self.journal = Journal(store, self.library, settings)
