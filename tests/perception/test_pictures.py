import io

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps
from support import marked

from egocue.core import limits
from egocue.core.errors import InputError
from egocue.perception.pictures import check_picture, turned


def encoded(image, kind, mode=None, **options):
    buffer, picture = io.BytesIO(), Image.fromarray(image)
    (picture.convert(mode) if mode else picture).save(buffer, kind, **options)
    return buffer.getvalue()


COLOURED = marked() // np.array([1, 2, 4], np.uint8)
FORMS = {
    "rgb": (COLOURED, COLOURED),
    "rgba": (np.dstack([COLOURED, COLOURED[..., 0]]), COLOURED),
    "grey": (marked()[..., 0], marked()),
    "one channel": (marked()[..., :1], marked()),
    "a view": (np.asfortranarray(COLOURED)[..., ::-1], COLOURED[..., ::-1]),
    "jpeg": (encoded(COLOURED, "JPEG"), COLOURED),
    "progressive jpeg": (encoded(COLOURED, "JPEG", progressive=True), COLOURED),
    "padded jpeg": (memoryview(encoded(COLOURED, "JPEG") + bytes(99)), COLOURED),
    "cmyk jpeg": (encoded(COLOURED, "JPEG", "CMYK"), COLOURED),
    "jpeg with bad exif": (encoded(COLOURED, "JPEG", exif=b"Exif\0\0nonsense"), COLOURED),
    "png": (encoded(COLOURED, "PNG", "RGBA"), COLOURED),
    "16-bit png": (encoded(marked()[..., 0].astype(np.uint16) * 257, "PNG"), marked()),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_rgb(form):
    frame, expected = FORMS[form]
    image = check_picture(frame)()
    assert (image.shape, image.dtype) == (expected.shape, np.uint8)
    assert np.abs(image.astype(int) - expected).mean() < 2


@pytest.mark.parametrize("kind", [None, "JPEG", "PNG"])
def test_large_frames_are_shrunk(kind):
    image = check_picture(encoded(marked(1921, 1080), kind) if kind else marked(1921, 1080))()
    assert image.shape == (432, 768, 3)
    assert image[210, 380].min() > 200 > 150 > image[222, 390].max()


def test_the_host_may_use_its_buffer_again():
    array, data = marked(), bytearray(encoded(marked(), "PNG"))
    pictures = [check_picture(array), check_picture(data)]
    array[:], data[:] = 0, bytes(len(data))
    assert all(np.array_equal(picture(), marked()) for picture in pictures)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation_is_applied(orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    data = encoded(marked(), "JPEG", exif=exif)
    assert np.array_equal(check_picture(data)(), ImageOps.exif_transpose(Image.open(io.BytesIO(data))))


BAD = {
    "not float64": marked() / 255,
    r"channels last, not \(3, 64, 96\)": marked().transpose(2, 0, 1),
    r"not \(18432,\)": marked().ravel(),
    "empty: its shape": marked()[:0],
    r"is empty\.": b"",
    "not str": "frame.jpg",
    "not NoneType": None,
    "neither JPEG nor PNG": encoded(marked(), "GIF"),
    "damaged or cut-off JPEG": encoded(marked(), "JPEG")[:100],
    "or cut-off JPEG": encoded(marked(), "JPEG", comment=b"\xff\xd9")[:-20],
    "cut-off PNG": encoded(marked(), "PNG")[:-30],
}


@pytest.mark.parametrize("cause", BAD)
def test_a_bad_frame_is_refused_at_once(cause):
    with pytest.raises(InputError, match=cause):
        check_picture(BAD[cause])


@pytest.mark.parametrize("form", ["rgb", "jpeg", "png"])
def test_oversized_frames_are_refused(monkeypatch, form):
    monkeypatch.setattr(limits, "FRAME_PIXELS", 1000)
    with pytest.raises(InputError, match="96x64 are over the limit"):
        check_picture(FORMS[form][0])


def test_damage_that_shows_only_in_decoding_gives_a_dark_frame():
    data = bytearray(encoded(marked(), "JPEG"))
    data[data.index(b"\xff\xda") + 5] = 77  # The scan names a colour that the picture does not have.
    image = check_picture(data)()
    assert (image.shape, image.max()) == ((64, 96, 3), 0)


@pytest.mark.parametrize(("clockwise", "corner"), [(0, (0, 0)), (90, (0, -1)), (180, (-1, -1)), (270, (-1, 0))])
def test_turning_is_clockwise(clockwise, corner):
    image = turned(marked(), clockwise)
    assert image.shape[0] == (96 if clockwise % 180 else 64)
    assert image[corner][0] == 250
