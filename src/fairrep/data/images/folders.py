"""Images as part of a saved cohort: a reference to their cache, or else the pixels themselves."""

from pathlib import Path

import numpy as np

from fairrep.data.images.store import Images


def write_images(images: Images, folder: Path) -> None:
    if images.path is None:
        np.save(folder / "pixels.npy", images.read())
    else:
        np.savez(folder / "images.npz", cache=str(images.path), rows=images.rows)


def read_images(folder: Path) -> Images:
    if (folder / "pixels.npy").exists():
        # Into memory, as they were: a later run may replace the folder while these are in use.
        return Images.from_array(np.load(folder / "pixels.npy"))
    with np.load(folder / "images.npz") as saved:
        return Images.from_file(Path(str(saved["cache"])))[saved["rows"]]
