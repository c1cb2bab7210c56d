"""Image files as small squares of RGB pixels, the way a viewer would show them."""

import io
import os
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import repeat
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps

from fairrep.errors import InputError

ImageFile = Path | zipfile.Path

SIZE = 64
MAX_PIXELS = 80_000_000
# Not all of Pillow's formats: some of its readers start other programs.
_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "BMP", "GIF", "PPM")
_ORIENTATION = ExifTags.Base.Orientation
_BLOCK = 512
_MAX_THREADS = 8


def decode_blocks(files: Sequence[ImageFile], size: int = SIZE) -> Iterator[np.ndarray]:
    """The files' pixels in order, a block at a time. Pillow releases the GIL as it decodes."""
    with ThreadPoolExecutor(min(_MAX_THREADS, os.cpu_count() or 1)) as pool:
        for start in range(0, len(files), _BLOCK):
            block = pool.map(_decode_file, files[start : start + _BLOCK], repeat(size))
            yield np.ascontiguousarray(list(block))


def decode(content: bytes, name: str, size: int = SIZE) -> np.ndarray:
    """The whole image, upright and squeezed to uint8 (3, size, size). `name` is for errors."""
    try:
        with Image.open(io.BytesIO(content), formats=_FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            # A JPEG can be decoded at a half to an eighth of its size, for much less work.
            whole = image.draft(None, (size, size))
            image.load()
            box = whole[1] if whole else None
            small = _as_rgb(image, name).resize((size, size), Image.Resampling.BICUBIC, box)
            # The orientation alone, since turning writes the tags back, and others may be faulty.
            small.info = {}
            small.getexif()[_ORIENTATION] = image.getexif().get(_ORIENTATION, 1)
            ImageOps.exif_transpose(small, in_place=True)
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise InputError(f"{name} has over {MAX_PIXELS:,} pixels. Scale it down.") from None
    except (OSError, ValueError, SyntaxError, EOFError):
        raise InputError(
            f"{name} is damaged, or is not an image ({', '.join(_FORMATS)})."
        ) from None
    return np.asarray(small).transpose(2, 0, 1)


def _decode_file(file: ImageFile, size: int) -> np.ndarray:
    try:
        content = file.read_bytes()
    except OSError as error:
        raise unreadable(file, error) from None
    except (zipfile.BadZipFile, zlib.error, EOFError):
        raise InputError(f"{file} is damaged in its archive. Download that again.") from None
    return decode(content, str(file), size)


def unreadable(file: ImageFile, error: Exception) -> InputError:
    missing = isinstance(error, FileNotFoundError | KeyError)
    return InputError(f"The image {file} {'does not exist' if missing else 'cannot be read'}.")


def _as_rgb(image: Image.Image, name: str) -> Image.Image:
    if image.mode.startswith(("I", "F")):
        # Pillow's own conversion clips at 255, which turns a 16-bit scan white.
        values = np.asarray(image)
        if image.mode == "F" or values.min() < 0 or values.max() > 65535:
            raise InputError(f"{name} has pixels with no fixed range. Save it with 8 or 16 bits.")
        image = Image.fromarray((values >> 8).astype(np.uint8))
    if image.has_transparency_data:
        # The colours under transparent pixels are arbitrary, and nobody has seen them.
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")
