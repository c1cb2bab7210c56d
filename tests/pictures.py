"""Generated images, and the files of image data sets that hold them."""

import gzip
import io
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image


def encoded(image, kind="PNG", **options):
    content = io.BytesIO()
    image.save(content, kind, **options)
    return content.getvalue()


def flat(level, kind="PNG"):
    """A grey image whose level says which one it is."""
    return encoded(Image.new("RGB", (18, 22), (level,) * 3), kind)


def levels(images):
    return images.read()[:, 0, 0, 0].tolist()


def write_mnist(folder, n_train=600, n_test=300, suffix=""):
    """IDX files in which the height of a bar gives the digit."""
    rng = np.random.default_rng(0)
    folder.mkdir(parents=True, exist_ok=True)
    for part, n in (("train", n_train), ("t10k", n_test)):
        digits = rng.permutation(np.arange(n) % 10).astype(np.uint8)
        grey = rng.integers(0, 40, (n, 28, 28), dtype=np.uint8)
        grey[np.arange(n), 4 + 2 * digits, 4:24] = 255
        for name, values in (("images-idx3", grey), ("labels-idx1", digits)):
            content = np.array([0x800 + values.ndim, *values.shape], ">u4").tobytes()
            content += values.tobytes()
            path = folder / f"{part}-{name}-ubyte{suffix}"
            path.write_bytes(gzip.compress(content) if suffix else content)
    return folder


def write_scans(folder, n=300):
    """labels.csv and its images. A bright square is the finding, and the tint gives the site."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "path": [f"scans/scan  {row:04}.png" for row in range(n)],
            "site": rng.choice(["north", "south"], n),
            "finding": rng.choice(["yes", "no"], n),
            "ward": rng.choice(["A", "B"], n),
        }
    )
    (folder / "scans").mkdir(parents=True)
    for row in table.itertuples():
        pixels = rng.integers(0, 60, (20, 24, 3), dtype=np.uint8)
        pixels[..., int(row.site == "north")] += 80
        if row.finding == "yes":
            pixels[6:14, 8:16] = 255
        Image.fromarray(pixels).save(folder / row.path)
    table.to_csv(folder / "labels.csv", index=False)
    return table


def celeba_lists(n=12):
    """Made-up annotations. The first four have one hair flag each, then come none and two."""
    rng = np.random.default_rng(0)
    columns = ["Black_Hair", "Blond_Hair", "Brown_Hair", "Gray_Hair", "Male", "Smiling", "Young"]
    names = pd.Index([f"{row + 1:06}.jpg" for row in range(n)], name="image_id")
    flags = pd.DataFrame(rng.choice([1, -1], (n, 7)), names, columns)
    hair = np.vstack([np.eye(4, dtype=int), [0, 0, 0, 0], [1, 0, 1, 0]])
    flags.iloc[:, :4] = 2 * hair[np.arange(n) % 6] - 1
    return flags, pd.Series(np.arange(n) * 3 // n, names, name="partition")


def write_celeba(folder, flags, partition, layout="official", zipped=True):
    """One of the three layouts. Each image's grey level is its row number."""
    lists, splits, faces, archive = {
        "official": ("Anno/", "Eval/", "img_align_celeba", "Img/img_align_celeba.zip"),
        "torchvision": ("celeba/", "celeba/", "img_align_celeba", "celeba/img_align_celeba.zip"),
        "kaggle": ("", "", "img_align_celeba/img_align_celeba", "archive.zip"),
    }[layout]
    packed = {f"{faces}/{name}": flat(row % 256, "JPEG") for row, name in enumerate(flags.index)}
    loose = {}
    if layout == "kaggle":
        packed["list_attr_celeba.csv"] = flags.to_csv().encode()
        packed["list_eval_partition.csv"] = partition.to_csv().encode()
    else:
        lines = [str(len(flags)), " ".join(flags) + " "]
        lines += [name + "".join(f" {v:2}" for v in row) for name, *row in flags.itertuples()]
        loose[f"{lists}list_attr_celeba.txt"] = "\r\n".join([*lines, ""]).encode()
        split = partition.to_csv(sep=" ", header=False, lineterminator="\r\n")
        loose[f"{splits}list_eval_partition.txt"] = split.encode()
    if zipped:
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w") as written:
            for name, member in packed.items():
                written.writestr(name, member)
        loose[archive] = content.getvalue()
    else:
        loose |= {Path(archive).parent / name: member for name, member in packed.items()}
    for name, content in loose.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder
