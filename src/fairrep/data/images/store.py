"""A view of some rows of an array of images, which lies in a file or in memory."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from fairrep.errors import InputError

_BYTES_AT_ONCE = 2**24


@dataclass(frozen=True)
class _PixelFile:
    """A .npy file of images, indexed as an array is."""

    path: Path
    shape: tuple[int, ...]
    offset: int

    def __getitem__(self, rows: np.ndarray) -> np.ndarray:
        # Plain reads: each page touched through a memory map would stay in the process's
        # resident memory, which after one epoch is the whole file.
        batch = np.empty((len(rows), *self.shape[1:]), dtype=np.uint8)
        with self.path.open("rb", buffering=0) as file:
            for image, row in zip(batch, rows.tolist(), strict=True):
                file.seek(self.offset + row * image.size)
                if file.readinto(image.data) != image.size:
                    raise _unreadable(self.path)
        return batch


@dataclass(frozen=True, eq=False)
class Images:
    """Square RGB images, one for each row of a cohort. Taking rows copies no pixels."""

    pixels: np.ndarray | _PixelFile = field(repr=False)
    rows: np.ndarray = field(repr=False)  # each image's position in `pixels`

    @classmethod
    def from_array(cls, pixels: np.ndarray) -> Self:
        """Images held in memory, as uint8 of shape (rows, 3, size, size)."""
        pixels = np.asarray(pixels)
        _check_layout(pixels)
        return cls(pixels, np.arange(len(pixels)))

    @classmethod
    def from_file(cls, path: Path) -> Self:
        """The same array in a .npy file, which is never read whole."""
        try:
            mapped = np.lib.format.open_memmap(path, mode="r")
        except (OSError, ValueError):
            raise _unreadable(path) from None
        _check_layout(mapped)
        if not mapped.flags.c_contiguous:
            raise InputError(f"{path} is in Fortran order. Save it in C order.")
        file = _PixelFile(Path(path).absolute(), mapped.shape, mapped.offset)
        return cls(file, np.arange(len(mapped)))

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self), *self.pixels.shape[1:])

    @property
    def path(self) -> Path | None:
        """The file that holds the pixels, or None if they are in memory."""
        return self.pixels.path if isinstance(self.pixels, _PixelFile) else None

    def __len__(self) -> int:
        return len(self.rows)

    def __repr__(self) -> str:
        return f"Images(shape={self.shape})"

    def __getitem__(self, rows: Any) -> Self:
        """The images at a mask, a slice or row numbers."""
        return replace(self, rows=self._positions(rows))

    def read(self, rows: Any = slice(None)) -> np.ndarray:
        """The pixels of these rows, as a new uint8 array."""
        return self.pixels[self._positions(rows)]

    def chunks(self) -> Iterator[np.ndarray]:
        """All the pixels in order, a few megabytes at a time."""
        step = max(1, _BYTES_AT_ONCE // int(np.prod(self.shape[1:])))
        for start in range(0, len(self), step):
            yield self.read(slice(start, start + step))

    @cached_property
    def fingerprint(self) -> str:
        """A digest of the pixels, wherever they are kept."""
        digest = hashlib.sha256(repr(self.shape).encode())
        for chunk in self.chunks():
            digest.update(np.ascontiguousarray(chunk).data)
        return digest.hexdigest()

    def _positions(self, rows: Any) -> np.ndarray:
        if isinstance(rows, tuple):  # scikit-learn's splitters ask for [rows, ...]
            rows = tuple(part for part in rows if part is not Ellipsis)
        elif not isinstance(rows, slice | list):
            rows = np.asarray(rows)  # numpy would take a tensor of one row for a single number
        return np.atleast_1d(self.rows[rows])


def _check_layout(pixels: np.ndarray) -> None:
    shape = pixels.shape
    if pixels.dtype != np.uint8 or len(shape) != 4 or shape[1] != 3 or not 0 < shape[2] == shape[3]:
        raise InputError(
            f"Images must be uint8 of shape (rows, 3, size, size), not {pixels.dtype} {shape}."
        )


def _unreadable(path: Path) -> InputError:
    return InputError(f"The decoded images in {path} are missing or cut short. Load them again.")
