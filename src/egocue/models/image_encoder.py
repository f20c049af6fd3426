"""SigLIP 2: frames and phrases in one space, and scores that mean the same for every phrase."""

import threading
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from egocue.core.memories import Image, Vectors
from egocue.core.progress import Progress, in_batches, silent
from egocue.models.hardware import Hardware
from egocue.models.onnx_cache import BACKDROP, Export
from egocue.models.pixels import to_pixels
from egocue.models.sessions import open_session
from egocue.models.towers import Tower

COARSE_VIEWS = 10
"""The whole frame and its nine quarters. These come before the small views."""
KEPT_SMALL_VIEWS = 12
RIVALS, RIVALRY = 10, 0.5
SYNONYM = 0.8


def backdrop_phrases() -> list[str]:
    return BACKDROP.read_text(encoding="utf-8").splitlines()


class PhraseEncoder:
    """The text tower. It is large, so it is opened for a job and then dropped."""

    def __init__(self, export: Path, pad: str, threads: int, tokenizer: Tokenizer | None = None) -> None:
        self._table = np.load(export / "tokens.npy", mmap_mode="r")
        self._session = open_session(export / "text.onnx", threads)
        self._tokenizer = tokenizer or _tokenizer_of(export)
        length = self._session.get_inputs()[0].shape[1]
        self._tokenizer.enable_truncation(length)
        self._tokenizer.enable_padding(length=length, pad_id=self._tokenizer.token_to_id(pad))

    def encode(self, phrases: Sequence[str], progress: Progress = silent) -> Vectors:
        vectors = []
        for batch in in_batches(phrases, 8, "Learning what cues look like", progress):
            ids = [encoding.ids for encoding in self._tokenizer.encode_batch([phrase.lower() for phrase in batch])]
            vectors.append(self._session.run(None, {"tokens": self._table[ids].astype(np.float32)})[0])
        return np.concatenate(vectors).astype(np.float16).astype(np.float32)


def _tokenizer_of(export: Path) -> Tokenizer:
    return Tokenizer.from_file(str(export / "tokenizer.json"))


class ImageEncoder:
    def __init__(self, export: Export, hardware: Hardware, load_tower: Callable[[], Tower]) -> None:
        self.fingerprint = export.fingerprint
        self._export, self._threads, self._load_tower = export, hardware.threads, load_tower
        self._tower: Tower | None = None
        self._tokenizer: Tokenizer | None = None
        self._loading, self._phrasing = threading.Lock(), threading.Lock()
        self._backdrop: Vectors = np.load(export.folder / "backdrop.npy")
        self.backdrop = dict(zip(backdrop_phrases(), self._backdrop, strict=True))

    def views(self, image: Image) -> Vectors:
        """A unit vector for the whole frame, then one for each of its regions."""
        return self.views_of_each([image])[0]

    def views_of_each(self, images: Sequence[Image]) -> list[Vectors]:
        if not images:
            return []
        with self._loading:
            self._tower = self._tower or self._load_tower()
        return list(self._tower(np.concatenate([to_pixels(image, self._export.details["side"]) for image in images])))

    def looks(self, phrases: Sequence[str], progress: Progress = silent) -> dict[str, Vectors]:
        """What each phrase looks like."""
        looks = {phrase: self.backdrop[phrase] for phrase in phrases if phrase in self.backdrop}
        if novel := [phrase for phrase in phrases if phrase not in looks]:
            with self._phrasing:  # Two at once would take twice the memory, and share the tokenizer.
                tower = PhraseEncoder(self._export.folder, self._export.details["pad"], self._threads, self._tokenizer)
                looks.update(zip(novel, tower.encode(novel, progress), strict=True))
        return looks

    def keep_tokenizer(self) -> None:
        """For a program that searches while it watches: loading it stops every thread for most of a second."""
        self._tokenizer = self._tokenizer or _tokenizer_of(self._export.folder)

    def salience(self, views: Vectors, looks: Vectors) -> Vectors:
        """For each look, by how many standard deviations it beats the backdrop of everyday things in its best view.

        Raw similarities have a different level in every scene. This does not, and it needs no history.
        """
        best: Vectors = self._standardised(views[:COARSE_VIEWS], looks).max(axis=0)
        return best

    def apart_from_rivals(self, looks: Vectors) -> Vectors:
        """Each look less a part of those that are most like it, so that a cucumber counts less for celery."""
        centre = self._backdrop.mean(axis=0)
        own, others = (v / np.linalg.norm(v, axis=1, keepdims=True) for v in (looks - centre, self._backdrop - centre))
        likeness = own @ others.T
        rivals = np.argsort(np.where(likeness > SYNONYM, -1, likeness), axis=1)[:, -RIVALS:]
        apart: Vectors = looks - RIVALRY * (self._backdrop[rivals].mean(axis=1) - centre)
        return apart

    def presence(self, views: Vectors, looks: Vectors) -> Vectors:
        """As `salience`, but the mean over large views and small ones: a thing has to suit the scene and show in it."""
        scores = self._standardised(views, looks)
        large, small = scores[:COARSE_VIEWS], scores[COARSE_VIEWS:]
        mean: Vectors = (large.max(axis=0) + (small if len(small) else large).max(axis=0)) / 2
        return mean

    def worth_keeping(self, views: Vectors) -> Vectors:
        """The large views, and the few small ones that between them show the most."""
        scores = self._standardised(views[COARSE_VIEWS:], self._backdrop)
        shown, kept = np.full(len(self._backdrop), 2.0), list(range(min(len(views), COARSE_VIEWS)))
        for _ in range(min(KEPT_SMALL_VIEWS, len(scores))):
            row = int(np.square(np.maximum(scores - shown, 0)).sum(axis=1).argmax())
            shown = np.maximum(shown, scores[row])
            kept.append(COARSE_VIEWS + row)
        return views[kept]

    def things_in(self, views: Vectors, least: float, most: int) -> list[str]:
        """The backdrop's phrases that stand out, best first."""
        ranked = sorted(zip(self.salience(views, self._backdrop), self.backdrop, strict=True), reverse=True)
        return [phrase for score, phrase in ranked[:most] if score >= least]

    def _standardised(self, views: Vectors, looks: Vectors) -> Vectors:
        everyday = views @ self._backdrop.T
        scores: Vectors = (views @ looks.T - everyday.mean(axis=1, keepdims=True)) / everyday.std(axis=1, keepdims=True)
        return scores
