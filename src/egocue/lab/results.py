"""What running one case gives. A run keeps a line of it for each case, which is all that scoring needs."""

from pydantic import BaseModel, ConfigDict


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)


class Prediction(Frozen):
    case: str
    t: float
    text: str
    evidence: tuple[str, ...]
    score: float = 1.0
    """How well the scene matched, from 0 to 1."""


class Beat(Frozen):
    """A step in which something was narrated, captioned or retrieved."""

    t: float
    scene: str
    reason: str = ""
    retrieved: tuple[str, ...] = ()


class Result(Frozen):
    case: str
    history: str = ""
    seconds: float = 0.0
    predictions: tuple[Prediction, ...] = ()
    timeline: tuple[Beat, ...] = ()
    latencies: tuple[float, ...] = ()
    """The seconds taken over each observation and scene."""
    dropped: int = 0
    tokens: dict[str, int] = {}
