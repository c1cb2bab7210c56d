import numpy as np
import pytest
from PIL import Image

from fairrep.data.images import decoding
from fairrep.data.images.decoding import decode
from fairrep.errors import InputError
from tests.pictures import encoded

CORNERS = np.array([[[200, 30, 30], [30, 200, 30]], [[30, 30, 200], [120, 120, 120]]], np.uint8)
UPRIGHT = CORNERS.repeat(150, axis=0).repeat(100, axis=1)


def corners(content):
    pixels = decode(content, "x")
    assert (pixels.shape, pixels.dtype) == ((3, 64, 64), np.uint8)
    return pixels[:, 16::32, 16::32].transpose(1, 2, 0).astype(int)


@pytest.mark.parametrize(
    ("mode", "kind"),
    [("RGB", kind) for kind in ("JPEG", "PNG", "TIFF", "WEBP", "BMP", "PPM")]
    + [("RGBA", "PNG"), ("CMYK", "JPEG"), ("P", "PNG"), ("P", "GIF")],
)
def test_colours_survive(mode, kind):
    image = Image.fromarray(UPRIGHT).convert(mode, palette=Image.Palette.ADAPTIVE)
    assert np.abs(corners(encoded(image, kind)) - CORNERS).max() <= 4


@pytest.mark.parametrize(
    ("dtype", "kind"),
    [("u1", "PNG"), ("u1", "JPEG"), ("<u2", "PNG"), ("<u2", "PPM"), (">u2", "TIFF")],
)
def test_grey_of_either_depth_fills_all_three_channels(dtype, kind):
    grey = (UPRIGHT[..., 0].astype(int) * (np.iinfo(dtype).max // 255)).astype(dtype)
    assert np.abs(corners(encoded(Image.fromarray(grey), kind)) - CORNERS[..., :1]).max() <= 1


# How each EXIF orientation stores an upright picture.
STORED = {
    1: UPRIGHT,
    2: UPRIGHT[:, ::-1],
    3: UPRIGHT[::-1, ::-1],
    4: UPRIGHT[::-1],
    5: UPRIGHT.swapaxes(0, 1),
    6: np.rot90(UPRIGHT),
    7: UPRIGHT[::-1, ::-1].swapaxes(0, 1),
    8: np.rot90(UPRIGHT, -1),
}


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP"])
def test_rotated_images_are_turned_upright(kind):
    for orientation, stored in STORED.items():
        exif = Image.Exif()
        exif[0x0112] = orientation
        content = encoded(Image.fromarray(stored), kind, exif=exif)
        assert np.abs(corners(content) - CORNERS).max() <= 4, orientation


def test_what_is_transparent_is_white():
    alpha = np.array([[0, 255], [255, 255]], np.uint8).repeat(150, axis=0).repeat(100, axis=1)
    palette = Image.fromarray(UPRIGHT).quantize(4)
    expected = CORNERS.copy()
    expected[0, 0] = 255
    for content in (
        encoded(Image.fromarray(np.dstack([UPRIGHT, alpha]))),
        encoded(palette, transparency=palette.getpixel((0, 0))),
    ):
        assert np.array_equal(corners(content), expected)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "BMP", "GIF", "PPM"])
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_an_image_cut_short_is_named(kind):
    whole = encoded(Image.fromarray(UPRIGHT), kind)
    for content in (b"", b"<html>Sign in</html>", whole[:20], whole[: len(whole) * 3 // 4]):
        with pytest.raises(InputError, match="scan 7 is damaged"):
            decode(content, "scan 7")


def test_pixels_without_a_range_are_refused():
    for values in (np.full((4, 4), 0.5, np.float32), np.full((4, 4), -1000, np.int32)):
        with pytest.raises(InputError, match="ct has pixels with no fixed range"):
            decode(encoded(Image.fromarray(values), "TIFF"), "ct")


def test_a_huge_image_is_refused(monkeypatch):
    monkeypatch.setattr(decoding, "MAX_PIXELS", 1000)
    with pytest.raises(InputError, match="slide has over 1,000 pixels"):
        decode(encoded(Image.fromarray(UPRIGHT)), "slide")
