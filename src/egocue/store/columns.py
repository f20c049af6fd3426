"""How times and vectors are kept in columns."""

import math
from collections.abc import Sequence
from datetime import UTC, datetime

import numpy as np

from egocue.core.memories import Vectors
from egocue.store.failures import decoder

_UNIT_SLACK = 0.05


def seconds(as_of: datetime | None) -> float:
    """None is the end of time."""
    return math.inf if as_of is None else as_of.timestamp()


@decoder("a time")
def moment(stored: float) -> datetime:
    return datetime.fromtimestamp(stored, UTC)


def pack(vector: Vectors) -> bytes:
    return vector.astype("<f2").tobytes()


@decoder("a vector")
def unpack(blobs: Sequence[bytes]) -> Vectors:
    """Every vector is stored with unit length, which garbage hardly ever has."""
    width = len(blobs[0]) // 2 if blobs else 0
    with np.errstate(all="ignore"):
        vectors = np.frombuffer(b"".join(blobs), "<f2").reshape(len(blobs), width).astype(np.float32)
        if not (abs(np.einsum("ij,ij->i", vectors, vectors) - 1) < _UNIT_SLACK).all():
            raise ValueError("not a unit vector")
    return vectors


def pack_views(views: Vectors) -> bytes:
    """A byte for each number. The scale need not be kept, as views have unit length."""
    scaled = np.round(views * 127 / np.abs(views).max(axis=1, keepdims=True))
    return bytes(scaled.astype(np.int8).tobytes())


def unpack_views(blob: bytes, regions: int) -> Vectors:
    views = np.frombuffer(blob, np.int8).reshape(regions, -1).astype(np.float32)
    views /= np.linalg.norm(views, axis=1, keepdims=True)
    return views
