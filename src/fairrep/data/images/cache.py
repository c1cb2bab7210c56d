"""Decoded images, kept in one .npy file under a digest of everything that they depend on."""

import hashlib
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import PIL
from filelock import FileLock
from tqdm import tqdm

from fairrep.data.images import decoding
from fairrep.data.images.decoding import SIZE, ImageFile, decode_blocks, unreadable
from fairrep.data.images.store import Images
from fairrep.errors import InputError
from fairrep.files import replacing


def load_images(files: Sequence[ImageFile | str], cache: str | Path, size: int = SIZE) -> Images:
    """These files as `Images`, decoded into the folder `cache` unless that was done before."""
    paths = [Path(file) if isinstance(file, str) else file for file in files]
    if not paths:
        raise InputError("There are no images to load.")
    path = Path(cache) / f"images-{_digest(paths, size)}.npy"
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):  # a second run waits for the first one's work
        with suppress(InputError):
            return Images.from_file(path)
        for left_by_a_kill in path.parent.glob(f".*.{path.name}"):
            left_by_a_kill.unlink()
        _write(paths, size, path)
    return Images.from_file(path)


def _write(files: Sequence[ImageFile], size: int, path: Path) -> None:
    header = {"descr": "|u1", "fortran_order": False, "shape": (len(files), 3, size, size)}
    progress = tqdm(desc="Decoding images", total=len(files), delay=2, leave=False, disable=None)
    with replacing(path) as scratch, scratch.open("wb") as out, progress:
        np.lib.format.write_array_header_1_0(out, header)
        for block in decode_blocks(files, size):
            out.write(block.data)
            progress.update(len(block))


def _digest(files: Sequence[ImageFile], size: int) -> str:
    digest = hashlib.sha256(Path(decoding.__file__).read_bytes())
    digest.update(repr((PIL.__version__, size)).encode())
    for file in files:
        try:
            digest.update(repr(_state(file)).encode())
        except (OSError, KeyError, ValueError) as error:
            raise unreadable(file, error) from None
    return digest.hexdigest()[:20]


def _state(file: ImageFile) -> tuple[object, ...]:
    if isinstance(file, zipfile.Path):
        member = file.root.getinfo(file.at)
        return file.at, member.file_size, member.CRC
    stat = file.stat()
    # The change time moves even when a tool puts the modification time back.
    return str(file.absolute()), stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns
