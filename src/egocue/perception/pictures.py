"""Single pictures, as arrays or as JPEG or PNG bytes. They are checked at once, and decoded only if they are wanted."""

import io
import logging
import struct
from collections.abc import Callable
from functools import partial
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, ImageFile, JpegImagePlugin, PngImagePlugin

from egocue.core import limits
from egocue.core.errors import InputError
from egocue.core.memories import Image

log = logging.getLogger(__name__)

Picture = Callable[[], Image]
"""Gives the upright image, shrunk to `LONGEST_SIDE`. Any thread may call it, and it does not raise."""

LONGEST_SIDE = 768
JPEG_START, _PNG_START = b"\xff\xd8\xff", b"\x89PNG\r\n\x1a\n"
_DAMAGE = (OSError, SyntaxError, ValueError, EOFError, IndexError, TypeError, struct.error)  # Pillow raises them all.
_ORIENTATIONS = {
    2: (True, 0),
    3: (False, 180),
    4: (True, 180),
    5: (True, 270),
    6: (False, 90),
    7: (True, 90),
    8: (False, 270),
}
"""EXIF's codes: whether to mirror, and then how far to turn."""


class OversizeError(InputError):
    """A frame has more pixels than the limit."""


def check_picture(frame: NDArray[Any] | bytes) -> Picture:
    """The frame is copied, so its buffer may be used again."""
    if isinstance(frame, np.ndarray):
        _check_array(frame)
        return partial(_shrunk, frame[..., :3].copy() if frame.ndim == 3 else frame.copy())
    if not isinstance(frame, bytes | bytearray | memoryview):
        raise InputError(f"A frame must be a NumPy array, or JPEG or PNG bytes, not {type(frame).__name__}.")
    if len(frame) > limits.FILE_BYTES:
        raise InputError(f"The frame is over the limit of {limits.FILE_BYTES // 2**20} MiB.")
    data = bytes(frame)
    _check_encoded(data)
    return partial(_decoded, data)


def turned(image: Image, clockwise: int) -> Image:
    if clockwise % 90:
        raise InputError(f"A frame can be turned by 0, 90, 180 or 270 degrees, not {clockwise}.")
    if not clockwise % 360:
        return np.ascontiguousarray(image)
    code = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}[clockwise % 360]
    return np.asarray(cv2.rotate(image, code), np.uint8)


def shrunk_size(width: int, height: int) -> tuple[int, int]:
    scale = min(1.0, LONGEST_SIDE / max(width, height))
    return max(1, round(width * scale)), max(1, round(height * scale))


def check_size(width: int, height: int, source: object = None) -> None:
    if width * height > limits.FRAME_PIXELS:
        cause = f"of {width}x{height} are over the limit of {limits.FRAME_PIXELS:,} pixels"
        raise OversizeError(f"{source}: frames {cause}" if source else f"Frames {cause}.")


def _check_array(frame: NDArray[Any]) -> None:
    if frame.dtype != np.uint8:
        raise InputError(f"A frame must hold uint8 values from 0 to 255, not {frame.dtype}.")
    if frame.ndim not in (2, 3) or frame.shape[2:] not in ((), (1,), (3,), (4,)):
        raise InputError(f"A frame must be height x width, with 1, 3 or 4 channels last, not {frame.shape}.")
    if not frame.size:
        raise InputError(f"The frame is empty: its shape is {frame.shape}.")
    check_size(frame.shape[1], frame.shape[0])


def _check_encoded(data: bytes) -> None:
    if not data.startswith((JPEG_START, _PNG_START)):
        raise InputError("The frame is neither JPEG nor PNG." if data else "The frame is empty.")
    try:
        picture = _opened(data)
        check_size(*picture.size)
        if picture.format == "PNG":
            picture.verify()
        # The search starts after the header, where a thumbnail may have an end mark of its own.
        elif picture.fp and data.rfind(b"\xff\xd9", picture.fp.tell()) < 0:
            raise EOFError
    except _DAMAGE:
        kind = "JPEG" if data.startswith(JPEG_START) else "PNG"
        raise InputError(f"The frame is a damaged or cut-off {kind}.") from None


def _opened(data: bytes) -> ImageFile.ImageFile:
    # PIL.Image.open would apply a size limit of its own first.
    kind = JpegImagePlugin.JpegImageFile if data.startswith(JPEG_START) else PngImagePlugin.PngImageFile
    return kind(io.BytesIO(data))


def _decoded(data: bytes) -> Image:
    picture = _opened(data)
    size = shrunk_size(*picture.size)
    try:
        picture.draft("RGB", size)  # A large JPEG is decoded at a half, a quarter or an eighth of its size.
        if picture.mode.startswith("I"):  # Pillow would clip 16-bit grey to white.
            image = _shrunk((np.asarray(picture) >> 8).astype(np.uint8), size)
        else:
            picture.info.pop("transparency", None)
            image = _shrunk(np.array(picture.convert("RGB")), size)
    except _DAMAGE as error:
        log.debug("A frame could not be decoded: %s", error)
        return np.zeros((size[1], size[0], 3), np.uint8)  # A dark frame is skipped.
    try:
        mirrored, clockwise = _ORIENTATIONS[picture.getexif()[ExifTags.Base.Orientation]]
    except (KeyError, *_DAMAGE):
        return image
    return turned(image[:, ::-1] if mirrored else image, clockwise)


def _shrunk(pixels: Image, size: tuple[int, int] | None = None) -> Image:
    size = size or shrunk_size(pixels.shape[1], pixels.shape[0])
    small = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.cvtColor(small, cv2.COLOR_GRAY2RGB) if small.ndim == 2 else small, np.uint8)
