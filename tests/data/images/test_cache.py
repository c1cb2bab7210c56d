import os
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from fairrep.data.images import cache, decoding
from fairrep.data.images.cache import load_images
from fairrep.errors import InputError
from tests.pictures import flat, levels


@pytest.fixture
def files(tmp_path):
    paths = [tmp_path / f"{level}.bmp" for level in range(40)]
    for level, path in enumerate(paths):
        path.write_bytes(flat(level, "BMP"))
    return paths


@pytest.fixture
def decodings(monkeypatch):
    calls = []

    def counted(*arguments):
        calls.append(arguments)
        return decoding.decode_blocks(*arguments)

    monkeypatch.setattr(cache, "decode_blocks", counted)
    monkeypatch.setattr(decoding, "_BLOCK", 16)
    return calls


def test_runs_at_once_decode_once_and_in_order(files, tmp_path, decodings):
    with ThreadPoolExecutor(3) as pool:
        runs = list(pool.map(lambda _: load_images(files, tmp_path / "cache"), range(3)))
    assert [levels(images) for images in runs] == [list(range(40))] * 3
    assert len(decodings) == 1
    assert np.array_equal(np.load(runs[0].path, mmap_mode="r"), runs[0].read())


def test_the_cache_follows_content_order_and_size(files, tmp_path):
    folder = tmp_path / "cache"
    earlier = load_images(files, folder)
    assert levels(load_images(files[::-1], folder))[0] == 39
    assert load_images(files, folder, size=8).shape == (40, 3, 8, 8)
    was = files[3].stat()
    files[3].write_bytes(flat(200, "BMP"))
    os.utime(files[3], ns=(was.st_atime_ns, was.st_mtime_ns))
    assert levels(load_images(files, folder))[3] == 200
    assert levels(earlier)[3] == 3


def test_an_archive_with_other_content_is_decoded_again(tmp_path):
    for level in (1, 2):
        with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
            archive.writestr("x.bmp", flat(level, "BMP"))
        member = zipfile.Path(tmp_path / "a.zip", "x.bmp")
        assert levels(load_images([member], tmp_path / "cache")) == [level]


def test_damage_inside_an_archive_is_named(tmp_path):
    path = tmp_path / "a.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("x.bmp", flat(7, "BMP"))
    path.write_bytes(path.read_bytes().replace(b"\7\7\7", b"\7\7\6", 1))
    with pytest.raises(InputError, match=r"a\.zip/x\.bmp is damaged in its archive"):
        load_images([zipfile.Path(path, "x.bmp")], tmp_path / "cache")


def test_a_bad_image_is_named_and_leaves_no_cache(files, tmp_path):
    files[30].write_bytes(b"<html>")
    with pytest.raises(InputError, match=r"30\.bmp is damaged"):
        load_images(files, tmp_path / "cache")
    assert not list((tmp_path / "cache").glob("*.npy"))
    files[30].unlink()
    with pytest.raises(InputError, match=r"30\.bmp does not exist"):
        load_images(files, tmp_path / "cache")


def test_a_damaged_cache_and_what_a_kill_left_are_replaced(files, tmp_path):
    path = load_images(files, tmp_path / "cache").path
    path.write_bytes(path.read_bytes()[:-1])
    path.with_name(f".0123abcd.partial.{path.name}").write_bytes(b"half")
    assert levels(load_images(files, tmp_path / "cache")) == list(range(40))
    assert list(path.parent.glob("*.npy")) == [path]
