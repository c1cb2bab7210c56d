"""Synthetic people whose truth is known, since more can always be drawn."""

import numpy as np
import pandas as pd


def draw(n_rows, seed, n_classes=2, n_groups=2):
    """Features that carry both the label and the group, and labels whose rates differ by group."""
    world, rng = np.random.default_rng(n_classes * 100 + n_groups), np.random.default_rng(seed)
    group = rng.integers(n_groups, size=n_rows)
    proxies = 1.2 * world.normal(size=(n_groups, 6))[group] + rng.normal(size=(n_rows, 6))
    merit = rng.normal(size=(n_rows, 4))
    advantage = np.linspace(-1, 1, n_groups)[group, None] * np.linspace(-0.7, 0.7, n_classes)
    logits = merit @ world.normal(size=(4, n_classes)) + advantage
    label = (logits + rng.gumbel(size=logits.shape)).argmax(1)
    features = pd.DataFrame(np.hstack([merit, proxies])).add_prefix("x")
    return features, pd.Series(label, name="y"), pd.Series(group, name="group")


def gap(criterion, label, decision, group):
    """A criterion's widest gap, from its definition and with none of fairrep's code."""
    rows = pd.DataFrame({"y": np.asarray(label), "p": decision, "g": np.asarray(group)})
    if criterion == "error_rate":
        return np.ptp((rows.y != rows.p).groupby(rows.g).mean().to_numpy())
    classes = sorted(set(rows.y))
    gaps = []
    for k in classes[1:] if len(classes) == 2 else classes:
        conditions = {
            "demographic_parity": [rows],
            "equal_opportunity": [rows[rows.y == k]],
            "false_positive_rate": [rows[rows.y != k]],
            "equalized_odds": [rows[rows.y == k], rows[rows.y != k]],
        }
        for part in conditions[criterion]:
            gaps.append(np.ptp((part.p == k).groupby(part.g).mean().to_numpy()))
    return max(gaps)
