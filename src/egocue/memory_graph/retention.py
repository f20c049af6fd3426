"""Bounds what is kept of what the camera saw: by size, by age, and whether with its frames."""

import io
import time
from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta

from egocue.core.memories import Entry, Image
from egocue.core.settings import RetentionSettings
from egocue.store.expiry import Stamp
from egocue.store.store import Store

BATCH_ENTRIES, BATCH_BYTES = 32, 300_000
"""The most that expires in one step. It is several times what a step adds, so a backlog shrinks."""
FRAME_SIDE, FRAME_QUALITY = 960, 80
LONGEST_GAP = 0.5
"""The share of `scene_days` that one gap between scenes can count for, since it may be a clock that has jumped."""


class Retention:
    def __init__(self, store: Store, settings: RetentionSettings) -> None:
        self._store, self._queue, self._settings = store, store.expiry, settings
        self._lifetime = timedelta(days=settings.scene_days).total_seconds() if settings.scene_days else None

    def frames_to_keep(self, frames: Mapping[str, Image | None]) -> dict[str, bytes]:
        if not self._settings.keep_frames:
            return {}
        return {entry_id: _jpeg(image) for entry_id, image in frames.items() if image is not None}

    def admit(self, seen: Sequence[Entry]) -> None:
        """Queues what has just been watched, and lets the oldest go to make room."""
        for entry in seen:
            stamp = self._stamp(entry)
            # Expiry comes first, so that the newest scene stays whatever the limit.
            self._expire([*self._too_old(stamp), *self._too_many()])
            self._queue.add(entry.id, stamp, inherited=False)

    def inherit(self, seen: Sequence[Entry]) -> None:
        """Queues what an export held. An import expires nothing."""
        last = self._queue.last_stamp() or Stamp(0, 0)
        for entry in seen:
            dated = _dated(entry)
            self._queue.add(entry.id, Stamp(dated, dated + last.steady - last.dated), inherited=True)
        self._queue.spare_evidence()

    def _stamp(self, entry: Entry) -> Stamp:
        dated = _dated(entry)
        last = self._queue.last_stamp() or Stamp(dated, dated)
        gap = max(dated - last.dated, 0)
        return Stamp(dated, last.steady + (min(gap, LONGEST_GAP * self._lifetime) if self._lifetime else gap))

    def _too_old(self, now: Stamp) -> list[tuple[str, int]]:
        if not self._lifetime:
            return []
        cutoff = Stamp(now.dated - self._lifetime, now.steady - self._lifetime)
        return self._queue.older_than(cutoff, time.time(), BATCH_ENTRIES)

    def _too_many(self) -> list[tuple[str, int]]:
        # Nobody asked for the default, so it must not cost them what they had stored before.
        is_chosen = self._settings.scene_megabytes != RetentionSettings().scene_megabytes
        excess = self._queue.size(with_inherited=is_chosen) - self._settings.scene_megabytes * 1e6
        return _enough(self._queue.oldest(BATCH_ENTRIES, with_inherited=is_chosen), excess) if excess > 0 else []

    def _expire(self, sized: Sequence[tuple[str, int]]) -> None:
        if batch := _enough(dict(sized).items(), BATCH_BYTES)[:BATCH_ENTRIES]:
            self._store.entries.expire([entry_id for entry_id, _ in batch])


def _dated(entry: Entry) -> float:
    """A file that is watched with a start in the future must not age the rest."""
    return min(entry.time.timestamp(), time.time())


def _enough(sized: Iterable[tuple[str, int]], wanted: float) -> list[tuple[str, int]]:
    """The first few that add up to so many bytes."""
    taken = []
    for entry_id, size in sized:
        if wanted <= 0:
            break
        taken.append((entry_id, size))
        wanted -= size
    return taken


def _jpeg(image: Image) -> bytes:
    from PIL.Image import Resampling, fromarray

    picture, file = fromarray(image), io.BytesIO()
    picture.thumbnail((FRAME_SIDE, FRAME_SIDE), Resampling.BOX, reducing_gap=1.0)
    picture.save(file, "JPEG", quality=FRAME_QUALITY)
    return file.getvalue()
