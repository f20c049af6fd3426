"""Errors whose message is fit to show as it is."""


class EgocueError(Exception):
    """The base of every error that egocue raises on purpose."""


class InputError(EgocueError):
    """A file, text or setting cannot be used. The message names the place and the cause."""


class NotFoundError(InputError):
    """An id names nothing that is stored."""


class PausedError(EgocueError):
    """The wearer has paused capture."""


class StoreError(EgocueError):
    """The wearer's store cannot be opened or written."""


class ProgramError(EgocueError):
    """A memory program crashed, hung, or did what it may not."""


class ModelError(EgocueError):
    """A model is missing or cannot be loaded."""
