"""Live video: cameras, network streams and pipes."""

from egocue.perception.streams.capture import Capture
from egocue.perception.streams.sources import is_live

__all__ = ["Capture", "is_live"]
