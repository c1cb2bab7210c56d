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


def loans(n_rows, seed=0):
    """A table as users bring it: numbers with blanks, dates, text and booleans."""
    rng = np.random.default_rng(seed)
    X, y, sex = draw(n_rows, seed)
    features = pd.DataFrame(
        {
            "income": (40_000 + 9_000 * (X.x0 + X.x2)).mask(rng.random(n_rows) < 0.1),
            "debt": X.x1 + y,
            "opened": pd.Timestamp("2020-01-01") + pd.to_timedelta((X.x3 * 99).round(), "D"),
            "job": pd.cut(X.x4, 3, labels=["nurse", "clerk", "NA"]).astype(str).mask(X.x5 > 2),
            "owner": X.x6 > 0,
        }
    )
    protected = {"sex": sex.map({0: "F", 1: "M"}), "region": rng.choice(["north", "south"], n_rows)}
    return features, y.map({0: "default", 1: "repaid"}).rename("outcome"), pd.DataFrame(protected)


def stripes(n_rows, size=12, seed=0):
    """Images of horizontal or vertical stripes, each in the colour of its group."""
    rng = np.random.default_rng(seed)
    label, colour = rng.integers(2, size=n_rows), rng.integers(3, size=n_rows)
    lines = np.indices((size, size)) // max(size // 6, 1) % 2
    pixels = rng.integers(60, size=(n_rows, 3, size, size), dtype=np.uint8)
    pixels[np.arange(n_rows), colour] += 180 * lines[label].astype(np.uint8)
    return pixels, label, colour
