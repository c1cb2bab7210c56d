"""The workloads of Diff-Fair's Table 10, in fairrep and in a plain PyTorch loop, on one device.

Needs only the core libraries: PYTHONPATH=src python -m benchmarks.gpu. The data is random, of about
the real sizes. A run of 1,000 epochs is estimated from the steps timed.
"""

import argparse

import numpy as np
import torch

from benchmarks.steps import contenders
from benchmarks.timing import side_by_side
from fairrep import DiffFair
from fairrep.training.devices import pick_device

# Training rows, columns (none for images), classes, groups, and minutes on the paper's RTX 3090 Ti.
WORKLOADS = {
    "COMPAS": (4_900, 20, 2, 4, 3.7),
    "German Credit": (800, 60, 2, 4, 1),
    "MIMIC-III": (49_000, 100, 4, 10, 84),
    "MIMIC-IV": (75_000, 100, 4, 16, 71),
    "Colored-MNIST": (60_000, None, 10, 3, 42),
    "CelebA": (162_770, None, 2, 10, 1_247),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--table-steps", type=int, default=300)
    parser.add_argument("--image-steps", type=int, default=50, help="0 leaves the images out")
    options = parser.parse_args()
    device, rng = pick_device(options.device), np.random.default_rng(0)
    print(torch.cuda.get_device_name(device) if device.type == "cuda" else "CPU")
    print("| Workload | Step, ms | Plain loop, ms | Ratio | 1,000 epochs, min | The paper, min |")
    print("|---|---|---|---|---|---|")
    for name, (n_rows, n_columns, n_classes, n_groups, published) in WORKLOADS.items():
        steps = options.table_steps if n_columns else options.image_steps
        if not steps:
            continue
        n = min(n_rows, 4_096)  # a step costs the same however many rows there are
        X = (
            rng.normal(size=(n, n_columns))
            if n_columns
            else rng.integers(256, size=(n, 3, 64, 64), dtype=np.uint8)
        )
        y, groups = rng.integers(n_classes, size=n), rng.integers(n_groups, size=n)
        # Both end by reading a loss, which waits for the device.
        pair = contenders(DiffFair, X, y, groups, steps=steps, device=str(device))
        ours, theirs = (1000 * time / steps for time in side_by_side(*pair, repeats=2))
        minutes = ours * (n_rows // 256) / 60
        figures = f"{ours:.2f} | {theirs:.2f} | {theirs / ours:.1f}x | {minutes:.1f} | {published}"
        print(f"| {name} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
