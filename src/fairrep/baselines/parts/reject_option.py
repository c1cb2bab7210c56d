"""Reject-option classification (Kamiran et al., 2012), as offsets to each group's logits.

With two groups and two classes, a band around one threshold is the same as a threshold for each
group. Offsets say the same for any number of groups and classes.
"""

import numpy as np

_SWEEPS = 12
_ANCHORS = 4  # the largest groups, towards whose rates the common ones may move


def fit_offsets(
    logits: np.ndarray, labels: np.ndarray, groups: np.ndarray, n_groups: int, max_gap: float
) -> np.ndarray:
    """`[groups, classes]`: the most accurate of several ways to bring each rate within the gap."""
    members = [groups == group for group in range(n_groups)]
    largest = sorted((rows for rows in members if rows.any()), key=np.sum)[-_ANCHORS:]
    overall = _rates(logits)
    centres = [overall] + [
        overall + pull * (_rates(logits[rows]) - overall)
        for rows in largest
        for pull in (0.25, 0.5, 1)
    ]
    candidates = [
        np.stack([_offsets(logits[rows], centre, max_gap / 2) for rows in members])
        for centre in centres
    ]

    def merit(offsets: np.ndarray) -> tuple[float, float]:
        moved = logits + offsets[groups]
        # Tied scores can keep a group from its rate, so the gap is measured, to the nearest row.
        rates = [(_rates(moved[rows]), 1 / rows.sum()) for rows in members if rows.any()]
        high = np.max([rate - row for rate, row in rates], axis=0)
        low = np.min([rate + row for rate, row in rates], axis=0)
        return -max((high - low).max(), max_gap), (moved.argmax(1) == labels).mean()

    return max(candidates, key=merit)


def _rates(logits: np.ndarray) -> np.ndarray:
    return np.bincount(logits.argmax(1), minlength=logits.shape[1]) / len(logits)


def _offsets(logits: np.ndarray, centre: np.ndarray, reach: float) -> np.ndarray:
    """The smallest offsets that bring one group's rates within `reach` of `centre`."""
    n_classes = logits.shape[1]
    offsets = np.zeros(n_classes)
    if not len(logits):
        return offsets
    for k in [1] if n_classes == 2 else [*range(n_classes)] * _SWEEPS:
        lead = logits[:, k] - np.delete(logits + offsets, k, axis=1).max(1)
        rate = (lead > 0).mean()
        wanted = np.clip(rate, centre[k] - reach, centre[k] + reach)
        offsets[k] = 0 if wanted == rate else -np.quantile(lead, 1 - wanted)
    return offsets
