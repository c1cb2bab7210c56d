import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from fairrep.data.cohort import Cohort, Provenance
from fairrep.data.images.store import Images
from fairrep.errors import InputError

PIXELS = np.random.default_rng(0).integers(0, 256, (200, 3, 8, 8), dtype=np.uint8)


@pytest.fixture(params=["memory", "file"])
def images(request, tmp_path):
    if request.param == "memory":
        return Images.from_array(PIXELS)
    np.save(tmp_path / "pixels.npy", PIXELS)
    return Images.from_file(tmp_path / "pixels.npy")


def test_a_view_of_a_view_reads_what_numpy_would(images):
    mask = np.arange(200) % 3 == 0
    view = images[mask][[9, 2, 2, -1]]
    assert view.shape == (4, 3, 8, 8)
    assert np.array_equal(view.read([3, 0, 1]), PIXELS[mask][[-1, 9, 2]])
    assert np.array_equal(images[np.array([4, 1]), ...].read(), PIXELS[[4, 1]])
    assert images.read([]).shape == (0, 3, 8, 8)


def test_a_pickled_view_of_a_file_holds_no_pixels(tmp_path):
    np.save(tmp_path / "pixels.npy", PIXELS)
    pickled = pickle.dumps(Images.from_file(tmp_path / "pixels.npy")[5:])
    assert len(pickled) < PIXELS.nbytes / 10
    assert np.array_equal(pickle.loads(pickled).read(), PIXELS[5:])


def test_a_split_keeps_each_image_with_its_label(images):
    label = pd.Series(PIXELS[:, 0, 0, 0] % 2)
    cohort = Cohort(images, label, pd.DataFrame({"g": np.arange(200) % 2}), Provenance("made up"))
    train, test = cohort.split(0.25, seed=0)
    assert (len(train.features), len(test.features)) == (150, 50)
    for part in (train, test):
        assert (part.features.read()[:, 0, 0, 0] % 2 == part.label).all()

    changed = PIXELS.copy()
    changed[-1, -1, -1, -1] ^= 1
    same, other = (replace(cohort, features=Images.from_array(p)) for p in (PIXELS, changed))
    assert cohort.fingerprint() == same.fingerprint() != other.fingerprint()


@pytest.mark.parametrize("wrong", [PIXELS / 255, PIXELS.transpose(0, 2, 3, 1), PIXELS[..., :4]])
def test_other_layouts_are_refused(wrong):
    with pytest.raises(InputError, match=r"uint8 of shape \(rows, 3, size, size\)"):
        Images.from_array(wrong)


def test_a_file_cut_short_after_opening_is_an_error(tmp_path):
    path = tmp_path / "pixels.npy"
    np.save(path, PIXELS)
    images = Images.from_file(path)
    path.write_bytes(path.read_bytes()[:-1])
    with pytest.raises(InputError, match="cut short"):
        images.read([199])


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_an_epoch_does_not_leave_the_file_in_resident_memory(tmp_path):
    path = tmp_path / "pixels.npy"
    np.lib.format.open_memmap(path, "w+", np.uint8, (10_000, 3, 64, 64))  # 123 MB
    script = """
import re, sys, numpy as np
from fairrep.data.images.store import Images
def peak(): return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1000
batches = np.random.default_rng(0).permutation(10_000).reshape(-1, 250)
for read in (Images.from_file(sys.argv[1]).read, np.load(sys.argv[1], mmap_mode="r").__getitem__):
    before = peak()
    for batch in batches: read(batch)
    print(peak() - before)
"""
    grown = subprocess.check_output([sys.executable, "-c", script, path], text=True).split()
    ours, through_a_map = map(float, grown)
    assert ours < 20
    assert through_a_map > 100
