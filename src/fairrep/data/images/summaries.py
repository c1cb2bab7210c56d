"""A little about each image, found in one pass of bounded memory."""

import hashlib

import numpy as np
import pandas as pd

from fairrep.data.images.store import Images

THUMBNAIL = 8


def thumbnails(images: Images) -> pd.DataFrame:
    """The mean of each channel over an 8 by 8 grid: a table that any attacker can learn from."""
    size = images.shape[-1]
    edges = np.unique(np.arange(THUMBNAIL) * size // THUMBNAIL)
    widths = np.diff(edges, append=size)
    parts = []
    for chunk in images.chunks():
        sums = np.add.reduceat(np.add.reduceat(chunk, edges, 3, np.uint32), edges, 2)
        parts.append((sums / np.outer(widths, widths)).astype(np.float32).reshape(len(chunk), -1))
    return pd.DataFrame(np.concatenate(parts))


def distinct_codes(images: Images) -> np.ndarray:
    """A number for each image, which it shares only with exact copies."""
    digests = [hashlib.sha256(one.tobytes()).digest() for chunk in images.chunks() for one in chunk]
    return pd.factorize(np.array(digests, dtype=object))[0]
