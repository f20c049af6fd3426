"""Imports the extra's libraries, or says how to get them."""

import importlib
from typing import Any

from egocue.core.errors import EgocueError


def library(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise EgocueError(
            f"Listening and speaking need the voice extra: run `pip install '.[voice]'` in egocue's folder ({error})."
        ) from None
