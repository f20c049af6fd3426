"""How times and vectors are kept in columns."""

import math
from collections.abc import Sequence
from datetime import UTC, datetime

import numpy as np

from egocue.core.memories import Vectors


def seconds(as_of: datetime | None) -> float:
    """None is the end of time."""
    return math.inf if as_of is None else as_of.timestamp()


def moment(stored: float) -> datetime:
    return datetime.fromtimestamp(stored, UTC)


def pack(vector: Vectors) -> bytes:
    return vector.astype("<f2").tobytes()


def unpack(blobs: Sequence[bytes]) -> Vectors:
    width = len(blobs[0]) // 2 if blobs else 0
    return np.frombuffer(b"".join(blobs), "<f2").reshape(len(blobs), width).astype(np.float32)


def pack_views(views: Vectors) -> bytes:
    """A byte for each number. The scale need not be kept, as views have unit length."""
    scaled = np.round(views * 127 / np.abs(views).max(axis=1, keepdims=True))
    return bytes(scaled.astype(np.int8).tobytes())


def unpack_views(blob: bytes, regions: int) -> Vectors:
    views = np.frombuffer(blob, np.int8).reshape(regions, -1).astype(np.float32)
    views /= np.linalg.norm(views, axis=1, keepdims=True)
    return views
