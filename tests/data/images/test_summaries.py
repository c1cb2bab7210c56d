import numpy as np
import pytest

from fairrep.data.images.store import Images
from fairrep.data.images.summaries import distinct_codes, thumbnails

PIXELS = np.random.default_rng(0).integers(0, 256, (5, 3, 64, 64), dtype=np.uint8)


def test_a_thumbnail_holds_the_means_of_blocks():
    expected = PIXELS.reshape(5, 3, 8, 8, 8, 8).mean(axis=(3, 5)).reshape(5, -1)
    assert np.allclose(thumbnails(Images.from_array(PIXELS)), expected)


@pytest.mark.parametrize("size", [4, 28])
def test_uneven_blocks_keep_their_level(size):
    white = Images.from_array(np.full((2, 3, size, size), 255, np.uint8))
    assert np.allclose(thumbnails(white), 255)


def test_only_copies_share_a_code():
    assert distinct_codes(Images.from_array(PIXELS)[[3, 1, 3, 0]]).tolist() == [0, 1, 0, 2]
