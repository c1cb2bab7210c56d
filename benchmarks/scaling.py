"""Time and memory of `fit` and `predict` on synthetic tables, as rows or columns grow tenfold."""

import re
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from benchmarks.timing import Row, duration, seconds
from fairrep import DiffFair, audit


def draw(n_rows, n_columns, seed):
    """Three columns decide the label, and one of them carries the group. The rest are noise."""
    rng = np.random.default_rng(seed)
    group = rng.integers(4, size=n_rows)
    table = pd.DataFrame(rng.normal(size=(n_columns, n_rows)).T, copy=False).add_prefix("x")
    table["x0"] += group
    return table, table.x0 + table.x1 * table.x2 + rng.normal(size=n_rows) > 1.5, group


def measure(n_rows, n_columns):
    """Seconds, and a text with the peak memory beyond the table's and with what was learned."""
    table, label, group = draw(n_rows, n_columns, seed=0)

    def peak():
        # Linux's own figure: getrusage would give the parent's peak, if that was higher.
        return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])

    before, model = peak(), DiffFair(verbose=False)
    time = seconds(lambda: model.fit(table, label, sensitive_features=group).predict(table))
    memory = (peak() - before) / 1e9

    table, label, group = draw(min(500_000, 10**8 // n_columns), n_columns, seed=1)
    outputs = model.outputs(table)
    auc = roc_auc_score(label, outputs.risk[:, 1])
    gap = audit(label, outputs.decision, sensitive_features=group).gap("demographic_parity").value
    return time, f"{duration(time)}, {memory:.2f} GB (risk AUC {auc:.2f}, gap {gap:.3f})"


def rows():
    for work, small, large in [
        ("10 million rows of 20 columns", (10**6, 20), (10**7, 20)),
        ("2,000 columns of 20,000 rows", (20_000, 200), (20_000, 2_000)),
    ]:
        # A process for each, so that each has its own peak.
        with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
            (short, before), (long, after) = pool.map(measure, *zip(small, large, strict=True))
        ratio = f"{long / short:.1f}x its time"
        yield Row(f"Fit and predict {work}", after, f"a tenth: {before}", ratio, "12x or less")
